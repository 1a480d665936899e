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

/* Takes the signal's default action now. Returns, with the signal as it was, only after a stop. */
void signals_deliver(int number);

#endif
