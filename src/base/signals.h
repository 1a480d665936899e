/* Signals, received through a descriptor instead of a handler. */
#ifndef BASE_SIGNALS_H
#define BASE_SIGNALS_H

#include <stddef.h>

#include "base/error.h"

bool signals_is_ignored(int number);

/*
 * Blocks the signals in the calling thread, and gives a descriptor that poll() finds readable
 * when one is pending. SIGHUP stays ignored under nohup.
 */
bool signals_open(const int *signals, size_t count, int *descriptor, struct error *error);

/* The next pending signal, or 0. */
int signals_take(int descriptor);

/*
 * Runs the signal's default action now. It returns only if that action stops the process and the
 * process is continued. The handler and the mask are then as before.
 */
void signals_deliver(int number);

#endif
