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

#include "base/sizes.h"

enum { CANCEL_POLL_MS = 10 };

static void send_snapshot(void *context, struct snapshot *snapshot)
{
    const int pipe = *(const int *)context;
    const size_t bytes = snapshot_bytes(snapshot);
    for (size_t sent = 0; sent < bytes;) {
        const ssize_t written = write(pipe, (const char *)snapshot + sent, bytes - sent);
        if (written < 0 && errno != EINTR)
            _exit(EXIT_FAILURE);
        sent += written < 0 ? 0 : (size_t)written;
    }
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

static _Noreturn void run_child(const struct case_spec *spec, struct sampler_link link, int pipe,
                                pid_t parent, struct snapshot *snapshot)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    reset_signals();
    struct suspensions suspensions;
    suspensions_init(&suspensions);
    link.suspensions = &suspensions;
    link.publish = send_snapshot;
    link.context = &pipe;
    sampler_run(spec, &link, snapshot);
    send_snapshot(&pipe, snapshot);
    _exit(EXIT_SUCCESS);
}

/* Another worker's child may hold the pipe open, so its end is not enough to go by. */
static bool has_ended(pid_t child)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

/* False once the child is gone or the case is cancelled. */
static bool receive(int pipe, pid_t child, const struct control *control, void *buffer,
                    size_t bytes)
{
    for (size_t received = 0; received < bytes;) {
        const bool ended = has_ended(child);
        const int ready = poll(&(struct pollfd){pipe, POLLIN, 0}, 1, CANCEL_POLL_MS);
        if (atomic_load(&control->cancelled) || (ready == 0 && ended))
            return false;
        if (ready <= 0)
            continue;
        const ssize_t count = read(pipe, (char *)buffer + received, bytes - received);
        if (count <= 0)
            return false;
        received += (size_t)count;
    }
    return true;
}

static void report_death(int status, const struct control *control, struct case_result *result)
{
    const int index = atomic_load(&control->variant);
    const bool blamed = index >= 0 && (size_t)index < result->variant_count;
    const char *const name = blamed ? result->variants[index].variant.name : "the set-up";
    struct error error;
    if (!WIFSIGNALED(status))
        error_format(&error, "%s ended the measuring process, with status %d", name,
                     WEXITSTATUS(status));
    else if (WTERMSIG(status) == SIGKILL)
        error_format(&error, "the measuring process was killed, perhaps for lack of memory: "
                             "choose a smaller shape or batch");
    else
        error_format(&error, "%s crashed (%s)", name, strsignal(WTERMSIG(status)));
    result_fail(result, &error);
}

static void supervise(pid_t child, int pipe, const struct sampler_link *link,
                      struct snapshot *incoming, struct snapshot *snapshot)
{
    const size_t bytes = snapshot_bytes(snapshot);
    while (snapshot->result.phase != PHASE_DONE &&
           receive(pipe, child, link->control, incoming, bytes)) {
        memcpy(snapshot, incoming, bytes);
        if (snapshot->result.phase != PHASE_DONE)
            link->publish(link->context, snapshot);
    }
    int status = 0;
    kill(child, SIGKILL);
    waitpid(child, &status, 0);
    if (atomic_load(&link->control->cancelled))
        result_interrupt(&snapshot->result);
    else if (snapshot->result.phase != PHASE_DONE)
        report_death(status, link->control, &snapshot->result);
}

void isolate_run(const struct case_spec *spec, const struct sampler_link *link,
                 void (*forked)(void *context, pid_t child), struct snapshot *snapshot)
{
    struct snapshot *const incoming = malloc(sizeof *incoming);
    int ends[2] = {-1, -1};
    const pid_t parent = getpid();
    const pid_t child = incoming && pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child == 0)
        run_child(spec, *link, ends[1], parent, snapshot);

    struct error error;
    error_format(&error, "cannot start the measuring process (%s): raise `ulimit -u` or `-n`",
                 strerror(errno));
    close(ends[1]);
    if (child > 0) {
        /* With room for a whole snapshot, the child need not sleep on its core. */
        fcntl(ends[0], F_SETPIPE_SZ, (int)MIB);
        forked(link->context, child);
        supervise(child, ends[0], link, incoming, snapshot);
    } else {
        result_fail(&snapshot->result, &error);
    }
    close(ends[0]);
    free(incoming);
}
