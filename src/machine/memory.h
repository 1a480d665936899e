#ifndef MACHINE_MEMORY_H
#define MACHINE_MEMORY_H

#include <stddef.h>

struct memory_room {
    size_t bytes;        /* SIZE_MAX if nothing could be read */
    const char *limiter; /* ends "only 2 GiB is ...": "free", "left under the cgroup's limit" */
};

/*
 * What this process can still take: the least of free memory, its cgroups' limits and RLIMIT_AS.
 * Under the last, address space is kept back for so many threads that call OpenBLAS.
 */
struct memory_room memory_room(const char *sysroot, size_t threads);

#endif
