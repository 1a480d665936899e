/* Parses values as people type them. */
#ifndef OPTIONS_VALUES_H
#define OPTIONS_VALUES_H

#include "engine/plan.h"

struct limits {
    uint64_t min, max;
};

struct option_row;

/* Sets `field` from the text. The row gives the name for errors, and any limits or choices. */
typedef bool value_parser(const struct option_row *row, const char *text, void *field,
                          struct error *error);

value_parser parse_u64, parse_size;
value_parser parse_duration; /* to int64_t nanoseconds: 500ms, 1.5s, 2m; a bare number is seconds */
value_parser parse_real;     /* to a double, from a thousandth to the row's limit */
value_parser parse_fraction; /* to a double: 5% or 0.05 */
value_parser parse_percent;  /* the same, but it may be 0, or with a percent sign over 100% */
value_parser parse_choice;   /* to an enum, by the row's names */

/* These replace an axis's values. A list is 1,2,16, and may hold ranges: 1..64 or 8..64+8. */
value_parser parse_counts, parse_dims, parse_names;
bool values_parse_counts(const char *text, const char *what, struct limits limits,
                         struct axis *axis, struct error *error);

/* Adds to struct budgets a list such as "p99<2ms,memory<1GiB", which may name a class or a set. */
value_parser parse_budgets;
value_parser parse_bytes; /* to a double, in a budget's units: 24GiB, 8G, 500MB */

/* Copies the first item of a comma-separated list, and moves the list on: to NULL at its end. */
bool values_next_item(const char **list, const char *what, char *item, size_t size,
                      struct error *error);

bool values_contain(const struct axis *axis, uint64_t value);

/* Adds a value that the axis does not have yet. */
bool values_append(struct axis *axis, uint64_t value, struct error *error);

#endif
