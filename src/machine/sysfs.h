/* The small text files of sysfs and procfs. Any of them may be absent, or hold anything. */
#ifndef MACHINE_SYSFS_H
#define MACHINE_SYSFS_H

#include <stddef.h>

#include "base/path.h"

#define SYSFS_CPUS "sys/devices/system/cpu"

/* The unit of the CPU times in /proc. */
#define PROC_TICK_NS 1e7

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

/* A folder's entries named PREFIX, a number, SUFFIX; or with no prefix, all but hidden ones. */
struct sysfs_walk {
    struct path folder;
    const char *prefix, *suffix;
    struct path path; /* of the current entry */
    unsigned number;
    struct dirent **entries;
    int count, next;
};

/* Moves on, in the order of names and numbers. Go on until it is false, which frees the walk. */
bool sysfs_next(struct sysfs_walk *walk);

#endif
