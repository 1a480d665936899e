/* Noticing that a plugin's file has been built again, and keeping the bytes of one build. */
#ifndef WORKLOADS_PROVIDERS_PLUGIN_PLUGIN_WATCH_H
#define WORKLOADS_PROVIDERS_PLUGIN_PLUGIN_WATCH_H

#include "base/clock.h"
#include "base/path.h"

/* A file that has stood still for this long is no longer being linked, or saved by an editor. */
#define PLUGIN_SETTLE_NS (150 * NS_PER_MS)
#define PYTHON_SETTLE_NS (40 * NS_PER_MS)

/* Zeroed for a file that is missing. */
struct file_stamp {
    uint64_t device, inode;
    int64_t bytes, changed_ns;
};

/* It follows the path, and so outlasts a file, a link or a folder that is replaced. */
struct plugin_watch {
    struct path path;
    struct file_stamp taken, seen;
    int64_t seen_ns; /* since when the file has been as `seen` */
};

/* Whether the file is another than at the last plugin_watch_take(). */
bool plugin_watch_has_changed(const struct plugin_watch *watch);

/* The same, but only once it has settled. Call it every so often. */
bool plugin_watch_has_settled(struct plugin_watch *watch, int64_t now_ns);

/* Gives a descriptor of a copy in memory, for close(); or 0 where none can be made. */
int plugin_copy_in_memory(const char *path);

/* The same for the watched file, which then counts as unchanged. */
int plugin_watch_take(struct plugin_watch *watch);

#endif
