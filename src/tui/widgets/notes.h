/* Sentences in a box, each after a label. */
#ifndef TUI_WIDGETS_NOTES_H
#define TUI_WIDGETS_NOTES_H

#include "advice/limits/budget.h"
#include "tui/canvas.h"

enum { MAX_NOTES = 48 };

/* Zero the count first. */
struct notes {
    size_t count;
    struct note {
        const char *label;
        unsigned style;
        char text[sizeof(struct error)];
    } items[MAX_NOTES];
};

/* Empty text adds nothing. */
void notes_add(struct notes *notes, const char *label, unsigned style, const char *text);
void notes_add_check(struct notes *notes, const char *subject, const struct check *check);

/* From the note `first` on. `more` goes on the bottom edge if some are out of sight. */
void notes_draw(const struct canvas *canvas, const char *title, const struct notes *notes,
                size_t first, const char *more);

#endif
