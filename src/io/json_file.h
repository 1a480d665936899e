#ifndef IO_JSON_FILE_H
#define IO_JSON_FILE_H

#include <jansson.h>

#include "base/error.h"

#define MAX_FACTOR 1e9

/*
 * The object in a JSON file, or NULL with an error for input_file_blame(). The caller drops the
 * reference. Every number is a real, so that no integer is too long, and Python's bare NaN,
 * Infinity and -Infinity are strings, so that they pass for neither a number nor an absent value.
 * A parse that fails for lack of memory, and no other, leaves errno at ENOMEM.
 */
json_t *json_file_read(const char *path, struct error *error);
json_t *json_file_parse(const char *text, struct error *error);

/* NULL for a key that is absent or null. */
json_t *json_file_get(const json_t *object, const char *key);

/* These leave their result as it is where there is no value. Errors call the value `name`. */
bool json_file_size(const json_t *value, const char *name, size_t min, size_t max, size_t *size,
                    struct error *error);
bool json_file_factor(const json_t *value, const char *name, double *factor, struct error *error);
bool json_file_switch(const json_t *object, const char *key, bool *is_on, struct error *error);

#endif
