/* Single values as people type them. `what` names the value in an error, as "--rank". */
#ifndef OPTIONS_VALUES_H
#define OPTIONS_VALUES_H

#include <stdint.h>

#include "base/error.h"

struct limits {
    uint64_t min, max;
};

/* Digits, perhaps with a sign and with spaces around. */
bool values_is_whole_number(const char *text);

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

#endif
