/* Text wrapped to the width of a canvas. */
#ifndef TUI_WIDGETS_PARAGRAPH_H
#define TUI_WIDGETS_PARAGRAPH_H

#include "tui/canvas.h"

struct styled {
    unsigned style;
    const char *text;
};

/* Wraps the text from row y on, with an ellipsis if rows run out. Returns the row after it. */
int paragraph_draw(const struct canvas *canvas, int y, unsigned style, const char *text);

/* The same from column `indent` on, with a label at the left of its first row. */
int paragraph_labelled(const struct canvas *canvas, int y, int indent, struct styled label,
                       struct styled text);

int paragraph_height(const char *text, int width);

/* Faint text in the middle of a panel that has nothing else to show. */
void paragraph_placeholder(const struct canvas *canvas, const char *text);

#endif
