/* Restores the terminal when the program crashes, without calling curses from a signal handler. */
#ifndef TUI_CRASH_GUARD_H
#define TUI_CRASH_GUARD_H

#include <termios.h>

/* On a crash it writes `sequence`, sets `modes`, and raises the signal again. */
void crash_guard_arm(const struct termios *modes, const char *sequence);
void crash_guard_disarm(void);

/*
 * Drops the input that comes within `wait_ms` and what follows it without a pause, so that the
 * rest of a paste does not reach the shell. A signal handler may call it.
 */
void crash_guard_drop_input(int wait_ms);

#endif
