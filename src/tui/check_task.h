/* The screen's check of an adapter, which runs on a thread of its own. Only closing it waits. */
#ifndef TUI_CHECK_TASK_H
#define TUI_CHECK_TASK_H

#include <sched.h>

#include "features/check/adapter_check.h"

enum task_state { TASK_WANTED, TASK_RUNNING, TASK_DONE, TASK_FAILED };

/* Zero it first. */
struct check_task {
    enum task_state state;
    enum check_stage stage;
    double fraction;             /* of the stage */
    struct adapter_check result; /* zeroed unless it is done */
    struct error error;          /* why it failed */
    struct check_thread *thread; /* or NULL; a cancelled one stays until it has ended */
};

/* Drops the result, or cancels the run. The task is then wanted again. */
void check_task_reset(struct check_task *task);

/* It must have no thread. It copies the request, and runs on these CPUs. */
void check_task_start(struct check_task *task, const struct check_request *request,
                      const cpu_set_t *cpus);

/* Takes the thread's progress, or its result if it has ended. False if there was no thread. */
bool check_task_read(struct check_task *task);

void check_task_close(struct check_task *task);

#endif
