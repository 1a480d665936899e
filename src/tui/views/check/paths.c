/* The prompts for the check's files. Unlike a field's, they can also take a file away. */
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "tui/views/check/check.h"

static const struct {
    int key;
    const char *option, *title, *hint;
} paths[] = {
    {'p', "--model", "The base model's path",
     "The weights that the adapter was trained on: a folder, or a safetensors or GGUF file. With "
     "an empty line, the base that the adapter names."},
    {'a', "--adapter", "The adapter's path", "A PEFT folder, or a safetensors or GGUF file."},
    {'m', "--merged", "The merged model's path",
     "A folder, or a safetensors or GGUF file. With an empty line, no merge is checked."},
    {'i', "--token-ids", "The file of token IDs",
     "Integers with white space between. With an empty line, the model samples its own text."},
};

/* It checks again even if the path is the same, since the file may have changed. */
static bool take_path(struct pane *pane, const char *text, struct error *error)
{
    const char *const option = pane->ui->prompt.field.option;
    struct option_line line = form_line_with(&pane->form, option, *text ? text : NULL);
    if (*text && strcmp(option, "--token-ids") == 0)
        line_set(&line, "--tokens", NULL);
    return ui_set_options(pane, &line, option, error);
}

void check_ask_for_path(struct pane *pane, int key)
{
    size_t i = 0;
    while (i + 1 < COUNT_OF(paths) && paths[i].key != key)
        i++;
    const char *const option = paths[i].option, *const typed = pane_option(pane, option);
    struct prompt *const prompt = prompt_open(pane->ui, paths[i].title, take_path);
    prompt->is_path = true;
    prompt->field.option = option;
    text_copy(prompt->hint, sizeof prompt->hint, paths[i].hint);
    if (typed && strlen(typed) < sizeof prompt->typed)
        text_copy(prompt->typed, sizeof prompt->typed, typed);
}
