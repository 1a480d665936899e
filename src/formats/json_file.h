#ifndef FORMATS_JSON_FILE_H
#define FORMATS_JSON_FILE_H

#include <jansson.h>

#include "base/error.h"

/*
 * The object in a JSON file, or NULL with an error for input_file_blame(). The caller drops the
 * reference. Every number is a real, so that no integer is too long, and Python's bare NaN,
 * Infinity and -Infinity are strings, so that they pass for neither a number nor an absent value.
 */
json_t *json_file_read(const char *path, struct error *error);

#endif
