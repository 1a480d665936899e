#include "features/learned/learned_records.h"

#include "base/text.h"
#include "engine/tunings.h"
#include "features/fusion/history.h"
#include "features/tune/knobs.h"
#include "io/json_file.h"

enum { MOST_BLOCK = 16384 };

static bool read_size(const json_t *record, const char *key, size_t max, size_t *size,
                      struct error *error)
{
    const json_t *const value = json_file_get(record, key);
    return value ? json_file_size(value, key, 1, max, size, error)
                 : FAIL(error, "a record has no %s", key);
}

static bool read_choice(const json_t *record, const char *key, const char *const *names,
                        size_t count, size_t *index, struct error *error)
{
    const char *const name = json_string_value(json_object_get(record, key));
    return name ? text_choose(name, names, count, key, index, error)
                : FAIL(error, "a record has no %s", key);
}

static double read_real(const json_t *record, const char *key)
{
    const json_t *const value = json_object_get(record, key);
    return json_is_number(value) ? json_number_value(value) : (double)NAN;
}

static json_t *real_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

/* One that is left out is this CPU's best. */
static bool read_isa(const json_t *record, const char *key, enum loraprof_isa *isa,
                     struct error *error)
{
    const char *names[LORAPROF_ISA_COUNT];
    size_t index = loraprof_isa_best();
    for (enum loraprof_isa each = 0; each < LORAPROF_ISA_COUNT; each++)
        names[each] = loraprof_isa_name(each);
    if (json_file_get(record, key) &&
        !read_choice(record, key, names, LORAPROF_ISA_COUNT, &index, error))
        return false;
    *isa = (enum loraprof_isa)index;
    return loraprof_isa_supported(*isa) || FAIL(error, "this CPU has no %s", names[index]);
}

static bool read_operation(const json_t *record, struct operation *operation, struct error *error)
{
    const char *const workload = json_string_value(json_object_get(record, "workload"));
    size_t dtype = 0, cache = 0;
    const bool is_read =
        (workload || FAIL(error, "a record has no workload")) &&
        read_choice(record, "dtype", dtype_names, DTYPE_COUNT, &dtype, error) &&
        read_choice(record, "cache", cache_mode_names, CACHE_MODE_COUNT, &cache, error) &&
        read_size(record, "threads", MAX_THREADS, &operation->threads, error) &&
        read_isa(record, "isa_cap", &operation->isa_cap, error) &&
        json_file_size(json_file_get(record, "rank"), "rank", 0, MAX_RANK, &operation->rank, error);
    text_copy(operation->workload, sizeof operation->workload, workload ? workload : "");
    text_sanitize(operation->workload);
    const char *const gpu = json_string_value(json_object_get(record, "gpu"));
    text_copy(operation->gpu.text, sizeof operation->gpu.text, gpu ? gpu : "");
    text_sanitize(operation->gpu.text);
    operation->dtype = (enum dtype)dtype;
    operation->cache = (enum cache_mode)cache;
    return is_read;
}

static json_t *write_operation(const struct operation *operation)
{
    return json_pack(
        "{s:s, s:s, s:s, s:I, s:s, s:I, s:s*}", "workload", operation->workload, "dtype",
        dtype_name(operation->dtype), "cache", cache_mode_names[operation->cache], "threads",
        (json_int_t)operation->threads, "isa_cap", loraprof_isa_name(operation->isa_cap), "rank",
        (json_int_t)operation->rank, "gpu", *operation->gpu.text ? operation->gpu.text : NULL);
}

/* Takes over both parts. On failure the array is freed, and NULL returned. */
static json_t *append(json_t *records, json_t *operation, json_t *rest)
{
    const bool is_joined = json_object_update_new(operation, rest) == 0;
    if (json_array_append_new(records, operation) == 0 && is_joined)
        return records;
    json_decref(records);
    return NULL;
}

static bool read_fusion_record(json_t *record, void *history, struct error *error)
{
    struct fusion_record read = {.size = read_real(record, "size"),
                                 .benefit = read_real(record, "benefit"),
                                 .predicted = read_real(record, "predicted"),
                                 .doubt = fmax(0, read_real(record, "doubt")),
                                 .operation.aspect =
                                     (int)json_integer_value(json_object_get(record, "aspect"))};
    return read_operation(record, &read.operation, error) &&
           ((read.size >= 1 && read.benefit <= 1) ||
            FAIL(error, "a record's size or benefit is impossible")) &&
           fusion_history_append(history, &read, error);
}

