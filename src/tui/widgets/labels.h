/* Places labels on the blank parts of a plot. */
#ifndef TUI_WIDGETS_LABELS_H
#define TUI_WIDGETS_LABELS_H

#include "tui/canvas.h"

struct position {
    int x, y;
};

/* True if so many cells from the position on are blank, and one more on either side. */
bool labels_fit(const struct canvas *area, struct position position, int width);

/* Writes the text from the position on, if it fits. */
bool labels_try(const struct canvas *area, struct position position, unsigned style,
                const char *text);

/* Next to the position, if it fits anywhere there. */
bool labels_place(const struct canvas *area, struct position position, unsigned style,
                  const char *text);

#endif
