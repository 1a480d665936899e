#include "machine/cgroup.h"

#include <string.h>

#include "base/text.h"
#include "machine/sysfs.h"

static bool lists_controller(char *controllers, const char *controller)
{
    while (controllers)
        if (strcmp(strsep(&controllers, ","), controller) == 0)
            return true;
    return false;
}

/* A container may mount its own subtree only, while the path starts at the host's root. */
static const char *visible_part(const char *mount, const char *path)
{
    if (strstr(path, "/.."))
        return "";
    for (const char *at = strchr(path, '/'); at && at[1]; at = strchr(at + 1, '/'))
        if (path_is_folder(path_join(mount, at + 1).text))
            return at;
    return "";
}

static void visit_with_ancestors(const char *mount, const char *path, enum cgroup_version version,
                                 cgroup_visitor *visit, void *context)
{
    struct path folder;
    text_format(folder.text, sizeof folder.text, "%s%s", mount, visible_part(mount, path));
    for (;;) {
        visit(folder.text, version, context);
        char *const slash = strrchr(folder.text + strlen(mount), '/');
        if (!slash)
            return;
        *slash = '\0';
    }
}

void cgroup_each(const char *sysroot, const char *controller, cgroup_visitor *visit, void *context)
{
    const struct path root = path_join(sysroot, "sys/fs/cgroup");
    char text[8192];
    sysfs_text(sysroot, "proc/self/cgroup", text, sizeof text);
    /* Each line is ID:CONTROLLERS:PATH, and version 2 names no controller. */
    for (char *lines = text; lines;) {
        char *rest = strsep(&lines, "\n");
        strsep(&rest, ":");
        char *const controllers = strsep(&rest, ":");
        if (!rest)
            continue;
        if (!controllers[0])
            visit_with_ancestors(root.text, rest, CGROUP_V2, visit, context);
        else if (lists_controller(controllers, controller))
            visit_with_ancestors(path_join(root.text, controller).text, rest, CGROUP_V1, visit,
                                 context);
    }
}
