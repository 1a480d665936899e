/* A versioned JSON file of records that were learnt on one machine. */
#ifndef FORMATS_STATE_FILE_H
#define FORMATS_STATE_FILE_H

#include <jansson.h>

#include "base/error.h"
#include "base/path.h"

struct state_kind {
    const char *name;
    int version;
    /* Adds a record to the state, or says what is wrong with it. */
    bool (*read_record)(json_t *record, void *state, struct error *error);
    json_t *(*write_records)(const void *state);
    void (*clear)(void *state);
};

struct state_file {
    const struct state_kind *kind;
    char machine[160];
    struct path path; /* empty where there is no home */
};

struct state_file state_file_for(const struct state_kind *kind, const char *machine);

/*
 * Fills an empty state. No file is no fault. A damaged one is set aside, and one that is unreadable
 * or from a later release is left alone: each gives false, with a warning and an empty state.
 */
bool state_file_read(const struct state_file *file, void *state, struct error *warning);

/*
 * Reads the file afresh into the empty `state`, changes that and writes it, while other copies of
 * the program wait. The state is empty again afterwards.
 */
bool state_file_update(const struct state_file *file, void *state,
                       bool (*change)(void *state, const void *item, struct error *error),
                       const void *item, struct error *error);

bool state_file_remove(const struct state_file *file, struct error *error);

#endif
