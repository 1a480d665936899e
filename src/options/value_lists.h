/* Lists and ranges of values, as people type them. `what` names the list in an error. */
#ifndef OPTIONS_VALUE_LISTS_H
#define OPTIONS_VALUE_LISTS_H

#include "engine/plan.h"
#include "options/values.h"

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
