/* The screen's event loop: keys, signals, results and redrawing. */
#ifndef TUI_SESSION_LOOP_H
#define TUI_SESSION_LOOP_H

#include "tui/session/session.h"
#include "tui/theme/theme.h"

/* Blocks the signals that the loop handles, and opens a descriptor to read them from. */
bool loop_open_signals(int *descriptor, struct error *error);

/*
 * Shows the session until the user quits, a signal comes or the terminal goes away, and gives the
 * terminal back. `fatal_signal` is the signal that the program is to die by, or 0.
 */
bool loop_run(struct session *session, const struct theme *theme, int signals, int *fatal_signal,
              struct error *error);

#endif
