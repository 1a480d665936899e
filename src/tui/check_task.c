#include "tui/check_task.h"

#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/thread.h"

struct check_thread {
    pthread_t id;
    cpu_set_t cpus;
    atomic_bool is_cancelled, has_ended;
    _Atomic enum check_stage stage;
    _Atomic double fraction;

    /* The thread's own, until it has ended. */
    struct adapter_check check;
    struct error error;
    bool is_checked;
    struct check_request request;
    char texts[]; /* of the request: a cancelled thread outlives the options that it came from */
};

static void report_progress(void *context, double fraction)
{
    struct check_thread *const thread = context;
    atomic_store(&thread->stage, thread->check.stage);
    atomic_store(&thread->fraction, fraction);
}

static void *run_check(void *argument)
{
    struct check_thread *const thread = argument;
    const struct progress_hook hook = {report_progress, thread, &thread->is_cancelled};
    /* It inherits the CPUs of the screen's thread, which keeps off those that cases use. */
    sched_setaffinity(0, sizeof thread->cpus, &thread->cpus);
    thread->is_checked = adapter_check_run(&thread->request, hook, &thread->check, &thread->error);
    atomic_store(&thread->has_ended, true);
    return NULL;
}

static struct check_thread *new_thread(struct check_request request, struct error *error)
{
    const char **const texts[] = {&request.words.model, &request.words.adapter, &request.merged,
                                  &request.token_ids};
    size_t bytes = sizeof(struct check_thread);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        bytes += *texts[i] ? strlen(*texts[i]) + 1 : 0;
    struct check_thread *const thread = error_calloc(bytes, error);
    if (!thread)
        return NULL;
    for (size_t i = 0, used = 0; i < COUNT_OF(texts); i++) {
        if (!*texts[i])
            continue;
        const size_t size = strlen(*texts[i]) + 1;
        *texts[i] = memcpy(thread->texts + used, *texts[i], size);
        used += size;
    }
    thread->request = request;
    return thread;
}

void check_task_start(struct check_task *task, const struct check_request *request,
                      const cpu_set_t *cpus)
{
    struct check_thread *const thread = new_thread(*request, &task->error);
    task->state = TASK_FAILED;
    if (!thread)
        return;
    thread->cpus = *cpus;
    if (!thread_start(&thread->id, "check", run_check, thread, &task->error)) {
        free(thread);
        return;
    }
    task->state = TASK_RUNNING;
    task->thread = thread;
}

static void join_thread(struct check_task *task)
{
    struct check_thread *const thread = task->thread;
    pthread_join(thread->id, NULL);
    if (task->state == TASK_RUNNING) {
        task->state = thread->is_checked ? TASK_DONE : TASK_FAILED;
        task->error = thread->error;
    }
    if (task->state == TASK_DONE)
        task->result = thread->check;
    else
        adapter_check_free(&thread->check);
    free(thread);
    task->thread = NULL;
}

bool check_task_read(struct check_task *task)
{
    struct check_thread *const thread = task->thread;
    if (!thread)
        return false;
    if (task->state == TASK_RUNNING) {
        task->stage = atomic_load(&thread->stage);
        task->fraction = atomic_load(&thread->fraction);
    }
    if (atomic_load(&thread->has_ended))
        join_thread(task);
    return true;
}

void check_task_reset(struct check_task *task)
{
    struct check_thread *const thread = task->thread;
    if (thread)
        atomic_store(&thread->is_cancelled, true);
    adapter_check_free(&task->result);
    *task = (struct check_task){TASK_WANTED, .thread = thread};
}

void check_task_close(struct check_task *task)
{
    check_task_reset(task);
    if (task->thread)
        join_thread(task);
}
