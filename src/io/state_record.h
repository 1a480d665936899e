/* Reads the fields of one record of a state file. Read them all, and then look at the flags. */
#ifndef IO_STATE_RECORD_H
#define IO_STATE_RECORD_H

#include <jansson.h>
#include <loraprof/kernels.h>
#include <stdbool.h>

/* Set `json`, and zero the rest. */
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

#endif
