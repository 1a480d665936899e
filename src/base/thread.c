#include "base/thread.h"

#include <signal.h>
#include <string.h>

#include "base/sizes.h"

bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                  struct error *error)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    sigset_t blocked, previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&blocked, faults[i]);

    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    const int failure = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (failure)
        return FAIL(error, "cannot start the %s thread (%s): raise `ulimit -u` or `ulimit -v`",
                    name, strerror(failure));
    pthread_setname_np(*thread, name);
    return true;
}
