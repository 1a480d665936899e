/* Reads JSON that Python wrote, such as a model's config, and checks its values. */
#ifndef IO_JSON_FILE_H
#define IO_JSON_FILE_H

#include <jansson.h>

#include "base/error.h"

#define MAX_FACTOR 1e9

/*
 * The file's object, which the caller releases; or NULL, with an error that lacks the path.
 * Integers are read as reals, so none overflows. Python's NaN, Infinity and -Infinity are read as
 * strings, so they are not mistaken for numbers or absent values. errno is ENOMEM only if memory
 * ran out.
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
