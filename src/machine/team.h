/* The thread pool that runs one multi-threaded kernel. */
#ifndef MACHINE_TEAM_H
#define MACHINE_TEAM_H

#include "machine/topology.h"

/*
 * Pinned threads that run each job together with the calling thread. They spin between jobs, so
 * back-to-back jobs need no lock and no system call. After TEAM_IDLE_NS without a job they sleep,
 * which frees their cores for OpenBLAS's threads.
 */
struct team;

#define TEAM_IDLE_NS 300000

typedef void team_job(const void *argument, size_t index);

/* The caller is member 0 and is not moved. Member i is pinned to the topology's CPU i. */
struct team *team_open(const struct topology *topology, size_t count, struct error *error);

/* Its members are not pinned and never spin, so it keeps its pace beside other programs. */
struct team *team_open_untimed(size_t count, struct error *error);

void team_close(struct team *team);

/* Returns when every member has done the job. With a NULL team, the caller does it alone. */
void team_run(struct team *team, team_job *job, const void *argument);

/* Within a job, waits until every member has called it. */
void team_barrier(struct team *team);

#endif
