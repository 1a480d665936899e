#include "machine/suspension.h"

#include <signal.h>

static sigset_t only_sigcont(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCONT);
    return set;
}

void suspensions_init(struct suspensions *suspensions)
{
    const sigset_t set = only_sigcont();
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    *suspensions = (struct suspensions){.lock = PTHREAD_MUTEX_INITIALIZER};
}

uint64_t suspensions_count(struct suspensions *suspensions)
{
    const sigset_t set = only_sigcont();
    pthread_mutex_lock(&suspensions->lock);
    if (sigtimedwait(&set, NULL, &(struct timespec){0}) == SIGCONT)
        suspensions->count++;
    const uint64_t count = suspensions->count;
    pthread_mutex_unlock(&suspensions->lock);
    return count;
}
