#include "tui/crash_guard.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/sizes.h"
#include "base/text.h"

enum { PAUSE_MS = 100, MOST_READS = 100000 };

static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS};

/* Global, since a signal handler takes no context. */
static struct {
    pid_t owner;
    struct termios modes;
    char sequence[256];
    size_t length;
    struct sigaction previous[COUNT_OF(faults)];
    stack_t previous_stack;
    char stack[64 * KIB]; /* so that the handler can run after a stack overflow */
} guard;

static void restore_actions(void)
{
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigaction(faults[i], &guard.previous[i], NULL);
}

/* In the background it reads nothing, since the input is then the shell's. */
void crash_guard_drop_input(int wait_ms)
{
    struct pollfd keys = {.fd = STDIN_FILENO, .events = POLLIN};
    char bytes[4 * KIB];
    const pid_t foreground = tcgetpgrp(STDIN_FILENO);
    for (int reads = 0; (foreground < 0 || foreground == getpgrp()) && reads < MOST_READS; reads++)
        if (poll(&keys, 1, reads > 0 && wait_ms < PAUSE_MS ? PAUSE_MS : wait_ms) <= 0 ||
            read(STDIN_FILENO, bytes, sizeof bytes) <= 0)
            return;
}

static void on_fault(int number)
{
    if (getpid() == guard.owner && write(STDOUT_FILENO, guard.sequence, guard.length) >= 0) {
        crash_guard_drop_input(PAUSE_MS);
        tcsetattr(STDIN_FILENO, TCSANOW, &guard.modes);
    }
    restore_actions();
    raise(number);
}

void crash_guard_arm(const struct termios *modes, const char *sequence)
{
    guard.owner = getpid();
    guard.modes = *modes;
    text_copy(guard.sequence, sizeof guard.sequence, sequence);
    guard.length = strlen(guard.sequence);
    sigaltstack(&(stack_t){.ss_sp = guard.stack, .ss_size = sizeof guard.stack},
                &guard.previous_stack);
    const struct sigaction action = {.sa_handler = on_fault, .sa_flags = SA_ONSTACK};
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigaction(faults[i], &action, &guard.previous[i]);
}

void crash_guard_disarm(void)
{
    restore_actions();
    sigaltstack(&guard.previous_stack, NULL);
}
