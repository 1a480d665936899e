/* Separates pasted text from key presses, and collects it. */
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
 * Takes the first of `count` inputs that arrived together, and returns true, if it is part of a
 * paste. Without bracketed paste, the other inputs decide that.
 */
bool paste_take(struct paste *paste, struct ui *ui, const struct input *inputs, size_t count);

/* An open paste ends after this long without input. */
int paste_timeout_ms(const struct paste *paste);

/* Gives the text to the prompt, or says that it was ignored. */
void paste_end(struct paste *paste, struct ui *ui);

/* True if the key opens a prompt in this view, so that text may follow it. */
bool paste_may_follow(const struct view *view, int key);

#endif
