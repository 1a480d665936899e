#include "engine/tunings.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/text.h"
#include "workloads/providers/providers.h"

struct tuning tuning_for(const struct workload *workload, const struct problem *problem,
                         enum loraprof_isa isa)
{
    struct tuning tuning = {"",
                            problem->in,
                            problem->out,
                            problem->rank,
                            problem->batch,
                            problem->threads,
                            problem->dtype,
                            problem->cache,
                            isa,
                            gpu_key_of(workload, problem),
                            problem->adapter_dtype,
                            .settings.cpu = loraprof_default_settings(isa),
                            .gain = NAN};
    text_copy(tuning.workload, sizeof tuning.workload, workload->name);
    return tuning;
}

bool tuning_is_for_same_case(const struct tuning *a, const struct tuning *b)
{
    return a->in == b->in && a->out == b->out && a->rank == b->rank && a->batch == b->batch &&
           a->threads == b->threads && a->dtype == b->dtype &&
           a->adapter_dtype == b->adapter_dtype && a->cache == b->cache &&
           a->isa_cap == b->isa_cap && strcmp(a->workload, b->workload) == 0 &&
           strcmp(a->gpu.text, b->gpu.text) == 0;
}

struct case_title tuning_title(const struct tuning *tuning)
{
    struct case_title title;
    text_format(title.text, sizeof title.text, "%s %zux%zu, rank %zu, batch %zu, %s",
                tuning->workload, tuning->in, tuning->out, tuning->rank, tuning->batch,
                dtype_name(tuning->dtype));
    if (tuning->adapter_dtype != ADAPTER_F32)
        text_append(title.text, sizeof title.text, ", %s adapter",
                    adapter_dtype_names[tuning->adapter_dtype]);
    text_append(title.text, sizeof title.text, ", %s, %s", cache_mode_names[tuning->cache],
                tuning->gpu.text);
    if (*tuning->gpu.text)
        return title;
    text_append(title.text, sizeof title.text, "%zu thread%s", tuning->threads,
                tuning->threads == 1 ? "" : "s");
    if (tuning->isa_cap != loraprof_isa_best())
        text_append(title.text, sizeof title.text, ", --isa %s",
                    loraprof_isa_name(tuning->isa_cap));
    return title;
}

const struct tuning *tunings_find(const struct tunings *tunings, const struct tuning *like)
{
    for (size_t i = 0; tunings && i < tunings->count; i++)
        if (tuning_is_for_same_case(&tunings->list[i], like))
            return &tunings->list[i];
    return NULL;
}

bool tunings_put(struct tunings *tunings, const struct tuning *tuning, struct error *error)
{
    const struct tuning *const old = tunings_find(tunings, tuning);
    if (old) {
        tunings->list[old - tunings->list] = *tuning;
        return true;
    }
    struct tuning *const list = array_make_room(tunings->list, tunings->count, sizeof *list);
    if (!list)
        return FAIL(error, "no memory is left for the tuned settings");
    tunings->list = list;
    tunings->list[tunings->count++] = *tuning;
    return true;
}

void tunings_free(struct tunings *tunings)
{
    free(tunings->list);
    *tunings = (struct tunings){0};
}

/* `base` takes them as `fused` does, so that the two still differ by the adapter alone. */
void tunings_apply(const struct tunings *tunings, struct case_spec *spec)
{
    for (size_t i = 0; i < spec->variant_count && !spec->is_untuned; i++) {
        struct variant *const variant = &spec->variants[i];
        if (variant->implementation->provider != &our_provider ||
            variant->implementation->kind == IMPL_ONE_ISA)
            continue;
        const struct tuning wanted =
            tuning_for(spec->workload, &spec->problem, variant->settings.isa);
        const struct tuning *const tuning = tunings_find(tunings, &wanted);
        variant->is_tuned = tuning && tuning->is_kept;
        if (variant->is_tuned) {
            variant->settings = tuning->settings.cpu;
            variant->gpu_knobs = tuning->settings.gpu;
        }
    }
}
