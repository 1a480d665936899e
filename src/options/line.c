#include "options/line.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/shell.h"
#include "base/sizes.h"
#include "base/text.h"
#include "report/axes.h"

char *line_join_repeats(struct option_line *line, const struct words *words, struct error *error)
{
    const char *text;
    size_t size = 1;
    for (size_t row = 0; row < option_count; row++)
        for (size_t use = 0; (text = words_use(words, row, use)); use++)
            size += strlen(text) + 1;
    char *const lists = error_calloc(size, error);
    char *list = lists;
    for (size_t row = 0; lists && row < option_count; row++) {
        if (!option_table[row].repeats || !line->given[row])
            continue;
        for (size_t use = 0; (text = words_use(words, row, use)); use++)
            text_append(list, size - (size_t)(list - lists), "%s%s", use ? "," : "", text);
        line->given[row] = list;
        list += strlen(list) + 1;
    }
    return lists;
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
        /* A model's sizes and an adapter's rank and workload win over defaults, so set these. */
        const bool is_adapters =
            line_get(line, "--adapter") &&
            (axis == AXIS_RANK || axis == AXIS_WORKLOAD || axis == AXIS_ADAPTER_DTYPE);
        /* A type that the weights chose is left to them. Any other must outrank theirs. */
        const bool is_dtype =
            axis == AXIS_DTYPE && (line_get(line, "--model") || line_get(line, "--adapter"));
        if (axis == AXIS_ADAPTER_DTYPE && line_get(line, "--adapter") && !line_get(line, row->name))
            continue;
        if (is_dtype && plan->has_stored_types &&
            (!bears || problem->details.foreign_type ||
             problem->dtype == plan->axes[axis].values[0]))
            continue;
        if (axis == AXIS_DIM || is_adapters || strcmp(text, row->fallback) != 0 ||
            (is_dtype && bears && (plan->has_stored_types || line_get(line, row->name))))
            line_set(line, row->name, text);
        else if (bears)
            line_set(line, row->name, NULL);
    }
}

/*
 * A 1B model's attention layer as it decodes a token. With `run`'s defaults, the adapter's cost
 * would be lost in the noise.
 */
static const struct {
    const char *name, *text;
} example[] = {{"--dim", "2048"}, {"--dtype", "q4_0"}, {"--cache", "cold"}};

static bool says_what_to_measure(struct option_line line)
{
    static const char *const neutral[] = {
        "--theme", "--no-mouse", "--no-settings", "--watch", "--log-every", "--seed",   "--time",
        "--calls", "--csv",      "--json",        "--force", "--sensor",    "--sysroot"};
    for (size_t i = 0; i < COUNT_OF(neutral); i++)
        line_set(&line, neutral[i], NULL);
    for (size_t i = 0; i < option_count; i++)
        if (line.given[i])
            return true;
    return false;
}

void line_default_to_example(struct option_line *line)
{
    const bool is_open = !says_what_to_measure(*line);
    for (size_t i = 0; is_open && i < COUNT_OF(example); i++)
        line_set(line, example[i].name, example[i].text);
}

bool line_is_example(const struct option_line *line)
{
    struct option_line rest = *line;
    for (size_t i = 0; i < COUNT_OF(example); i++) {
        const char *const text = line_get(line, example[i].name);
        if (!text || strcmp(text, example[i].text) != 0)
            return false;
        line_set(&rest, example[i].name, NULL);
    }
    return !says_what_to_measure(rest);
}

void line_describe(const struct option_line *line, unsigned commands, char *text, size_t size)
{
    for (size_t i = 0; i < option_count; i++)
        if (line->given[i] && option_table[i].commands & commands)
            text_append(text, size, "%s%s%s%s", *text ? " " : "", option_table[i].name,
                        *line->given[i] ? " " : "", line->given[i]);
    text_sanitize(text);
}

static void write_value(FILE *stream, const char *text)
{
    /* After a space, a value that starts with two dashes would be taken for an option. */
    fputc(text_starts_with(text, "--") ? '=' : ' ', stream);
    shell_write_word(stream, text);
}

char *words_command(const struct words *words, const char *command)
{
    char *text = NULL;
    size_t length;
    FILE *const stream = open_memstream(&text, &length);
    if (!stream)
        return NULL;
    fprintf(stream, "loraprof %s", command);
    for (size_t i = 0; i < words->operand_count; i++)
        write_value(stream, words->operands[i]);
    for (size_t i = 0; i < option_count; i++) {
        const char *value;
        for (size_t use = 0; (value = words_use(words, i, use)); use++) {
            fprintf(stream, " %s", option_table[i].name);
            struct url url;
            if (i == option_index("--url"))
                value = url_parse(value, &url, &(struct error){""}) ? url.base : "URL";
            if (option_table[i].argument)
                write_value(stream, value);
        }
    }
    if (fclose(stream) == 0)
        return text;
    free(text);
    return NULL;
}

char *line_command(const struct option_line *line, const char *command)
{
    return words_command(&(struct words){.line = *line}, command);
}
