#include "engine/case.h"

#include <string.h>

#include "base/text.h"

const char *const stop_rule_names[STOP_RULE_COUNT] = {"precise", "cv", "overhead"};

struct case_title case_title(const struct workload *workload, const struct problem *problem)
{
    struct case_title title;
    char *const text = title.text;
    const size_t size = sizeof title.text;
    text_copy(text, size, workload->name);
    if (!(workload->varies & VARIES_SHAPE))
        return title;
    if (workload->is_pointwise)
        text_append(text, size, " %zu", problem->out);
    else
        text_append(text, size, " %zux%zu", problem->in, problem->out);
    if (!workload->is_pointwise && problem->rank > 0)
        text_append(text, size, ", rank %zu", problem->rank);
    if (workload->varies & VARIES_BATCH)
        text_append(text, size, ", batch %zu", problem->batch);
    if (workload->varies & VARIES_ADAPTERS)
        text_append(text, size, ", %zu adapters%s", problem->adapters,
                    problem->details.skewed ? " (skewed)" : "");
    if (problem->details.with_dx)
        text_append(text, size, ", with dx");
    text_append(text, size, ", %s", problem_dtype_name(problem));
    if (problem->adapter_dtype != ADAPTER_F32)
        text_append(text, size, ", %s adapter", adapter_dtype_names[problem->adapter_dtype]);
    text_append(text, size, ", %s", cache_mode_names[problem->cache]);
    if (problem->threads > 1)
        text_append(text, size, ", %zu threads", problem->threads);
    if (workload->device != DEVICE_CPU)
        text_append(text, size, ", %s launch", launch_names[problem->launch]);
    return title;
}

bool variants_are_related(const struct variant *a, const struct variant *b)
{
    if (a->plugin.path || b->plugin.path)
        return a->plugin.path && b->plugin.path && strcmp(a->plugin.path, b->plugin.path) == 0;
    return a->implementation->provider == b->implementation->provider &&
           (a->implementation == b->implementation || a->settings.isa == b->settings.isa);
}
