/* A versioned JSON file of records that were learnt on one machine. */
#ifndef IO_STATE_FILE_H
#define IO_STATE_FILE_H

#include <jansson.h>

#include "base/clock.h"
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
    struct listener listener; /* hears when a damaged file is set aside */
    const struct clock *clock;
    char machine[160];
    struct path path; /* empty where there is no home */
};

struct state_file state_file_for(const struct state_kind *kind, const char *machine,
                                 struct listener listener);

/*
 * Fills an empty state, which stays so where the file is absent or is set aside. Fails for a file
 * that is left alone: one that cannot be read just now, or is from a later release.
 */
bool state_file_read(const struct state_file *file, void *state, struct error *error);

/*
 * Reads the file afresh into the empty `state`, changes that and writes it, while other copies of
 * the program wait. The state is empty again afterwards.
 */
bool state_file_update(const struct state_file *file, void *state,
                       bool (*change)(void *state, const void *item, struct error *error),
                       const void *item, struct error *error);

/* Removes only what state_file_read() takes. The empty `state` is its scratch space. */
bool state_file_remove(const struct state_file *file, void *state, struct error *error);

#endif
