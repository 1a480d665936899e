#include "base/path.h"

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

bool path_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool path_is_open_as(const char *path, int descriptor)
{
    struct stat named, opened;
    return stat(path, &named) == 0 && fstat(descriptor, &opened) == 0 &&
           named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}
