/* Tells pasted text from keys, and gathers it. */
#ifndef TUI_PASTE_H
#define TUI_PASTE_H

#include "tui/input.h"
#include "tui/ui.h"

/* Zeroed means that none is under way. */
struct paste {
    bool is_open, is_bracketed;
    size_t length; /* it stops at the size of `text`, which is then too long for a prompt */
    char text[PROMPT_SIZE];
};

/*
 * Takes the first of `count` inputs that came together, unless it is a key. Where the terminal
 * does not mark a paste, the others tell: they are text if they make no sense as keys.
 */
bool paste_take(struct paste *paste, struct ui *ui, const struct input *inputs, size_t count);

/* The silence that ends an open paste. */
int paste_patience_ms(const struct paste *paste);

/* Gives the text to the prompt, or says that it was ignored. */
void paste_end(struct paste *paste, struct ui *ui);

/* Whether the view has a key that opens a prompt, so that what follows it is rightly text. */
bool paste_may_follow(const struct view *view, int key);

#endif
