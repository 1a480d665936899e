/* The parameters that the user changes on screen. */
#ifndef TUI_FIELDS_H
#define TUI_FIELDS_H

#include "base/units.h"
#include "options/options.h"

enum field {
    FIELD_WORKLOAD,
    FIELD_IN,
    FIELD_OUT,
    FIELD_RANK,
    FIELD_BATCH,
    FIELD_ADAPTERS,
    FIELD_DTYPE,
    FIELD_CACHE,
    FIELD_THREADS,
    FIELD_LAUNCH,
    FIELD_CALLS,
    FIELD_COUNT
};

struct fields {
    const struct plan *plan; /* gives what has no field, and the lists to step through */
    size_t cpus;             /* that the process may use */
    uint64_t values[FIELD_COUNT];
};

/* Starts at the plan's first case. */
struct fields fields_from(const struct options *options, size_t cpus);

void fields_case(const struct fields *fields, struct case_spec *spec);

const char *field_name(enum field field, bool in_full);

/* True where the value is a word, which needs no name beside it. */
bool field_is_choice(enum field field);
struct quantity fields_text(const struct fields *fields, enum field field);

/* What may be typed, as "1 to 4096" or "warm, cold". */
void fields_hint(const struct fields *fields, enum field field, char *hint, size_t size);

/* False for a field that makes no difference to this case, or that leaves no choice. */
bool fields_apply(const struct fields *fields, enum field field, const struct case_result *result);

/* Moves to the next or previous of the plan's values, or else to a round number. */
void fields_step(struct fields *fields, enum field field, bool upward);

/* Changes nothing if it fails. */
bool fields_parse(struct fields *fields, enum field field, const char *text, struct error *error);

#endif
