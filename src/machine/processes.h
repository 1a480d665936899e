/* Finds the other programs that use the CPUs, from /proc, within a budget of files read. */
#ifndef MACHINE_PROCESSES_H
#define MACHINE_PROCESSES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "machine/neighbour.h"

enum { MAX_SUSPECTS = 16 };

/* A process or a thread, as its `stat` file had it. */
struct process {
    struct neighbour who;
    pid_t parent;
    bool is_runnable, has_threads;
    int cpu; /* on which it ran last */
    double used_ns, children_used_ns;
    int64_t read_ns;
};

/* Set `sysroot` in a zeroed one. */
struct processes {
    const char *sysroot;
    size_t suspect_count;
    struct process suspects[MAX_SUSPECTS]; /* the busiest first */

    /* The last scan. */
    size_t seen_count;
    struct process_time {
        pid_t pid;
        double used_ns;
    } * seen;
    int64_t scanned_ns;
    double owed_files; /* read beyond the budget, as of that scan */
};

/* The CPU time of this process and its children so far. NaN if children cannot be listed. */
double processes_own_ns(const char *sysroot);

/* Reads every process, if the budget allows, and keeps the busiest as suspects. */
bool processes_scan(struct processes *processes, int64_t now_ns);

/* Reads only the suspects again. Returns the CPUs that they keep busy. */
double processes_follow(struct processes *processes, int64_t now_ns);

/* The busiest suspect that ran on this CPU; a pid of 0 for none. Reading threads costs more. */
struct neighbour processes_on_cpu(const struct processes *processes, int cpu, bool reads_threads);

void processes_free(struct processes *processes);

#endif
