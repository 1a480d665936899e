/* The terminal, through curses: its modes, its input and the frames sent to it. */
#ifndef TUI_TERMINAL_H
#define TUI_TERMINAL_H

#include "tui/canvas.h"
#include "tui/input.h"
#include "tui/theme/theme.h"

/* Standard input and output, in full-screen mode. The caller handles every signal but faults. */
struct terminal;

/* Fails where there is no terminal, or one that cannot place the cursor. It changes no mode. */
bool terminal_check(struct error *error);

struct terminal *terminal_open(const struct theme *theme, struct error *error);
void terminal_close(struct terminal *terminal);

/* The grid to draw the next frame into. It is valid until terminal_reset(). */
struct canvas terminal_canvas(const struct terminal *terminal);

/* Sends the cells that changed. */
void terminal_show(struct terminal *terminal);

/* Takes the window's size anew, and makes the next frame paint every cell. */
bool terminal_reset(struct terminal *terminal, struct error *error);

/* Restores every mode, until the next frame. */
void terminal_suspend(struct terminal *terminal);

/* Before the shell gets the terminal: drops input until none has come for `wait_ms`. */
void terminal_drop_input(struct terminal *terminal, int wait_ms);

/* Call it after terminal_reset(), so that every cell is painted anew. */
void terminal_use_theme(struct terminal *terminal, const struct theme *theme);

/* While it is off, the terminal selects text by itself. */
void terminal_use_mouse(struct terminal *terminal, bool is_on);

/* The inputs that are waiting. Returns their count. */
size_t terminal_read(struct input *inputs, size_t room);

/* If the key is Ctrl-C, Ctrl-Z or Ctrl-\, sends its signal as the terminal would, and is true. */
bool terminal_signal(const struct terminal *terminal, int key);

#endif
