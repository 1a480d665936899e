/*
 * A versioned JSON file of records that were measured on one machine. Saving changes the JSON that
 * was read, so records and keys that a later build wrote stay in the file.
 */
#ifndef IO_STATE_FILE_H
#define IO_STATE_FILE_H

#include <jansson.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/path.h"
#include "io/state_record.h"
#include "machine/topology.h"

struct state_kind {
    const char *name;
    int version;
    void (*check)(struct state_record *record); /* reads all its fields, which sets its flags */
};

struct state_file {
    const struct state_kind *kind;
    struct listener listener;
    const struct clock *clock;
    char machine[160];
    struct path path; /* empty where there is no home */
    bool has_failed_to_save;
};

/* Opens nothing. The name has a hash of the processor, its caches and its instruction set. */
struct state_file state_file_for(const struct state_kind *kind, const struct topology *topology,
                                 struct listener listener);

/*
 * The array of records, which the caller releases. A damaged file is set aside with a warning, and
 * reads as empty, like an absent one. NULL, after a warning, for a file that is left alone: one
 * that cannot be read just now, or has a later version.
 */
json_t *state_file_read(const struct state_file *file);

/*
 * Reads the records afresh, lets `change` edit them and saves them, while other copies of the
 * program wait. `change` fails only for lack of memory. Warns of the first failure only.
 */
bool state_file_update(struct state_file *file, bool (*change)(json_t *records, const void *item),
                       const void *item);

/* Fails for a file that state_file_read() would leave alone. */
bool state_file_remove(const struct state_file *file, struct error *error);

#endif
