/* Ctrl-C, SIGTERM, SIGHUP and a closed pipe, put off until a command has saved what it has. */
#ifndef CLI_INTERRUPTS_H
#define CLI_INTERRUPTS_H

#include "io/exporter.h"

/*
 * From now on these signals are only noted, and cut a poll() short. An output that then takes
 * nothing for a second is given up, so that a stalled reader cannot keep the command alive. The
 * outputs are the standard streams and these exporters, by format, which may be NULL.
 */
void interrupts_defer(struct exporter *const *exporters);

/* The first that came, or 0. */
int interrupts_signal(void);

/* Dies by the signal if one has come. A later one ends the program at once. */
void interrupts_deliver(void);

#endif
