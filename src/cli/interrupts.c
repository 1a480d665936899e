#include "cli/interrupts.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "base/signals.h"
#include "base/sizes.h"

enum { STALL_TIMEOUT_S = 1 };

static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};

/* Global, since a signal handler takes no context. */
static volatile sig_atomic_t first_signal;
static int outputs[2 + EXPORT_FORMAT_COUNT];
static size_t output_count;

/* A blocked write restarts after the handler, and then goes to /dev/null. */
static void discard_output(int descriptor)
{
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nowhere < 0)
        return;
    dup2(nowhere, descriptor);
    close(nowhere);
}

static void on_alarm(int number)
{
    (void)number;
    const int interrupted_errno = errno;
    for (size_t i = 0; i < output_count; i++)
        if (poll(&(struct pollfd){outputs[i], POLLOUT, 0}, 1, 0) == 0)
            discard_output(outputs[i]);
    alarm(STALL_TIMEOUT_S);
    errno = interrupted_errno;
}

static void on_signal(int number)
{
    if (first_signal)
        return;
    const int interrupted_errno = errno;
    first_signal = number;
    alarm(STALL_TIMEOUT_S);
    /* A reader that closes early, as `head` does, is no error to report. */
    if (number == SIGPIPE)
        discard_output(STDERR_FILENO);
    errno = interrupted_errno;
}

/* Respect nohup, and a caller that ignores SIGPIPE to get write errors instead. */
static bool stays_ignored(int number)
{
    return (number == SIGHUP || number == SIGPIPE) && signals_is_ignored(number);
}

static void handle(int number, void (*handler)(int))
{
    if (!stays_ignored(number))
        sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
}

void interrupts_defer(struct exporter *const *exporters)
{
    output_count = 0;
    outputs[output_count++] = STDOUT_FILENO;
    outputs[output_count++] = STDERR_FILENO;
    for (enum export_format format = 0; format < EXPORT_FORMAT_COUNT; format++)
        if (exporters[format])
            outputs[output_count++] = exporters[format]->descriptor;
    handle(SIGALRM, on_alarm);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        handle(numbers[i], on_signal);
}

int interrupts_signal(void)
{
    return first_signal;
}

void interrupts_deliver(void)
{
    for (size_t i = 0; i < COUNT_OF(numbers) && output_count > 0; i++)
        handle(numbers[i], SIG_DFL);
    if (first_signal)
        signals_deliver(first_signal);
}
