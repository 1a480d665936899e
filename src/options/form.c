#include "options/form.h"

#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"

struct form_words {
    char *by_row[MAX_OPTIONS]; /* as "--rank=16", or NULL */
    char *argv[MAX_OPTIONS];
    char text[];
};

/* Options that suit only some workloads or devices. */
static const char *const particular[] = {"--dtype",  "--threads", "--skewed",  "--dx",
                                         "--launch", "--impl",    "--baseline"};

/* Options that give the sizes, unless --dim does. */
static const char *const sizing[] = {"--model", "--adapter", "--targets"};

static bool copy_words(struct form *form, struct option_line line, struct error *error)
{
    const bool is_implied = form->implied && !line_get(&line, form->implied);
    if (is_implied)
        line_set(&line, form->implied, option_named(form->implied)->fallback);
    size_t bytes = 0;
    for (size_t i = 0; i < option_count; i++)
        bytes += line_word_bytes(&line, i);
    form->words = error_calloc(sizeof *form->words + bytes, error);
    if (!form->words)
        return false;

    char *word = form->words->text;
    for (size_t i = 0; i < option_count; word += line_word_bytes(&line, i++)) {
        const struct option_row *const row = &option_table[i];
        if (!line.given[i])
            continue;
        line_write_word(&line, i, word);
        form->line.given[i] = word + strlen(row->name) + (row->argument != NULL);
        form->words->by_row[i] = row->commands & form->command ? word : NULL;
    }
    if (is_implied)
        line_set(&form->line, form->implied, NULL);
    return true;
}

static bool parse(struct form *form, const bool *is_aside, struct error *error)
{
    int count = 0;
    for (size_t i = 0; i < option_count; i++)
        if (form->words->by_row[i] && !is_aside[i])
            form->words->argv[count++] = form->words->by_row[i];
    options_free(&form->options);
    return options_parse(form->command, count, form->words->argv, &form->options, error);
}

static bool parse_what_suits(struct form *form, const char *insisted, struct error *error)
{
    bool is_aside[MAX_OPTIONS] = {false};
    if (parse(form, is_aside, error))
        return true;
    for (size_t i = 0; i < COUNT_OF(particular); i++)
        is_aside[option_index(particular[i])] = !insisted || strcmp(insisted, particular[i]) != 0;
    if (!parse(form, is_aside, error))
        return false;
    for (size_t row = 0; row < option_count; row++) {
        if (!is_aside[row] || !form->words->by_row[row])
            continue;
        is_aside[row] = false;
        is_aside[row] = !parse(form, is_aside, error);
    }
    return parse(form, is_aside, error);
}

/* An adapter stays beside a --dim that is one of its shapes, so that the advice is for its tensors.
 */
static bool parse_with_sizes(struct form *form, const char *insisted, struct error *error)
{
    char **const by_row = form->words->by_row;
    if (!by_row[option_index("--dim")])
        return parse_what_suits(form, insisted, error);
    if (by_row[option_index("--adapter")] && parse_what_suits(form, insisted, error))
        return true;
    for (size_t i = 0; i < COUNT_OF(sizing); i++)
        by_row[option_index(sizing[i])] = NULL;
    return parse_what_suits(form, insisted, error);
}

bool form_derive(const struct form *like, const struct option_line *line, const char *insisted,
                 struct form *form, struct error *error)
{
    struct error cause;
    *form = (struct form){.command = like->command, .implied = like->implied};
    if (copy_words(form, *line, &cause) && parse_with_sizes(form, insisted, &cause))
        return true;
    *error = cause;
    form_free(form);
    return false;
}

void form_free(struct form *form)
{
    options_free(&form->options);
    free(form->words);
    form->words = NULL;
}

struct option_line form_line_with(const struct form *form, const char *name, const char *text)
{
    struct option_line line = form->line;
    line_set(&line, name, text);
    for (size_t i = 0; i < COUNT_OF(sizing) && text; i++)
        if (strcmp(name, sizing[i]) == 0)
            line_set(&line, "--dim", NULL);
    return line;
}
