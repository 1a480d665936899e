/* Tells whether the process was stopped, as by Ctrl-Z. */
#ifndef MACHINE_SUSPENSION_H
#define MACHINE_SUSPENSION_H

#include <pthread.h>
#include <signal.h>
#include <stdint.h>

/*
 * Counts the times that the process was stopped and continued. SIGCONT stays blocked and is polled,
 * because it is pending before any thread runs again. A handler might run only after the
 * interrupted round had been recorded.
 */
struct suspensions {
    pthread_mutex_t lock;
    sigset_t sigcont;
    uint64_t count;
};

/* Blocks SIGCONT in the calling thread. Every other thread must block it too. */
void suspensions_init(struct suspensions *suspensions);
uint64_t suspensions_count(struct suspensions *suspensions);

#endif
