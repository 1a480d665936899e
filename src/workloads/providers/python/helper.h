/*
 * A worker's Python process, which outlives its cases so that libraries are imported only once.
 * The worker starts, resets and stops it. A case's own process opens rows in it: see row.h.
 */
#ifndef WORKLOADS_PROVIDERS_PYTHON_HELPER_H
#define WORKLOADS_PROVIDERS_PYTHON_HELPER_H

#include <stdatomic.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/path.h"
#include "machine/topology.h"

#define DEFAULT_PYTHON "python3"

struct python_launch {
    struct path program; /* empty for DEFAULT_PYTHON */
    const struct topology *topology;
    size_t worker, threads;
    bool is_silent; /* what it prints is discarded, and else goes to standard error */
};

/* Zeroed means that none runs. */
struct python_helper {
    struct python_launch launch;
    pid_t pid;
    int socket;
    int far_end; /* the helper's, kept open so that a case waits while the worker names a crash */
    int log;     /* tracebacks, and a byte for each import */
    struct error error; /* why it could not start, or empty */
};

/* Stops a helper that was launched in another way. */
void python_helper_choose(struct python_helper *helper, const struct python_launch *launch);

/* Unless it runs already. It waits for the interpreter. Any failure is left in helper->error. */
void python_helper_start(struct python_helper *helper, const atomic_bool *cancelled);
void python_helper_stop(struct python_helper *helper);

bool python_helper_has_ended(const struct python_helper *helper);

/* Rises while it imports. */
uint64_t python_helper_progress(const struct python_helper *helper);

struct python_end {
    int status;      /* as from waitpid(), if it had ended */
    char place[160]; /* where it crashed or was stuck, as " at mine.py, line 7"; or empty */
};

/*
 * Call it once the case's process is gone. It interrupts any call and drops the rows, or else stops
 * the helper. `path` is the file in which to name a place, or NULL.
 */
struct python_end python_helper_reset(struct python_helper *helper, const char *path);

#endif
