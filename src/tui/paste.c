#include "tui/paste.h"

#include <ctype.h>

#include "tui/actions.h"

enum { LEAST_LETTERS = 3, LEAST_UNLIKE_IN_A_WORD = 4, BRACKETED_MS = 2000, UNBRACKETED_MS = 150 };

static bool is_letter(int key)
{
    return key >= ' ' && key <= 0xff && key != INPUT_BACKSPACE;
}

static bool has_key(const struct action *action, int key)
{
    for (; action && action->run; action++)
        if (action_has_key(action, key))
            return true;
    return false;
}

static bool is_key_of(const struct view *view, int key)
{
    for (const struct view *const *inner = view->inner; *inner; inner++)
        if (has_key((*inner)->actions, key))
            return true;
    return key == 'j' || key == 'k' || has_key(frame_actions, key) || has_key(view->actions, key);
}

bool paste_may_follow(const struct view *view, int key)
{
    return key == '/' || key == '=' || key == INPUT_ENTER ||
           (view->options & (FOR_MODEL | FOR_CHECK) && (key == 'p' || key == 'a')) ||
           (view->options == FOR_CHECK && (key == 'm' || key == 'i'));
}

/* Counts the key, or with INPUT_NONE all printable characters. */
static size_t count_of(const struct input *inputs, size_t count, int key)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += key ? inputs[i].key == key : is_letter(inputs[i].key);
    return found;
}

static const struct view *view_after(const struct view *view, int key)
{
    for (size_t i = 0; views[i]; i++)
        if (views[i]->key == key)
            return views[i];
    return view;
}

static bool is_searching(const struct ui *ui)
{
    return ui->dialog.kind && ui->dialog.is_typing;
}

/*
 * Guesses whether a burst of input is pasted text. Keys also arrive in bursts (held down, from a
 * script, over a slow line), so it is text only if it makes no sense as keys.
 */
static bool is_text(const struct ui *ui, const struct input *inputs, size_t count)
{
    const size_t letters = count_of(inputs, count, INPUT_NONE);
    if (letters >= PROMPT_SIZE || ui->prompt.accept || is_searching(ui))
        return letters >= PROMPT_SIZE;
    const struct view *view = ui->shown->view;
    for (size_t i = 0, word = 0, unlike = 0; i < count; i++) {
        const int key = inputs[i].key;
        const bool is_in_word = key < 0x80 && isalpha(key);
        if (paste_may_follow(view, key))
            return key == '/' ? count_of(inputs, count, '/') > 1 : is_in_word && i > word;
        if (key == 'q')
            return count_of(inputs + i, count - i, INPUT_NONE) > 1 || i - word > 1;
        word = is_in_word ? word : i + 1;
        unlike = is_in_word ? unlike + (count_of(inputs + word, i - word, key) == 0) : 0;
        if (unlike >= LEAST_UNLIKE_IN_A_WORD || (is_letter(key) && !is_key_of(view, key)))
            return letters >= LEAST_LETTERS;
        view = view_after(view, key);
    }
    return false;
}

/* Pasted text may itself hold an end marker, so only the last before the next paste counts. */
static bool is_true_end(const struct input *inputs, size_t count)
{
    for (size_t i = 1; i < count && inputs[i].key != INPUT_PASTE_START; i++)
        if (inputs[i].key == INPUT_PASTE_END)
            return false;
    return true;
}

/* Line ends and tabs become one space between words. Escapes and other controls are dropped. */
static void gather(struct paste *paste, int key)
{
    const bool is_gap = (key == INPUT_ENTER || key == INPUT_TAB) && paste->length > 0 &&
                        paste->text[paste->length - 1] != '\n';
    if ((is_gap || is_letter(key)) && paste->length < sizeof paste->text)
        paste->text[paste->length++] = (char)(is_gap ? '\n' : key);
}

bool paste_take(struct paste *paste, struct ui *ui, const struct input *inputs, size_t count)
{
    const int key = inputs->key;
    if (!paste->is_open && key != INPUT_PASTE_START && !is_text(ui, inputs, count))
        return false;
    paste->is_open = true;
    paste->is_bracketed |= key == INPUT_PASTE_START;
    gather(paste, key);
    if (key == INPUT_PASTE_END && is_true_end(inputs, count))
        paste_end(paste, ui);
    return true;
}

int paste_timeout_ms(const struct paste *paste)
{
    return paste->is_bracketed ? BRACKETED_MS : UNBRACKETED_MS;
}

void paste_end(struct paste *paste, struct ui *ui)
{
    if (paste->length > 0 && paste->length < sizeof paste->text &&
        paste->text[paste->length - 1] == '\n')
        paste->length--;
    for (size_t i = 0; i < paste->length; i++)
        if (paste->text[i] == '\n')
            paste->text[i] = ' ';
    if (ui->prompt.accept)
        prompt_paste(&ui->prompt, paste->text, paste->length);
    else if (is_searching(ui))
        for (size_t i = 0; i < size_min(paste->length, sizeof ui->dialog.search); i++)
            dialog_press(ui, (unsigned char)paste->text[i]);
    else
        ui_notify(ui, "Pasted text was ignored: open a prompt first, with = or o.");
    *paste = (struct paste){0};
}
