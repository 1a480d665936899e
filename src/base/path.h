#ifndef BASE_PATH_H
#define BASE_PATH_H

#include <limits.h>
#include <stdbool.h>

struct path {
    char text[PATH_MAX];
};

/* An empty folder is the root. */
struct path path_join(const char *folder, const char *name);
bool path_is_folder(const char *path);

/* Whether the path leads, through any links, to the file that the descriptor has open. */
bool path_is_open_as(const char *path, int descriptor);

#endif
