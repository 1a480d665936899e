#ifndef SUPPORT_FILES_H
#define SUPPORT_FILES_H

#include <jansson.h>

#include "base/path.h"

/* A new, empty folder. scratch_remove() deletes it with all that it holds. */
struct path scratch_create(void);
void scratch_remove(const struct path *folder);

/* Writes folder/name, and makes the folders on the way. */
void file_write(const char *folder, const char *name, const char *content);

/* The whole file. The caller frees it. */
char *file_read(const char *path);

/* Parses tests/data/NAME. The caller drops the reference. */
json_t *fixture_load(const char *name);

#endif
