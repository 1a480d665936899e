/* The program's own files: where they live, and how they are replaced. */
#ifndef BASE_SAVE_H
#define BASE_SAVE_H

#include "base/clock.h"
#include "base/error.h"
#include "base/path.h"

enum home { HOME_CONFIG, HOME_STATE };

/* NAME in our folder under XDG_CONFIG_HOME or XDG_STATE_HOME. Fails where there is no home. */
bool save_path(enum home home, const char *name, struct path *path, struct error *error);

/* True only if the file is known not to exist. Any other error gives false. */
bool save_is_absent(const char *path);

/*
 * A reader sees the old file or the new one, and never a part. Folders are made as needed, a
 * link stays a link, and the file keeps its permissions.
 */
bool save_atomically(const char *path, const char *text, size_t length, struct error *error);

/*
 * Locks the file's folder against other loraprof processes. Returns -1 on failure, as when another
 * process holds the lock for several seconds.
 */
int save_lock(const char *path, const struct clock *clock, struct error *error);
void save_unlock(int lock);

/* Renames a damaged file, and warns with the cause and the new name. Fails if it cannot. */
bool save_set_aside(const char *path, const char *cause, struct listener listener,
                    struct error *error);

#endif
