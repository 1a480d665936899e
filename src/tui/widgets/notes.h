/* Sentences in a box, each after a label, which may be empty. */
#ifndef TUI_WIDGETS_NOTES_H
#define TUI_WIDGETS_NOTES_H

#include "report/budget.h"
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

/* `scroll` is the first note to show in a zoomed panel, and NULL in any other. */
void notes_draw(const struct canvas *canvas, const char *title, const char *note,
                const struct notes *notes, const size_t *scroll);

#endif
