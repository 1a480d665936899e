/* The options that the screen starts with: its flags, then the settings file, then the defaults. */
#ifndef RESOLVE_STARTUP_H
#define RESOLVE_STARTUP_H

#include "base/path.h"
#include "resolve/resolve.h"
#include "resolve/settings_file.h"

/* Zero it first. */
struct startup {
    struct options options;
    struct path path;         /* of the file, whether it exists or not; empty without a home */
    struct settings settings; /* its line keeps only the settings that are in force */
};

/*
 * The texts of `flags` must outlive the result. A setting that is wrong, or conflicts with the
 * flags, is skipped with a warning. Call startup_free() even on failure.
 */
bool startup_load(const struct words *flags, struct resolve_cache *cache, struct startup *startup,
                  struct listener listener, struct error *error);
void startup_free(struct startup *startup);

#endif
