#include "base/signals.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

bool signals_is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

bool signals_open(const int *signals, size_t count, int *descriptor, struct error *error)
{
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < count; i++)
        if (signals[i] != SIGHUP || !signals_is_ignored(SIGHUP))
            sigaddset(&set, signals[i]);
    *descriptor = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    if (*descriptor < 0)
        return FAIL(error, "cannot watch for signals (%s): raise `ulimit -n`", strerror(errno));
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    return true;
}

int signals_take(int descriptor)
{
    struct signalfd_siginfo info;
    return read(descriptor, &info, sizeof info) == sizeof info ? (int)info.ssi_signo : 0;
}

void signals_deliver(int number)
{
    struct sigaction previous_action;
    sigset_t set, previous_mask;
    sigemptyset(&set);
    sigaddset(&set, number);
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &previous_action);
    raise(number);
    pthread_sigmask(SIG_UNBLOCK, &set, &previous_mask);
    pthread_sigmask(SIG_SETMASK, &previous_mask, NULL);
    sigaction(number, &previous_action, NULL);
}
