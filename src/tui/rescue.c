#include "tui/rescue.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/sizes.h"
#include "base/text.h"

static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS};

/* Global, since a signal handler takes no context. */
static struct {
    pid_t owner;
    struct termios modes;
    char sequence[256];
    size_t length;
    struct sigaction previous[COUNT_OF(faults)];
    stack_t previous_stack;
    char stack[64 * KIB]; /* for when the fault is an overflow of the usual one */
} rescue;

static void restore_actions(void)
{
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigaction(faults[i], &rescue.previous[i], NULL);
}

static void on_fault(int number)
{
    if (getpid() == rescue.owner && write(STDOUT_FILENO, rescue.sequence, rescue.length) >= 0)
        tcsetattr(STDIN_FILENO, TCSANOW, &rescue.modes);
    restore_actions();
    raise(number);
}

void rescue_arm(const struct termios *modes, const char *sequence)
{
    rescue.owner = getpid();
    rescue.modes = *modes;
    text_copy(rescue.sequence, sizeof rescue.sequence, sequence);
    rescue.length = strlen(rescue.sequence);
    sigaltstack(&(stack_t){.ss_sp = rescue.stack, .ss_size = sizeof rescue.stack},
                &rescue.previous_stack);
    const struct sigaction action = {.sa_handler = on_fault, .sa_flags = SA_ONSTACK};
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigaction(faults[i], &action, &rescue.previous[i]);
}

void rescue_disarm(void)
{
    restore_actions();
    sigaltstack(&rescue.previous_stack, NULL);
}
