/* Files that users name. Errors say what is wrong, and input_file_blame() adds with which file. */
#ifndef FORMATS_INPUT_FILE_H
#define FORMATS_INPUT_FILE_H

#include <stddef.h>

#include "base/error.h"

/* A whole text file, less its byte order mark, or NULL. The caller frees it. */
char *input_file_read_text(const char *path, size_t max_bytes, struct error *error);

/* Puts the path before the message, cut at its start if long, and yields false. */
bool input_file_blame(const char *path, struct error *error);

#endif
