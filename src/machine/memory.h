/* How much more memory this process can take. */
#ifndef MACHINE_MEMORY_H
#define MACHINE_MEMORY_H

#include <stddef.h>

struct memory_room {
    size_t bytes;        /* SIZE_MAX if nothing could be read */
    const char *limiter; /* ends "only 2 GiB is ...": "free", "left under the cgroup's limit" */
};

/* What this process can still take: the least of free memory and its cgroups' limits. */
struct memory_room memory_room(const char *sysroot);

/* The address space that RLIMIT_AS leaves, or SIZE_MAX. */
size_t memory_address_room(void);

#endif
