#include "engine/isolate.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/output.h"
#include "base/process.h"
#include "base/sizes.h"
#include "base/units.h"
#include "workloads/providers/python/helper.h"

/* Each wake costs the screen CPU time, and a cancel waits for the next. */
enum { CANCEL_POLL_MS = 40 };

struct child {
    pid_t pid;
    int pipe;
    const struct case_spec *spec;
    const struct control *control;
    struct python_helper *python; /* or NULL */
    bool has_lost_python;         /* it ended within the row that is at work */

    /* The watchdog counts its own polls, so that time stopped by Ctrl-Z does not count. */
    uint64_t entries;
    int64_t silent_ns;
    bool has_hung;
};

static void send_snapshot(void *context, struct snapshot *snapshot)
{
    if (!output_write(*(const int *)context, snapshot, snapshot_bytes(snapshot)))
        _exit(EXIT_FAILURE);
}

/* The parent's handlers would restore its terminal. Ctrl-Z stops both; Ctrl-C is the parent's. */
static void reset_signals(void)
{
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTSTP);
    for (int number = 1; number < SIGRTMIN; number++)
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    pthread_sigmask(SIG_UNBLOCK, &stops, NULL);
}

/* What a plugin prints must land neither on the screen nor among exported rows. */
static void divert_output(bool is_silent)
{
    const int nowhere = is_silent ? open("/dev/null", O_RDWR) : -1;
    if (nowhere >= 0) {
        dup2(nowhere, STDIN_FILENO);
        dup2(nowhere, STDERR_FILENO);
    }
    dup2(STDERR_FILENO, STDOUT_FILENO);
}

static _Noreturn void run_child(const struct case_spec *spec, struct sampler_link link, int pipe,
                                pid_t parent, struct snapshot *snapshot)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    prctl(PR_SET_NAME, "loraprof"); /* it has its thread's name, which would puzzle in `ps` */
    reset_signals();
    crash_site_watch(&link.control->crash_site);
    divert_output(spec->isolated);
    struct suspensions suspensions;
    suspensions_init(&suspensions);
    link.suspensions = &suspensions;
    link.publish = send_snapshot;
    link.context = &pipe;
    sampler_run(spec, &link, snapshot);
    send_snapshot(&pipe, snapshot);
    _exit(EXIT_SUCCESS);
}

/* The variant whose external code the child is in, or -1. */
static int external_row_at_work(const struct child *child)
{
    const int index = atomic_load(&child->control->variant);
    return index >= 0 && (size_t)index < child->spec->variant_count &&
                   child->spec->variants[index].implementation->provider->is_external
               ? index
               : -1;
}

static const struct variant *python_row_at_work(const struct child *child)
{
    const int row = external_row_at_work(child);
    return row >= 0 && variant_runs_in_python(&child->spec->variants[row])
               ? &child->spec->variants[row]
               : NULL;
}

static bool has_lost_python(struct child *child)
{
    child->has_lost_python = python_row_at_work(child) && python_helper_has_ended(child->python);
    return child->has_lost_python;
}

static bool has_hung(struct child *child)
{
    const uint64_t entries = atomic_load(&child->control->entries) +
                             (child->python ? python_helper_progress(child->python) : 0);
    const int row = external_row_at_work(child);
    const bool is_stuck =
        entries == child->entries && row >= 0 && child->spec->variants[row].plugin.path;
    child->entries = entries;
    child->silent_ns = is_stuck ? child->silent_ns + CANCEL_POLL_MS * NS_PER_MS : 0;
    child->has_hung =
        child->spec->rules.plugin_ns > 0 && child->silent_ns > child->spec->rules.plugin_ns;
    return child->has_hung;
}

/* False once the child is gone or has hung, or the case is cancelled. */
static bool receive(struct child *child, void *buffer, size_t bytes)
{
    for (size_t received = 0; received < bytes;) {
        /* Another worker's child may hold the pipe open, so its end is not enough to go by. */
        const bool ended = process_has_ended(child->pid);
        const int ready = poll(&(struct pollfd){child->pipe, POLLIN, 0}, 1, CANCEL_POLL_MS);
        if (atomic_load(&child->control->cancelled) ||
            (ready == 0 && (ended || has_lost_python(child) || has_hung(child))))
            return false;
        if (ready <= 0)
            continue;
        const ssize_t count = read(child->pipe, (char *)buffer + received, bytes - received);
        if (count <= 0)
            return false;
        received += (size_t)count;
    }
    return true;
}

static struct error describe_python_death(const struct python_end *end)
{
    struct error error;
    if (!WIFSIGNALED(end->status))
        error_format(&error, "it ended Python, with status %d", WEXITSTATUS(end->status));
    else if (WTERMSIG(end->status) == SIGKILL)
        error_format(&error, "Python was killed, perhaps for lack of memory: choose a smaller "
                             "shape or batch");
    else
        error_format(&error, "it crashed Python (%s)%s%s", strsignal(WTERMSIG(end->status)),
                     end->place,
                     WTERMSIG(end->status) == SIGSEGV && *end->place
                         ? ": look for a write to an input, or an access out of bounds"
                         : "");
    return error;
}

