/* Text on a plot, where it hides nothing. */
#ifndef TUI_VIEWS_MACHINE_LABELS_H
#define TUI_VIEWS_MACHINE_LABELS_H

#include "tui/canvas.h"

struct spot {
    int x, y;
};

/* True if so many cells from the spot on are blank, and one more on either side. */
bool labels_fit(const struct canvas *area, struct spot spot, int width);

/* Writes the text from the spot on, if it fits. */
bool labels_try(const struct canvas *area, struct spot spot, unsigned style, const char *text);

/* Next to the spot, if it fits anywhere there. */
bool labels_place(const struct canvas *area, struct spot spot, unsigned style, const char *text);

#endif
