#include "features/tune/store.h"

#include "base/text.h"
#include "engine/plan.h"
#include "features/stored_case.h"
#include "features/tune/knobs.h"
#include "io/json_file.h"

/* The limit of a knob that is a size. Other knobs end at the last value that the tuner tries. */
enum { LARGEST_SIZE = 16384 };

/* A knob that is absent has its default. */
static void read_settings(struct state_record *stored, struct tuning *tuning)
{
    const json_t *const outer = stored->json;
    struct tunables *const settings = &tuning->settings;
    stored->json = json_object_get(outer, "settings");
    settings->cpu = loraprof_default_settings(state_isa(stored, "isa"));
    for (const struct knob *knob = knobs_numeric(tuning); knob->name; knob++) {
        const size_t max =
            knob->bytes == sizeof(size_t) ? LARGEST_SIZE : knob->values[knob->value_count - 1];
        knob_set(
            knob, settings,
            state_size(stored, knob->name, knob->values[0] > 0, max, knob_get(knob, settings)));
    }
    stored->json = outer;
}

static struct tuning read_tuning(struct state_record *stored)
{
    const struct stored_case of = stored_case_read(stored);
    struct tuning tuning = {.rank = of.rank,
                            .threads = of.threads,
                            .dtype = of.dtype,
                            .cache = of.cache,
                            .isa_cap = of.isa_cap,
                            .gpu = of.gpu,
                            .adapter_dtype = of.adapter_dtype,
                            .gain = state_real(stored, "gain")};
    text_copy(tuning.workload, sizeof tuning.workload, of.workload);
    tuning.in = state_size(stored, "in", 1, MAX_DIMENSION, 0);
    tuning.out = state_size(stored, "out", 1, MAX_DIMENSION, 0);
    tuning.batch = state_size(stored, "batch", 1, MAX_BATCH, 0);
    if (!json_file_switch(stored->json, "kept", &tuning.is_kept, &(struct error){""}))
        stored->bad_key = "kept";
    const json_t *const rejected = json_object_get(stored->json, "rejected");
    for (size_t i = 0; i < json_array_size(rejected) && tuning.rejected_count < MAX_REJECTED; i++)
        if (json_is_string(json_array_get(rejected, i)))
            text_copy(tuning.rejected[tuning.rejected_count++], CHANGE_NAME_SIZE,
                      json_string_value(json_array_get(rejected, i)));
    tuning.vetoed_count = state_size(stored, "vetoed", 0, tuning.rejected_count, 0);
    read_settings(stored, &tuning);
    return tuning;
}

static bool take_record(struct state_record *stored, void *tunings, struct error *error)
{
    const struct tuning tuning = read_tuning(stored);
    return !tunings || !state_record_is_usable(stored) || tunings_put(tunings, &tuning, error);
}

static json_t *write_tuning(const struct tuning *tuning)
{
    struct stored_case of = {"",
                             tuning->dtype,
                             tuning->cache,
                             tuning->threads,
                             tuning->isa_cap,
                             tuning->rank,
                             .gpu = tuning->gpu,
                             .adapter_dtype = tuning->adapter_dtype};
    text_copy(of.workload, sizeof of.workload, tuning->workload);
    json_t *const settings = json_pack("{s:s}", "isa", loraprof_isa_name(tuning->settings.cpu.isa));
    json_t *const rejected = json_array();
    for (const struct knob *knob = knobs_numeric(tuning); knob->name; knob++)
        json_object_set_new(settings, knob->name,
                            json_integer((json_int_t)knob_get(knob, &tuning->settings)));
    for (size_t i = 0; i < tuning->rejected_count; i++)
        json_array_append_new(rejected, json_string(tuning->rejected[i]));
    return stored_case_write(
        &of, json_pack("{s:I, s:I, s:I, s:b, s:o, s:o, s:o, s:I}", "in", (json_int_t)tuning->in,
                       "out", (json_int_t)tuning->out, "batch", (json_int_t)tuning->batch, "kept",
                       tuning->is_kept, "gain", state_json_real(tuning->gain), "settings", settings,
                       "rejected", rejected, "vetoed", (json_int_t)tuning->vetoed_count));
}

/* Updates the case's record key by key, so that keys of a later build stay. */
static bool put_record(json_t *records, const void *tuning)
{
    json_t *const fresh = write_tuning(tuning);
    for (size_t i = json_array_size(records); i-- > 0;) {
        struct state_record stored = {.json = json_array_get(records, i)};
        const struct tuning old = read_tuning(&stored);
        if (state_record_is_usable(&stored) && tuning_is_for_same_case(&old, tuning)) {
            const bool is_updated =
                json_object_update_recursive(json_array_get(records, i), fresh) == 0;
            json_decref(fresh);
            return is_updated;
        }
    }
    return json_array_append_new(records, fresh) == 0;
}

struct tuning_store tuning_store_for(const struct topology *topology, struct listener listener)
{
    static const struct state_kind kind = {"tuning", 1, take_record};
    return (struct tuning_store){.file = state_file_for(&kind, topology, listener)};
}

void tuning_store_read(struct tuning_store *store)
{
    tunings_free(&store->tunings);
    state_file_read(&store->file, &store->tunings);
}

void tuning_store_put(void *store, const struct tuning *tuning)
{
    state_file_update(&((struct tuning_store *)store)->file, put_record, tuning);
}

bool tuning_store_clear(struct tuning_store *store, struct error *error)
{
    tunings_free(&store->tunings);
    return state_file_remove(&store->file, error);
}
