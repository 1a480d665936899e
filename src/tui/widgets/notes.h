/* Sentences in a box, each after a label, which may be empty. */
#ifndef TUI_WIDGETS_NOTES_H
#define TUI_WIDGETS_NOTES_H

#include "report/budget.h"
#include "report/wording.h"
#include "tui/canvas.h"

enum { MAX_NOTES = 48, NOTES_INDENT = 11 };

struct notes {
    const char *title, *remark; /* on the box's top edge */
    int indent;                 /* of the notes that have a label */
    bool is_terse;              /* a note wraps only into rows that no later one needs */
    size_t count;
    struct note {
        const char *label;
        unsigned style;
        char text[sizeof(struct remark)];
    } items[MAX_NOTES];
};

/* Empty text adds nothing. */
void notes_add(struct notes *notes, const char *label, unsigned style, const char *text);
void notes_add_check(struct notes *notes, const char *subject, const struct check *check);

/* The rows that they take in a box of this width. */
int notes_height(const struct notes *notes, int box_width);

/*
 * Cuts a box for so many rows off the top, as far as that leaves `least_below` rows. It has
 * a few rows at least, so that the panels below hold still while a sentence grows.
 */
struct rect notes_take_top(struct rect *room, int rows, int least_below);

/* Writes them from the note `first` on, without a box. False if that shows only some. */
bool notes_write(struct canvas inside, const struct notes *notes, size_t first);

/* `scroll` is the first note to show in a zoomed panel, and NULL in any other. */
void notes_draw(struct canvas canvas, const struct notes *notes, const size_t *scroll);

#endif
