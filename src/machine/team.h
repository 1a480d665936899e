/* The threads inside one kernel. */
#ifndef MACHINE_TEAM_H
#define MACHINE_TEAM_H

#include "machine/topology.h"

/*
 * Pinned threads that run one job together with the thread that leads them. They spin between
 * jobs that follow each other closely, and then a job takes no lock and no system call. Left
 * idle for TEAM_IDLE_NS they sleep, so that OpenBLAS's threads can have their cores.
 */
struct team;

#define TEAM_IDLE_NS 300000

typedef void team_job(const void *argument, size_t index);

/* The caller is member 0 and stays where it is; member i is pinned to the topology's CPU i. */
struct team *team_open(const struct topology *topology, size_t count, struct error *error);
void team_close(struct team *team);

/* Returns when every member has done the job. A NULL team is the caller alone. */
void team_run(struct team *team, team_job *job, const void *argument);

#endif
