#include "machine/suspension.h"

void suspensions_init(struct suspensions *suspensions)
{
    *suspensions = (struct suspensions){.lock = PTHREAD_MUTEX_INITIALIZER};
    sigemptyset(&suspensions->sigcont);
    sigaddset(&suspensions->sigcont, SIGCONT);
    pthread_sigmask(SIG_BLOCK, &suspensions->sigcont, NULL);
}

uint64_t suspensions_count(struct suspensions *suspensions)
{
    pthread_mutex_lock(&suspensions->lock);
    if (sigtimedwait(&suspensions->sigcont, NULL, &(struct timespec){0}) == SIGCONT)
        suspensions->count++;
    const uint64_t count = suspensions->count;
    pthread_mutex_unlock(&suspensions->lock);
    return count;
}