static struct error describe_death(const struct child *child, int status, const char *python_place)
{
    const struct case_spec *const spec = child->spec;
    const int index = atomic_load(&child->control->variant);
    const bool is_external = external_row_at_work(child) >= 0;
    const char *name = index >= 0 && (size_t)index < spec->variant_count
                           ? spec->variants[index].name
                           : "the set-up";
    name = is_external ? "it" : name;
    struct error error;
    if (child->has_hung)
        error_format(
            &error,
            "it did not return within %s%s: look for an endless loop, or raise --plugin-timeout",
            units_duration((double)spec->rules.plugin_ns).text, python_place);
    else if (!WIFSIGNALED(status))
        error_format(&error, "%s ended the measuring process, with status %d", name,
                     WEXITSTATUS(status));
    else if (WTERMSIG(status) == SIGKILL)
        error_format(&error, "the measuring process was killed, perhaps for lack of memory: "
                             "choose a smaller shape or batch");
    else
        error_format(&error, "%s crashed (%s)%s%s%s", name, strsignal(WTERMSIG(status)),
                     is_external && spec->variants[index].plugin.path
                         ? child->control->crash_site.plugin_function
                         : "",
                     child->control->crash_site.text,
                     !is_external && case_has_external_code(spec)
                         ? "; a plugin or library may have written over its memory"
                         : "");
    return error;
}

/* Returns why the child ended, which matters only if its case is not done. */
static struct error supervise(struct child *child, const struct sampler_link *link,
                              struct snapshot *incoming, struct snapshot *snapshot)
{
    const size_t bytes = snapshot_bytes(snapshot);
    while (snapshot->result.phase != PHASE_DONE && receive(child, incoming, bytes)) {
        memcpy(snapshot, incoming, bytes);
        if (snapshot->result.phase != PHASE_DONE)
            link->publish(link->context, snapshot);
    }
    int status = 0;
    kill(child->pid, SIGKILL);
    waitpid(child->pid, &status, 0);
    const struct variant *const row = python_row_at_work(child);
    const struct python_end end =
        child->python ? python_helper_reset(child->python, row ? row->plugin.path : NULL)
                      : (struct python_end){0, ""};
    return child->has_lost_python ? describe_python_death(&end)
                                  : describe_death(child, status, end.place);
}

/* Returns the external row that it died in, with the cause; or -1, with the case at its end. */
static int try_case(const struct case_spec *spec, const struct sampler_link *link,
                    child_listener *forked, struct snapshot *snapshot, struct error *error)
{
    struct snapshot *const incoming = malloc(sizeof *incoming);
    int ends[2] = {-1, -1}, failed_row = -1;
    const pid_t parent = getpid();
    control_enter(link->control, -1);
    link->control->crash_site = (struct crash_site){"", ""};
    if (link->platform->python)
        python_helper_start(link->platform->python, &link->control->cancelled);
    struct child child = {incoming && pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1, .spec = spec,
                          .control = link->control, .python = link->platform->python};
    if (child.pid == 0)
        run_child(spec, *link, ends[1], parent, snapshot);

    error_format(error, "cannot start the measuring process (%s): raise `ulimit -u` or `-n`",
                 strerror(errno));
    close(ends[1]);
    if (child.pid > 0) {
        /* With room for a whole snapshot, the child need not sleep on its core. */
        child.pipe = ends[0];
        fcntl(child.pipe, F_SETPIPE_SZ, (int)MIB);
        forked(link->context, child.pid);
        *error = supervise(&child, link, incoming, snapshot);
        failed_row = external_row_at_work(&child);
    }
    close(ends[0]);
    free(incoming);
    if (atomic_load(&link->control->cancelled))
        result_finish(&snapshot->result);
    else if (snapshot->result.phase != PHASE_DONE && failed_row < 0)
        result_fail(&snapshot->result, error);
    return snapshot->result.phase == PHASE_DONE ? -1 : failed_row;
}

void isolate_run(const struct case_spec *spec, const struct sampler_link *link,
                 child_listener *forked, struct snapshot *snapshot)
{
    struct case_result start = snapshot->result;
    struct error error;
    cpu_set_t own_cpus;
    sched_getaffinity(0, sizeof own_cpus, &own_cpus);
    for (int failed_row; (failed_row = try_case(spec, link, forked, snapshot, &error)) >= 0;) {
        start.variants[failed_row].failed = true;
        start.variants[failed_row].error = error;
        snapshot_init(snapshot, spec);
        snapshot->result = start;
        sched_setaffinity(0, sizeof own_cpus, &own_cpus);
    }
}
