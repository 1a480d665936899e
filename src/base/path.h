/* File paths, passed by value. */
#ifndef BASE_PATH_H
#define BASE_PATH_H

#include <limits.h>
#include <stdbool.h>

struct path {
    char text[PATH_MAX];
};

/* An empty folder is the root. */
struct path path_join(const char *folder, const char *name);

/* The folder that holds a file: "." for a bare name. */
struct path path_folder(const char *path);

/* Expands a leading "~/" to $HOME, if that is set. */
struct path path_expand(const char *typed);

bool path_is_folder(const char *path);

/* Whether the path names the same file as the other path or the descriptor, after any links. */
bool path_is_same_file(const char *path, const char *other);
bool path_is_open_as(const char *path, int descriptor);

#endif
