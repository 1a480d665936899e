/* The small text files of sysfs and procfs. Any of them may be absent, or hold anything. */
#ifndef MACHINE_SYSFS_H
#define MACHINE_SYSFS_H

#include <stddef.h>

#include "base/path.h"

#define SYSFS_CPUS "sys/devices/system/cpu"

/* As much of the file as fits, trimmed, in one attempt. On failure the text is empty. */
bool sysfs_text(const char *folder, const char *name, char *text, size_t size);

/* The file's one unsigned integer, or NaN. */
double sysfs_number(const char *folder, const char *name);

/* The same, for files in which 0 means that the driver does not know. 0 gives NaN. */
double sysfs_positive(const char *folder, const char *name);

/* Takes an unsigned integer from the text and moves past it, or gives NaN. */
double sysfs_take_number(const char **text);

/* The number after the first word that starts with `key`, as "total=" or "cache ", or NaN. */
double sysfs_field(const char *text, const char *key);

typedef void sysfs_entry_visitor(const char *path, void *context);

/* Visits all entries that are not hidden, in the order of their names and numbers. */
void sysfs_each_entry(const char *folder, sysfs_entry_visitor *visit, void *context);

typedef void sysfs_visitor(const char *path, unsigned number, void *context);

/* Visits the entries named PREFIX, a number, SUFFIX, in the order of their numbers. */
void sysfs_each(const char *folder, const char *prefix, const char *suffix, sysfs_visitor *visit,
                void *context);

#endif
