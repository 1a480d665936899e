/* Defers Ctrl-C, SIGTERM, SIGHUP and a closed pipe until a command has saved its results. */
#ifndef CLI_INTERRUPTS_H
#define CLI_INTERRUPTS_H

#include "io/exporter.h"

/*
 * From now on these signals are only recorded, and interrupt poll(). After one, an output that
 * stays blocked for a second is discarded, so that a stalled reader cannot keep the command alive.
 * The outputs are the standard streams and the exporters that are not NULL.
 */
void interrupts_defer(struct exporter *const *exporters);

/* The first signal that came, or 0. */
int interrupts_signal(void);

/* Dies by the signal if one has come. A later one ends the program at once. */
void interrupts_deliver(void);

#endif
