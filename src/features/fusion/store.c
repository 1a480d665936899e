#include "features/fusion/store.h"

#include <math.h>

#include "base/text.h"

/* A pause of this many times as long follows each save, so saving takes a tenth of the time. */
enum { SAVE_PAUSE_FACTOR = 9 };

static struct fusion_record read_record(struct state_record *stored)
{
    const struct fusion_record record = {
        .key = {stored_case_read(stored),
                (int)json_integer_value(json_object_get(stored->json, "aspect"))},
        .size = state_real(stored, "size"),
        .benefit = state_real(stored, "benefit"),
        .predicted = state_real(stored, "predicted"),
        .half_width = fmax(0, state_real(stored, "doubt")),
    };
    if (!(record.size >= 1 && record.benefit <= 1))
        stored->bad_key = "size or benefit";
    return record;
}

static bool take_record(struct state_record *stored, void *history, struct error *error)
{
    const struct fusion_record record = read_record(stored);
    return !history || !state_record_is_usable(stored) ||
           fusion_history_append(history, &record, error);
}

static json_t *write_record(const struct fusion_record *record)
{
    return stored_case_write(
        &record->key.of,
        json_pack("{s:i, s:I, s:f, s:o, s:f}", "aspect", record->key.aspect, "size",
                  (json_int_t)fmin(record->size, 0x1p62), "benefit", record->benefit, "predicted",
                  state_json_real(record->predicted), "doubt", record->half_width));
}

/* Keeps the newest FUSION_RECORDS_KEPT of each key, and all that this build cannot use. */
static bool drop_oldest(json_t *records)
{
    json_t *const counts = json_object();
    bool has_memory = counts != NULL;
    for (size_t i = json_array_size(records); has_memory && i-- > 0;) {
        struct state_record stored = {.json = json_array_get(records, i)};
        const struct fusion_key key = read_record(&stored).key;
        if (!state_record_is_usable(&stored))
            continue;
        char name[2 * sizeof key];
        text_format(name, sizeof name, "%s %u %u %u %zu %u %zu %d %s", key.of.workload,
                    key.of.dtype, key.of.adapter_dtype, key.of.cache, key.of.threads,
                    key.of.isa_cap, key.of.rank, key.aspect, key.of.gpu.text);
        const json_int_t count = json_integer_value(json_object_get(counts, name));
        if (count == FUSION_RECORDS_KEPT)
            json_array_remove(records, i);
        else
            has_memory = json_object_set_new_nocheck(counts, name, json_integer(count + 1)) == 0;
    }
    json_decref(counts);
    return has_memory;
}

static bool append_records(json_t *records, const void *history)
{
    const struct fusion_history *const unsaved = history;
    for (size_t i = 0; i < unsaved->count; i++)
        if (json_array_append_new(records, write_record(&unsaved->records[i])) != 0)
            return false;
    return drop_oldest(records);
}

struct fusion_store fusion_store_for(const struct topology *topology, struct listener listener)
{
    static const struct state_kind kind = {"fusion", 1, take_record};
    return (struct fusion_store){.file = state_file_for(&kind, topology, listener)};
}

void fusion_store_free(struct fusion_store *store)
{
    fusion_history_free(&store->history);
    fusion_history_free(&store->unsaved);
}

void fusion_store_read(struct fusion_store *store)
{
    fusion_store_flush(store);
    fusion_history_free(&store->history);
    state_file_read(&store->file, &store->history);
}

void fusion_store_flush(struct fusion_store *store)
{
    if (store->unsaved.count == 0)
        return;
    const int64_t start = clock_now(store->file.clock);
    if (state_file_update(&store->file, append_records, &store->unsaved))
        fusion_history_free(&store->unsaved);
    const int64_t end = clock_now(store->file.clock);
    store->next_save_ns = end + SAVE_PAUSE_FACTOR * (end - start);
}

void fusion_store_add(void *context, const struct fusion_record *record)
{
    struct fusion_store *const store = context;
    struct error error;
    if (!fusion_history_add(&store->unsaved, record, &error))
        listener_warn(store->file.listener, &error);
    if (clock_now(store->file.clock) >= store->next_save_ns)
        fusion_store_flush(store);
}

bool fusion_store_clear(struct fusion_store *store, struct error *error)
{
    fusion_store_free(store);
    return state_file_remove(&store->file, error);
}
