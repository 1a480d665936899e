/* What is swept when the user has given no lists. */
#include <string.h>

#include "base/sizes.h"
#include "tui/views/sweep/sweep.h"

/*
 * The question is what the adapter adds, so these time only the rows that answer it, and only until
 * it is answered. They are ordinary options, so `c` shows them and `o` changes them. A workload
 * that lacks these rows keeps its own.
 */
static const struct term defaults[] = {
    {"--stop", "overhead"},  {"--baseline", "base"}, {"--impl", "separate,fused"},
    {"--min-samples", "16"}, {"--time", "1.25s"},    {"--no-remeasure", ""},
};

/* With any of these, the user has another question. */
static const char *const own_question[] = {"--impl", "--baseline", "--plugin", "--stop"};

void sweep_add_defaults(struct option_line *line, const struct options *inherited)
{
    if (plan_count(&inherited->plan) > 1)
        return;
    line_set(line, "--rank", "4..64");
    line_set(line, "--batch", "1,8,64");
    for (size_t i = 0; i < COUNT_OF(own_question); i++)
        if (line_get(line, own_question[i]))
            return;
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        if (!line_get(line, defaults[i].word))
            line_set(line, defaults[i].word, defaults[i].meaning);
}

static bool is_default(const struct pane *pane, const struct term *option)
{
    const char *const text = line_get(&pane->form.line, option->word);
    return text && strcmp(text, option->meaning) == 0 &&
           !words_have(&pane->ui->options->words, option->word);
}

bool sweep_uses_defaults(const struct pane *pane)
{
    return is_default(pane, &defaults[0]);
}

void sweep_remove_defaults(const struct pane *pane, struct option_line *line)
{
    for (size_t i = 0; i < COUNT_OF(defaults) && sweep_uses_defaults(pane); i++)
        if (is_default(pane, &defaults[i]))
            line_set(line, defaults[i].word, NULL);
}
