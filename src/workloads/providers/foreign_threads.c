#include "workloads/providers/foreign_threads.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* libgomp counts the CPUs as it loads, and hardly spins if it finds fewer than its threads. */
void *foreign_open(const char *name, int flags, const struct topology *topology)
{
    setenv("GOMP_SPINCOUNT", "10000", true);
    setenv("KMP_BLOCKTIME", "1", true);
    cpu_set_t own, all;
    sched_getaffinity(0, sizeof own, &own);
    all = own;
    for (size_t i = 0; i < topology->cpu_count; i++)
        CPU_SET((size_t)topology->cpus[i].number, &all);
    sched_setaffinity(0, sizeof all, &all);
    void *const library = dlopen(name, flags);
    sched_setaffinity(0, sizeof own, &own);
    return library;
}

bool foreign_bind(void *library, void *slot, const char *name)
{
    const void *const address = dlsym(library, name);
    memcpy(slot, &address, sizeof address);
    return address;
}

struct pinning {
    const struct topology *topology;
    int (*thread_number)(void);
};

static void pin_thread(void *argument)
{
    const struct pinning *const pinning = argument;
    if (pinning->thread_number() > 0)
        topology_pin(pinning->topology, (size_t)pinning->thread_number());
}

/* Every OpenMP runtime has GOMP_parallel. */
bool foreign_pin_openmp(void *library, const struct topology *topology, size_t count)
{
    struct pinning pinning = {topology, NULL};
    void (*set_count)(int), (*parallel)(void (*)(void *), void *, unsigned, unsigned);
    if (!foreign_bind(library, &set_count, "omp_set_num_threads") ||
        !foreign_bind(library, &parallel, "GOMP_parallel") ||
        !foreign_bind(library, &pinning.thread_number, "omp_get_thread_num"))
        return false;
    set_count((int)count);
    parallel(pin_thread, &pinning, (unsigned)count, 0);
    return true;
}
