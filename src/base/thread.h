/* Starting a named thread. */
#ifndef BASE_THREAD_H
#define BASE_THREAD_H

#include <pthread.h>

#include "base/error.h"

/* The thread blocks all signals except crashes, so that the main thread receives them. */
bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                  struct error *error);

#endif
