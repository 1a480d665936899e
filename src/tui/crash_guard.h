/* Gives the terminal back when the program crashes, without calling curses from a handler. */
#ifndef TUI_CRASH_GUARD_H
#define TUI_CRASH_GUARD_H

#include <termios.h>

/* After a fault, `sequence` is written, `modes` are set, and the fault takes its course. */
void crash_guard_arm(const struct termios *modes, const char *sequence);
void crash_guard_disarm(void);

#endif
