#include "options/line.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/shell.h"
#include "base/sizes.h"
#include "base/text.h"
#include "report/axes.h"

/* The name may go on with "=VALUE". */
const struct option_row *option_named(const char *name)
{
    const size_t length = strcspn(name, "=");
    for (const struct option_row *row = option_table; row < option_table + option_count; row++)
        if (strncmp(row->name, name, length) == 0 && !row->name[length])
            return row;
    return NULL;
}

bool option_takes_path(const struct option_row *row)
{
    const char *const argument = row->argument ? row->argument : "";
    return strstr(argument, "PATH") || strstr(argument, "FILE") || strstr(argument, "DIR");
}

/* Takes one word, or two for an option and its value. NULL for an operand. */
static const struct option_row *next_option(const struct options *options, int *word,
                                            const char **text)
{
    const char *const name = options->argv[(*word)++];
    const char *const equals = strchr(name, '=');
    const struct option_row *const row = option_named(name);
    *text = equals ? equals + 1 : "";
    if (row && row->argument && !equals)
        *text = options->argv[(*word)++];
    return row;
}

struct option_line line_of(const struct options *options)
{
    struct option_line line = {{0}};
    for (int word = 0; word < options->argc;) {
        const char *text;
        const struct option_row *const row = next_option(options, &word, &text);
        if (row)
            line_set(&line, row->name, text);
    }
    return line;
}

char *line_join_repeats(struct option_line *line, const struct options *options,
                        struct error *error)
{
    size_t size = 1;
    for (int word = 0; word < options->argc; word++)
        size += strlen(options->argv[word]) + 1;
    char *const lists = error_calloc(size, error);
    char *list = lists;
    for (size_t i = 0; lists && i < option_count; i++) {
        if (!option_table[i].repeats || !line->given[i])
            continue;
        for (int word = 0; word < options->argc;) {
            const char *text;
            if (next_option(options, &word, &text) == &option_table[i])
                text_append(list, size - (size_t)(list - lists), "%s%s", *list ? "," : "", text);
        }
        line->given[i] = list;
        list += strlen(list) + 1;
    }
    return lists;
}

bool line_check_single(const struct options *options, struct error *error)
{
    static const char *const advice[][2] = {
        {"--model", "give one, and run the command once for each model"},
        {"--adapter", "give one, and run the command once for each adapter; to time many adapters "
                      "of one shape at once, use `loraprof load --adapters N`"},
        {"--targets", "give it once, with commas between the names"},
    };
    const struct option_line last = line_of(options);
    for (int word = 0; word < options->argc;) {
        const char *text;
        const struct option_row *const row = next_option(options, &word, &text);
        for (size_t i = 0; row && i < COUNT_OF(advice); i++)
            if (strcmp(row->name, advice[i][0]) == 0 &&
                strcmp(text, line_get(&last, row->name)) != 0)
                return FAIL(error, "%s is given twice, as '%.80s' and '%.80s': %s", row->name, text,
                            line_get(&last, row->name), advice[i][1]);
    }
    return true;
}

const char *line_get(const struct option_line *line, const char *name)
{
    return line->given[option_index(name)];
}

void line_set(struct option_line *line, const char *name, const char *text)
{
    line->given[option_index(name)] = text;
}

size_t line_word_bytes(const struct option_line *line, size_t row)
{
    return line->given[row] ? strlen(option_table[row].name) + strlen(line->given[row]) + 2 : 0;
}

void line_write_word(const struct option_line *line, size_t row, char *word)
{
    text_format(word, line_word_bytes(line, row), "%s%s%s", option_table[row].name,
                option_table[row].argument ? "=" : "", line->given[row]);
}

void line_narrow(struct option_line *line, const struct plan *plan, const struct workload *workload,
                 const struct problem *problem, struct case_texts *texts)
{
    line_set(line, "--device",
             workload->device == DEVICE_CPU ? NULL : device_names[workload->device]);
    for (enum axis_name axis = 0; axis < AXIS_COUNT; axis++) {
        const bool bears = axis_bears_on(axis, workload);
        texts->axes[axis] =
            axis_text(axis, workload->device,
                      bears ? axis_value_in(axis, workload, problem) : plan->axes[axis].values[0]);
        const struct option_row *const row = option_named(axis_option(axis));
        const char *const text = texts->axes[axis].text;
        /* Only what is given overrules a model's sizes, and an adapter's ranks and kind. */
        const bool is_adapters =
            line_get(line, "--adapter") && (axis == AXIS_RANK || axis == AXIS_WORKLOAD);
        if (axis == AXIS_DIM || is_adapters || strcmp(text, row->fallback) != 0)
            line_set(line, row->name, text);
        else if (bears)
            line_set(line, row->name, NULL);
    }
}

static void write_value(FILE *stream, const char *text)
{
    /* As a word of its own, it would be taken for an option. */
    fputc(text_starts_with(text, "--") ? '=' : ' ', stream);
    shell_write_word(stream, text);
}

char *line_command(const struct option_line *line, const char *command)
{
    char *text = NULL;
    size_t length;
    FILE *const stream = open_memstream(&text, &length);
    if (!stream)
        return NULL;
    fprintf(stream, "loraprof %s", command);
    for (size_t i = 0; i < option_count; i++) {
        if (line->given[i])
            fprintf(stream, " %s", option_table[i].name);
        if (line->given[i] && option_table[i].argument)
            write_value(stream, line->given[i]);
    }
    if (fclose(stream) == 0)
        return text;
    free(text);
    return NULL;
}
