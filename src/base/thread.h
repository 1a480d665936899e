#ifndef BASE_THREAD_H
#define BASE_THREAD_H

#include <pthread.h>

#include "base/error.h"

/* Starts a thread that leaves every signal but its own faults to the main thread. */
bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                  struct error *error);

#endif
