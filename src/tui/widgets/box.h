/* The frame and title around a panel, and wrapped text to put inside. */
#ifndef TUI_WIDGETS_BOX_H
#define TUI_WIDGETS_BOX_H

#include "tui/canvas.h"

enum {
    BOX_MARGIN = 2, /* columns between a box's side and its content */
    BOX_EDGES = 2,  /* rows that its top and bottom take */
};

/* Clears the canvas, frames it, and returns the inside. The note shows if it fits. */
struct canvas box_draw(struct canvas canvas, const char *title, const char *note);

/* A box with faint text in its middle, for a panel that has nothing else to show. */
void box_placeholder(struct canvas canvas, const char *title, const char *text);

/* The bottom edge, from the inside's column x on. */
struct canvas box_bottom_edge(struct canvas canvas, int x);

/* Writes on the bottom edge. */
void box_footnote(struct canvas canvas, unsigned style, const char *text);

/* The inside together with the bottom edge, for a plot whose axis lies on that edge. */
struct canvas box_inside_and_edge(struct canvas canvas);

/* A part of this size in the middle of the canvas, or as much as there is. */
struct canvas box_centre(struct canvas canvas, int width, int height);

/* Wraps the text from row y on, with an ellipsis if rows run out. Returns the row after it. */
int paragraph_draw(struct canvas canvas, int y, unsigned style, const char *text);

int paragraph_height(const char *text, int width);

/* Faint text in the middle of a panel that has nothing else to show. */
void paragraph_placeholder(struct canvas canvas, const char *text);

#endif
