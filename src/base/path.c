#include "base/path.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"

struct path path_join(const char *folder, const char *name)
{
    const size_t length = strlen(folder);
    const bool has_slash = length > 0 && folder[length - 1] == '/';
    struct path path;
    text_format(path.text, sizeof path.text, "%s%s%s", folder, has_slash ? "" : "/", name);
    return path;
}

struct path path_folder(const char *path)
{
    const char *const slash = strrchr(path, '/');
    struct path folder = {"."};
    if (slash)
        text_format(folder.text, sizeof folder.text, "%.*s", (int)(slash - path) + (slash == path),
                    path);
    return folder;
}

struct path path_expand(const char *typed)
{
    const char *const home = getenv("HOME");
    if (home && text_starts_with(typed, "~/"))
        return path_join(home, typed + strlen("~/"));
    struct path path;
    text_copy(path.text, sizeof path.text, typed);
    return path;
}

bool path_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool leads_to(const char *path, const struct stat *file)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == file->st_dev &&
           status.st_ino == file->st_ino;
}

bool path_is_same_file(const char *path, const char *other)
{
    struct stat status;
    return stat(other, &status) == 0 && leads_to(path, &status);
}

bool path_is_open_as(const char *path, int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && leads_to(path, &status);
}
