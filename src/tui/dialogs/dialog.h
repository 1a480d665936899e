/* A box over the panels that takes the keys. Esc closes it, and q quits. */
#ifndef TUI_DIALOGS_DIALOG_H
#define TUI_DIALOGS_DIALOG_H

#include "io/exporter.h"
#include "tui/canvas.h"

struct ui;

struct dialog_kind {
    /* It changes nothing, except to clamp the scroll position. */
    void (*draw)(struct canvas canvas, struct ui *ui);

    /* Gets the keys that do not move along the rows. With NULL, they close the dialog. */
    void (*press)(struct ui *ui, int key);

    size_t (*count)(const struct ui *ui); /* of rows to choose from; NULL for text that scrolls */
};

struct dialog {
    const struct dialog_kind *kind; /* NULL while none is open */
    size_t row;                     /* the chosen one, or the first of the text in sight */
    bool is_typing;                 /* every letter goes to `press`, even q, j and k */
    char search[48];
    unsigned format;    /* an enum export_format, or the one after those for Markdown */
    struct error fault; /* why the last key did not work, or empty */
};

extern const struct dialog_kind help_dialog, log_dialog, command_dialog, export_dialog,
    options_dialog;

void dialog_open(struct ui *ui, const struct dialog_kind *kind);

/* Opens the options, ready for the words to search for. */
void dialog_search_options(struct ui *ui);

void dialog_press(struct ui *ui, int key);

/* Chooses the row, or presses Enter on it if it is chosen already. */
void dialog_click(struct ui *ui, size_t row);

/* True while there is text to select and copy. */
bool dialog_frees_mouse(const struct ui *ui);

/* Draws a box in the middle, with the keys on its bottom edge. Returns the inside. */
struct canvas dialog_box(struct canvas canvas, int width, int rows, const char *title,
                         const char *keys);

/* The columns inside such a box. */
int dialog_inner_width(struct canvas canvas, int width);

/* For `rows` of text in `room` rows: the first visible row, and the keys to name on the box. */
int dialog_clamp_scroll(struct dialog *dialog, int rows, int room);
const char *dialog_reading_keys(int rows, int room);

/* Makes a row clickable, and marks it if it is chosen. Returns the style for its name. */
unsigned dialog_row(struct canvas inside, int y, size_t row, const struct dialog *dialog);

/* The column at which a row's text starts. */
enum { DIALOG_INDENT = 2 };

#endif
