#include "workloads/providers/plugin/plugin_watch.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sizes.h"
#include "workloads/workload.h"

#define LARGEST_COPY (256 * MIB)

static struct file_stamp stamp_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return (struct file_stamp){0};
    return (struct file_stamp){status.st_dev, status.st_ino, status.st_size,
                               status.st_ctim.tv_sec * NS_PER_S + status.st_ctim.tv_nsec};
}

static bool differ(struct file_stamp one, struct file_stamp other)
{
    return memcmp(&one, &other, sizeof one) != 0;
}

bool plugin_watch_has_changed(const struct plugin_watch *watch)
{
    return differ(stamp_of(watch->path.text), watch->taken);
}

bool plugin_watch_has_settled(struct plugin_watch *watch, int64_t now_ns)
{
    const struct file_stamp stamp = stamp_of(watch->path.text);
    if (differ(stamp, watch->seen)) {
        watch->seen = stamp;
        watch->seen_ns = now_ns;
    }
    return differ(stamp, watch->taken) &&
           now_ns - watch->seen_ns >=
               (plugin_is_python(watch->path.text) ? PYTHON_SETTLE_NS : PLUGIN_SETTLE_NS);
}

static int copy_of(int file)
{
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) ||
        (size_t)status.st_size > LARGEST_COPY)
        return 0;
    const int copy = memfd_create("plugin", MFD_CLOEXEC);
    if (copy < 0)
        return 0;
    if (sendfile(copy, file, NULL, (size_t)status.st_size) == status.st_size)
        return copy;
    close(copy);
    return 0;
}

int plugin_copy_in_memory(const char *path)
{
    const int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return 0;
    const int copy = copy_of(file);
    close(file);
    return copy;
}

/* The stamp comes first, so that a write during the copy counts as another build. */
int plugin_watch_take(struct plugin_watch *watch)
{
    watch->taken = stamp_of(watch->path.text);
    return plugin_copy_in_memory(watch->path.text);
}
