/* Gives the terminal back when the program crashes, without calling curses from a handler. */
#ifndef TUI_RESCUE_H
#define TUI_RESCUE_H

#include <termios.h>

/* After a fault, `sequence` is written, `modes` are set, and the fault takes its course. */
void rescue_arm(const struct termios *modes, const char *sequence);
void rescue_disarm(void);

#endif