static json_t *write_fusion_records(const void *state)
{
    const struct fusion_history *const history = state;
    json_t *records = json_array();
    for (size_t i = 0; records && i < history->count; i++) {
        const struct fusion_record *const record = &history->records[i];
        records = append(records, write_operation(&record->operation),
                         json_pack("{s:i, s:I, s:f, s:o, s:f}", "aspect", record->operation.aspect,
                                   "size", (json_int_t)fmin(record->size, 0x1p62), "benefit",
                                   record->benefit, "predicted", real_or_null(record->predicted),
                                   "doubt", record->doubt));
    }
    return records;
}

static void clear_experience(void *history)
{
    fusion_history_free(history);
}

const struct state_kind history_state = {"fusion", 1, read_fusion_record, write_fusion_records,
                                         clear_experience};

/* A knob that is left out has its default. */
static bool read_settings(const json_t *object, struct tuning *tuning, struct error *error)
{
    struct tunables *const settings = &tuning->settings;
    enum loraprof_isa isa;
    if (!read_isa(object, "isa", &isa, error))
        return false;
    settings->cpu = loraprof_default_settings(isa);
    for (const struct knob *knob = knobs_by_number(tuning); knob->name; knob++) {
        const size_t most =
            knob->bytes == sizeof(size_t) ? MOST_BLOCK : knob->values[knob->value_count - 1];
        size_t value = knob_get(knob, settings);
        if (!json_file_size(json_file_get(object, knob->name), knob->name, knob->values[0] > 0,
                            most, &value, error))
            return false;
        knob_set(knob, settings, value);
    }
    return true;
}

static bool read_tuning(json_t *record, void *tunings, struct error *error)
{
    struct operation operation = {.rank = 0};
    if (!read_operation(record, &operation, error))
        return false;
    struct tuning tuning = {.rank = operation.rank,
                            .isa_cap = operation.isa_cap,
                            .gpu = operation.gpu,
                            .threads = operation.threads,
                            .dtype = operation.dtype,
                            .cache = operation.cache,
                            .gain = read_real(record, "gain")};
    text_copy(tuning.workload, sizeof tuning.workload, operation.workload);
    const json_t *const rejected = json_object_get(record, "rejected");
    for (size_t i = 0; i < json_array_size(rejected) && tuning.rejected_count < MAX_REJECTED; i++)
        if (json_is_string(json_array_get(rejected, i)))
            text_copy(tuning.rejected[tuning.rejected_count++], CHANGE_NAME_SIZE,
                      json_string_value(json_array_get(rejected, i)));
    return read_size(record, "in", MAX_DIMENSION, &tuning.in, error) &&
           read_size(record, "out", MAX_DIMENSION, &tuning.out, error) &&
           read_size(record, "batch", MAX_BATCH, &tuning.batch, error) &&
           json_file_size(json_file_get(record, "vetoed"), "vetoed", 0, tuning.rejected_count,
                          &tuning.vetoed_count, error) &&
           json_file_switch(record, "kept", &tuning.is_kept, error) &&
           read_settings(json_object_get(record, "settings"), &tuning, error) &&
           tunings_put(tunings, &tuning, error);
}

static json_t *write_tuning(const struct tuning *tuning)
{
    json_t *const settings = json_pack("{s:s}", "isa", loraprof_isa_name(tuning->settings.cpu.isa));
    json_t *const rejected = json_array();
    for (const struct knob *knob = knobs_by_number(tuning); knob->name; knob++)
        json_object_set_new(settings, knob->name,
                            json_integer((json_int_t)knob_get(knob, &tuning->settings)));
    for (size_t i = 0; i < tuning->rejected_count; i++)
        json_array_append_new(rejected, json_string(tuning->rejected[i]));
    return json_pack("{s:I, s:I, s:I, s:b, s:o, s:o, s:o, s:I}", "in", (json_int_t)tuning->in,
                     "out", (json_int_t)tuning->out, "batch", (json_int_t)tuning->batch, "kept",
                     tuning->is_kept, "gain", real_or_null(tuning->gain), "settings", settings,
                     "rejected", rejected, "vetoed", (json_int_t)tuning->vetoed_count);
}

static json_t *write_tunings(const void *state)
{
    const struct tunings *const tunings = state;
    json_t *records = json_array();
    for (size_t i = 0; records && i < tunings->count; i++) {
        const struct tuning *const tuning = &tunings->list[i];
        struct operation operation = {"",
                                      tuning->dtype,
                                      tuning->cache,
                                      tuning->threads,
                                      tuning->isa_cap,
                                      .rank = tuning->rank,
                                      .gpu = tuning->gpu};
        text_copy(operation.workload, sizeof operation.workload, tuning->workload);
        records = append(records, write_operation(&operation), write_tuning(tuning));
    }
    return records;
}

static void clear_tunings(void *tunings)
{
    tunings_free(tunings);
}

const struct state_kind tunings_state = {"tuning", 1, read_tuning, write_tunings, clear_tunings};
