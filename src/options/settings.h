/* The screen's options: its flags, then the settings file, then the defaults. */
#ifndef OPTIONS_SETTINGS_H
#define OPTIONS_SETTINGS_H

#include "base/path.h"
#include "options/settings_file.h"

/* Zero it first. */
struct settled {
    struct options options;
    struct path path;         /* of the file, whether it exists or not; empty without a home */
    struct settings settings; /* its line is left with those that are in force */
    char **words;
};

/*
 * Of `flags`, only the words count, which must outlive the result. A setting that is wrong, or
 * does not suit the flags, is passed over with a warning. Call settings_release() even on failure.
 */
bool settings_apply(const struct options *flags, struct settled *settled, struct listener listener,
                    struct error *error);
void settings_release(struct settled *settled);

#endif
