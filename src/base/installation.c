#include "base/installation.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Looks for `name` in the folder that is `levels` above the program's own. */
static bool find_near_program(int levels, const char *name, struct path *found)
{
    struct path folder;
    if (!realpath("/proc/self/exe", folder.text))
        return false;
    for (int level = 0; level <= levels; level++) {
        char *const slash = strrchr(folder.text, '/');
        if (!slash)
            return false;
        *slash = '\0';
    }
    *found = path_join(folder.text, name);
    return access(found->text, F_OK) == 0;
}

struct path installation_themes(void)
{
    struct path path;
    if (find_near_program(1, "share/loraprof/themes", &path))
        return path;
    /* Only a build folder has config.status beside the program, or one level above a test. */
    const bool is_built_here = find_near_program(0, "config.status", &path) ||
                               find_near_program(1, "config.status", &path);
    return path_join(is_built_here ? SOURCE_DIR : PKGDATADIR, "themes");
}

struct path installation_module(const char *file)
{
    struct path path;
    if (find_near_program(0, file, &path) ||
        find_near_program(1, path_join("lib/loraprof", file).text, &path))
        return path;
    return path_join(PKGLIBDIR, file);
}
