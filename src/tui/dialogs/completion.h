/* What Tab adds to a name or a path that is being typed. */
#ifndef TUI_DIALOGS_COMPLETION_H
#define TUI_DIALOGS_COMPLETION_H

#include <stddef.h>

#include "base/path.h"

struct completion {
    size_t count;            /* of the names that start as typed */
    char rest[NAME_MAX + 2]; /* the continuation that they share */
    char names[256];         /* the first few */
};

/* Completes the last item of a comma-separated list. */
struct completion completion_of_name(const char *typed, const char *const *names, size_t count);

/* A folder's name ends in a slash. Hidden names are offered only after a dot. */
struct completion completion_of_path(const char *typed);

#endif
