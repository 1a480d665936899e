/* Another program that uses the CPUs. */
#ifndef MACHINE_NEIGHBOUR_H
#define MACHINE_NEIGHBOUR_H

#include <sys/types.h>

/* Plain data. Zeroed means none. */
struct neighbour {
    pid_t pid;
    char name[32]; /* in printable ASCII, with '?' for any other byte */
    double cpus;   /* that it kept busy; NaN until it has been read twice */
};

/* Why none is named. */
#define NEIGHBOURS_UNSEEN "none can be named: they may have ended, or be outside this container"

#endif
