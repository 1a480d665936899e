#include "formats/learned.h"

#include "base/text.h"
#include "formats/learned_records.h"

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
    experience_free(&learned->experience);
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
    read_state(learned, &learned->history_file, &learned->experience);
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

static bool add_record(void *experience, const void *record, struct error *error)
{
    return experience_add(experience, record, error);
}

void learned_store_record(void *learned, const struct fusion_record *record)
{
    struct learned *const self = learned;
    struct error error;
    if (!state_file_update(&self->history_file, &(struct experience){0}, add_record, record,
                           &error))
        note_loss(self, &self->has_lost_history, &error);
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
    experience_free(&learned->experience);
    return state_file_remove(&learned->history_file, &learned->experience, error);
}

bool learned_clear_tunings(struct learned *learned, struct error *error)
{
    tunings_free(&learned->tunings);
    return state_file_remove(&learned->tunings_file, &learned->tunings, error);
}
