#include "features/learned/learned.h"

#include "base/text.h"
#include "features/learned/learned_records.h"

/* Rewriting the history gets a tenth of the time at most, however long it grows. */
enum { RESTS_PER_SAVE = 9 };

void learned_open(struct learned *learned, const struct topology *topology)
{
    char machine[sizeof learned->history_file.machine];
    text_format(machine, sizeof machine, "%s, %s, caches of %zu, %zu and %zu bytes",
                topology->processor, loraprof_isa_name(loraprof_isa_best()),
                topology->level_bytes[0], topology->level_bytes[1], topology->level_bytes[2]);
    const struct listener listener = {learned->warn, learned->context};
    learned->history_file = state_file_for(&history_state, machine, listener);
    learned->tunings_file = state_file_for(&tunings_state, machine, listener);
}

void learned_free(struct learned *learned)
{
    fusion_history_free(&learned->history);
    fusion_history_free(&learned->unsaved);
    tunings_free(&learned->tunings);
}

static void read_state(const struct learned *learned, const struct state_file *file, void *state)
{
    struct error warning;
    file->kind->clear(state);
    if (!state_file_read(file, state, &warning))
        learned->warn(learned->context, &warning);
}

void learned_read_history(struct learned *learned)
{
    learned_save_history(learned);
    read_state(learned, &learned->history_file, &learned->history);
}

void learned_read_tunings(struct learned *learned)
{
    read_state(learned, &learned->tunings_file, &learned->tunings);
}

static void note_loss(const struct learned *learned, bool *has_lost, const struct error *error)
{
    if (!*has_lost)
        learned->warn(learned->context, error);
    *has_lost = true;
}

static bool add_records(void *history, const void *records, struct error *error)
{
    const struct fusion_history *const news = records;
    for (size_t i = 0; i < news->count; i++)
        if (!fusion_history_add(history, &news->records[i], error))
            return false;
    return true;
}

void learned_save_history(struct learned *learned)
{
    if (learned->unsaved.count == 0)
        return;
    const struct state_file *const file = &learned->history_file;
    const int64_t start = clock_now(file->clock);
    struct error error;
    if (state_file_update(file, &(struct fusion_history){0}, add_records, &learned->unsaved,
                          &error))
        fusion_history_free(&learned->unsaved);
    else
        note_loss(learned, &learned->has_lost_history, &error);
    const int64_t end = clock_now(file->clock);
    learned->next_save_ns = end + RESTS_PER_SAVE * (end - start);
}

void learned_store_record(void *learned, const struct fusion_record *record)
{
    struct learned *const self = learned;
    struct error error;
    if (!fusion_history_add(&self->unsaved, record, &error))
        note_loss(self, &self->has_lost_history, &error);
    if (clock_now(self->history_file.clock) >= self->next_save_ns)
        learned_save_history(self);
}

static bool put_tuning(void *tunings, const void *tuning, struct error *error)
{
    return tunings_put(tunings, tuning, error);
}

void learned_store_tuning(void *learned, const struct tuning *tuning)
{
    struct learned *const self = learned;
    struct error error;
    if (!state_file_update(&self->tunings_file, &(struct tunings){0}, put_tuning, tuning, &error))
        note_loss(self, &self->has_lost_tunings, &error);
}

bool learned_clear_history(struct learned *learned, struct error *error)
{
    fusion_history_free(&learned->history);
    fusion_history_free(&learned->unsaved);
    return state_file_remove(&learned->history_file, &learned->history, error);
}

bool learned_clear_tunings(struct learned *learned, struct error *error)
{
    tunings_free(&learned->tunings);
    return state_file_remove(&learned->tunings_file, &learned->tunings, error);
}
