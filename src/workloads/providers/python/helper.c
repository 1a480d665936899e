#include "workloads/providers/python/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/embed.h"
#include "base/output.h"
#include "base/process.h"
#include "base/sizes.h"
#include "base/text.h"
#include "workloads/problem.h"

EMBED(helper_text, "src/workloads/providers/python/loraprof_helper.py");

/* How long it gets to start or to free memory, to end a turn, and to leave an interrupted call. */
enum { POLL_MS = 10, PATIENT_MS = 30000, TURN_MS = 30, INTERRUPT_MS = 300 };

static const char *program_of(const struct python_helper *helper)
{
    return *helper->launch.program.text ? helper->launch.program.text : DEFAULT_PYTHON;
}

/* Returns its status. */
static int end_process(struct python_helper *helper)
{
    int status = 0;
    if (helper->pid > 0) {
        kill(helper->pid, SIGKILL);
        killpg(helper->pid, SIGKILL);
        waitpid(helper->pid, &status, 0);
    }
    const int descriptors[] = {helper->socket, helper->far_end, helper->log};
    for (size_t i = 0; i < COUNT_OF(descriptors); i++)
        if (descriptors[i] > 0)
            close(descriptors[i]);
    helper->pid = helper->socket = helper->far_end = helper->log = 0;
    return status;
}

void python_helper_stop(struct python_helper *helper)
{
    end_process(helper);
}

void python_helper_choose(struct python_helper *helper, const struct python_launch *launch)
{
    if (strcmp(helper->launch.program.text, launch->program.text) != 0 ||
        helper->launch.threads != launch->threads || helper->launch.is_silent != launch->is_silent)
        end_process(helper);
    helper->launch = *launch;
}

bool python_helper_has_ended(const struct python_helper *helper)
{
    return helper->pid > 0 && process_has_ended(helper->pid);
}

uint64_t python_helper_progress(const struct python_helper *helper)
{
    struct stat status;
    return helper->pid > 0 && fstat(helper->log, &status) == 0 ? (uint64_t)status.st_size : 0;
}

/* Its own process group keeps Ctrl-C for loraprof, which ends the group. Returns an errno value. */
static int spawn(struct python_helper *helper, int script)
{
    const struct python_launch *const launch = &helper->launch;
    char program[PATH_MAX], from_input[] = "-", numbers[32 + 8 * MAX_THREADS];
    text_copy(program, sizeof program, program_of(helper));
    text_format(numbers, sizeof numbers, "%d,%d", helper->far_end, helper->log);
    for (size_t i = 0; i < launch->threads; i++)
        text_append(numbers, sizeof numbers, ",%d",
                    launch->topology->cpus[launch->worker + i].number);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, script, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, helper->far_end, helper->far_end);
    posix_spawn_file_actions_adddup2(&files, helper->log, helper->log);
    if (launch->is_silent)
        posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);

    posix_spawnattr_t attributes;
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGTTOU);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);

    /* It is killed in the end, so its output must not wait in a buffer. */
    char unbuffered[] = "-u";
    const int failure =
        posix_spawnp(&helper->pid, program, &files, &attributes,
                     (char *[]){program, unbuffered, from_input, numbers, NULL}, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

static bool launch(struct python_helper *helper, struct error *error)
{
    int ends[2] = {-1, -1};
    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends);
    helper->socket = ends[0];
    helper->far_end = ends[1];
    helper->log = memfd_create("tracebacks", MFD_CLOEXEC);
    const int script = memfd_create("helper", MFD_CLOEXEC);
    const bool is_ready = helper->socket >= 0 && fcntl(helper->log, F_SETFL, O_APPEND) == 0 &&
                          output_write(script, helper_text, strlen(helper_text)) &&
                          lseek(script, 0, SEEK_SET) == 0;
    const int failure = is_ready ? spawn(helper, script) : errno;
    if (script >= 0)
        close(script);
    if (failure == 0)
        return true;
    helper->pid = 0;
    return FAIL(error, "cannot run %.300s (%s): %s", program_of(helper), strerror(failure),
                is_ready ? "give --python the path of a Python" : "raise `ulimit -n`");
}

static void ask_to_reset(const struct python_helper *helper)
{
    send(helper->socket, "{}", 2, MSG_NOSIGNAL | MSG_DONTWAIT);
}

/* Passes over other replies, which were for a case that is gone. `cancelled` may be NULL. */
static bool await_reply(const struct python_helper *helper, const char *key, int limit_ms,
                        const atomic_bool *cancelled)
{
    for (int waited_ms = 0; waited_ms < limit_ms;) {
        if (python_helper_has_ended(helper) || (cancelled && atomic_load(cancelled)))
            return false;
        char start[16] = "";
        if (poll(&(struct pollfd){helper->socket, POLLIN, 0}, 1, POLL_MS) <= 0)
            waited_ms += POLL_MS;
        else if (recv(helper->socket, start, sizeof start - 1, 0) > 0 && strstr(start, key))
            return true;
    }
    return false;
}

void python_helper_start(struct python_helper *helper, const atomic_bool *cancelled)
{
    helper->error.message[0] = '\0';
    if (helper->pid > 0 && !python_helper_has_ended(helper))
        return;
    end_process(helper);
    if (launch(helper, &helper->error)) {
        ask_to_reset(helper);
        if (await_reply(helper, "is_reset", PATIENT_MS, cancelled))
            return;
        error_format(&helper->error,
                     "%.300s did not start loraprof's helper: give --python a Python of version "
                     "3.10 or later",
                     program_of(helper));
    }
    end_process(helper);
}

/* A traceback lists the innermost frame first, as `File "mine.py", line 7 in forward`. */
static void find_place(const struct python_helper *helper, const char *path, struct python_end *end)
{
    char log[16 * KIB], frame[PATH_MAX + 16];
    const size_t size = (size_t)python_helper_progress(helper);
    const size_t count = size_min(size, sizeof log - 1);
    if (!path || pread(helper->log, log, count, (off_t)(size - count)) != (ssize_t)count)
        return;
    log[count] = '\0';
    text_format(frame, sizeof frame, "File \"%s\", line ", path);
    const char *const found = strstr(log, frame);
    if (found)
        text_format(end->place, sizeof end->place, " at %.100s, line %ld", basename(path),
                    strtol(found + strlen(frame), NULL, 10));
}

struct python_end python_helper_reset(struct python_helper *helper, const char *path)
{
    struct python_end end = {0, ""};
    if (helper->pid == 0)
        return end;
    ask_to_reset(helper);
    bool is_idle = await_reply(helper, "is_idle", TURN_MS, NULL);
    if (!is_idle) {
        kill(helper->pid, SIGUSR1);
        is_idle = await_reply(helper, "is_idle", INTERRUPT_MS, NULL);
    }
    find_place(helper, path, &end);
    if (!is_idle || !await_reply(helper, "is_reset", PATIENT_MS, NULL) ||
        ftruncate(helper->log, 0) != 0)
        end.status = end_process(helper);
    return end;
}
