/* Values as people type them. `what` names the value in an error, as "rank" or "--rank". */
#ifndef OPTIONS_VALUES_H
#define OPTIONS_VALUES_H

#include "engine/plan.h"

struct limits {
    uint64_t min, max;
};

bool values_parse_count(const char *text, const char *what, struct limits limits, uint64_t *count,
                        struct error *error);

/* 500ms, 1.5s, 2m. A bare number is seconds. */
bool values_parse_duration(const char *text, const char *what, int64_t *ns, struct error *error);

/* From a thousandth to `max`. */
bool values_parse_real(const char *text, const char *what, double max, double *value,
                       struct error *error);

/* 5% or 0.05. */
bool values_parse_fraction(const char *text, const char *what, double *fraction,
                           struct error *error);

/* The same, but it may be 0, or with a percent sign over 100%. */
bool values_parse_percent(const char *text, const char *what, double *fraction,
                          struct error *error);

/* These replace the axis's values. A list is 1,2,16, and may hold ranges: 1..64 or 8..64+8. */
bool values_parse_counts(const char *text, const char *what, struct limits limits,
                         struct axis *axis, struct error *error);
bool values_parse_dims(const char *text, const char *what, struct axis *axis, struct error *error);
bool values_parse_names(const char *text, const char *what, const char *const *names,
                        size_t name_count, struct axis *axis, struct error *error);

/* Copies the first item of a comma-separated list, and moves the list on: to NULL at its end. */
bool values_next_item(const char **list, const char *what, char *item, size_t size,
                      struct error *error);

/* Adds a value that the axis does not have yet. */
bool values_append(struct axis *axis, uint64_t value, struct error *error);

#endif
