/* The frame and title around a panel. */
#ifndef TUI_WIDGETS_BOX_H
#define TUI_WIDGETS_BOX_H

#include "tui/canvas.h"

enum {
    BOX_MARGIN = 2, /* columns between a box's side and its content */
    BOX_EDGES = 2,  /* rows that its top and bottom take */
};

/* Clears the canvas, frames it, and returns the inside. The note shows if it fits. */
struct canvas box_draw(const struct canvas *canvas, const char *title, const char *note);

/* Writes on the bottom edge. */
void box_footnote(const struct canvas *canvas, unsigned style, const char *text);

/* The inside together with the bottom edge, for a plot whose axis lies on that edge. */
struct canvas box_inside_and_edge(const struct canvas *canvas);

/* A part of this size in the middle of the canvas, or as much as there is. */
struct canvas box_centre(const struct canvas *canvas, int width, int height);

#endif
