/*
 * A versioned JSON file of records that were measured on one machine. Saving changes the JSON that
 * was read, so records and keys that a later build wrote stay in the file.
 */
#ifndef IO_STATE_FILE_H
#define IO_STATE_FILE_H

#include <jansson.h>
#include <loraprof/kernels.h>
#include <stdbool.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/path.h"
#include "machine/topology.h"

/* One record. Set `json` and zero the rest, read all its fields, and then look at the flags. */
struct state_record {
    const json_t *json;
    bool is_unknown;     /* it has a name or a size that only another build can use */
    const char *bad_key; /* a field that no build writes so; ignored if the record is unknown */
};

static inline bool state_record_is_usable(const struct state_record *record)
{
    return !record->is_unknown && !record->bad_key;
}

/* The index of the field's value in `names`. */
size_t state_choice(struct state_record *record, const char *key, const char *const *names,
                    size_t count);

/* This CPU's best if the field is absent. One that this CPU lacks is unknown. */
enum loraprof_isa state_isa(struct state_record *record, const char *key);

/* `absent` if the field is absent: give one below `min` for a field that must be there. */
size_t state_size(struct state_record *record, const char *key, size_t min, size_t max,
                  size_t absent);

/* Empty if the field is absent. It is safe to print. */
void state_text(const struct state_record *record, const char *key, char *text, size_t size);

/* NaN is stored as null. */
double state_real(const struct state_record *record, const char *key);
json_t *state_json_real(double value);

struct state_kind {
    const char *name;
    int version;

    /* Reads all its fields. Adds it to `list` if it is usable, unless `list` is NULL. */
    bool (*read)(struct state_record *record, void *list, struct error *error);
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
 * Adds the usable records to `list`. A damaged file is set aside with a warning. One that cannot be
 * read just now, or has a later version, is left alone with a warning.
 */
void state_file_read(const struct state_file *file, void *list);

/*
 * Reads the records afresh, lets `change` edit them and saves them, while other copies of the
 * program wait. `change` fails only for lack of memory. Warns of the first failure only.
 */
bool state_file_update(struct state_file *file, bool (*change)(json_t *records, const void *item),
                       const void *item);

/* Fails for a file that state_file_read() would leave alone. */
bool state_file_remove(const struct state_file *file, struct error *error);

#endif
