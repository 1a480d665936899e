/* A one-line text input, drawn over everything else. */
#ifndef TUI_DIALOGS_PROMPT_H
#define TUI_DIALOGS_PROMPT_H

#include "tui/fields.h"

enum { PROMPT_SIZE = 1000 };

struct prompt {
    /* Gets the trimmed line. If it fails, the prompt stays open and shows the error. */
    bool (*accept)(struct pane *pane, const char *text, struct error *error); /* NULL if closed */
    char title[64], hint[512];
    char typed[PROMPT_SIZE];
    bool is_path;           /* Tab completes file names, and "~/" is the home folder */
    struct choices choices; /* or else Tab completes these */

    struct field field; /* for prompt_for_field() */
    char matches[256];  /* what the last Tab left to choose from */
    struct error fault;
};

/* Returns the prompt, so that the caller can set its hint and other members. */
struct prompt *prompt_open(struct ui *ui, const char *title,
                           bool (*accept)(struct pane *pane, const char *text,
                                          struct error *error));

/* With `edits`, it starts from the present value. */
void prompt_for_field(struct pane *pane, const struct field *field, bool edits);

/* Takes a byte as typed, Backspace or Ctrl-U. */
void prompt_edit_line(char *text, size_t size, int key);

void prompt_press(struct ui *ui, int key);
void prompt_paste(struct prompt *prompt, const char *text, size_t length); /* all, or nothing */
void prompt_click(struct ui *ui, size_t choice);
void prompt_draw(struct canvas canvas, const struct prompt *prompt);

#endif
