#ifndef TUI_WIDGETS_PARAGRAPH_H
#define TUI_WIDGETS_PARAGRAPH_H

#include "tui/canvas.h"

/* Wraps the text from row y on, with an ellipsis if rows run out. Returns the row after it. */
int paragraph_draw(const struct canvas *canvas, int y, unsigned style, const char *text);

int paragraph_height(const char *text, int width);

/* Faint text in the middle of a panel that has nothing else to show. */
void paragraph_placeholder(const struct canvas *canvas, const char *text);

#endif
