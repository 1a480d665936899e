#include "options/settings.h"

#include <stdlib.h>

#include "base/save.h"
#include "base/sizes.h"

/* A flag overrules its own setting, and those that would overrule or contradict it. */
static void yield_to_flags(struct option_line *line, const struct option_line *flags)
{
    static const struct {
        const char *flag, *settings[8];
    } rivals[] = {
        {"--dim", {"--model", "--adapter", "--targets"}},
        {"--model", {"--dim", "--adapter"}},
        {"--targets", {"--dim", "--adapter"}},
        {"--adapter", {"--dim", "--model", "--targets", "--rank", "--alpha", "--rslora"}},
    };
    for (size_t i = 0; i < option_count; i++)
        if (flags->given[i])
            line->given[i] = NULL;
    for (size_t i = 0; i < COUNT_OF(rivals); i++)
        for (const char *const *name = rivals[i].settings; *name; name++)
            if (line_get(flags, rivals[i].flag))
                line_set(line, *name, NULL);
}

/* One allocation: the pointers, and then the settings' words, as "--rank=8". The flags go last. */
static char **join_words(const struct option_line *line, const struct options *flags, int *count,
                         struct error *error)
{
    const size_t pointers = option_count + (size_t)flags->argc;
    size_t bytes = 0;
    for (size_t i = 0; i < option_count; i++)
        bytes += line_word_bytes(line, i);
    char **const words = error_calloc(pointers * sizeof *words + bytes, error);
    if (!words)
        return NULL;
    char *word = (char *)(words + pointers);
    *count = 0;
    for (size_t i = 0; i < option_count; i++) {
        if (!line->given[i])
            continue;
        line_write_word(line, i, word);
        words[(*count)++] = word;
        word += line_word_bytes(line, i);
    }
    for (int i = 0; i < flags->argc; i++)
        words[(*count)++] = flags->argv[i];
    return words;
}

static bool parse(struct settled *settled, const struct option_line *line,
                  const struct options *flags, struct error *error)
{
    int count;
    options_free(&settled->options);
    free(settled->words);
    settled->words = join_words(line, flags, &count, error);
    return settled->words && options_parse(FOR_UI, count, settled->words, &settled->options, error);
}

/* Takes the settings one by one, in the table's order, and drops each that does not parse. */
static void sift(struct settled *settled, const struct options *flags, struct listener listener)
{
    struct settings *const settings = &settled->settings;
    struct option_line kept = {{0}};
    for (size_t i = 0; i < option_count; i++) {
        struct error fault;
        kept.given[i] = settings->line.given[i];
        if (!kept.given[i] || parse(settled, &kept, flags, &fault))
            continue;
        kept.given[i] = NULL;
        ini_lines_warn(listener, settled->path.text, settings->line_index[i], fault.message);
    }
    settings->line = kept;
}

/* Flags may need a setting, as --impl does its workload. Those that fail anyway blame none. */
static bool settle(struct settled *settled, const struct options *flags, struct listener listener,
                   struct error *error)
{
    const struct option_line *const line = &settled->settings.line;
    if (parse(settled, line, flags, error))
        return true;
    const bool flags_stand_alone = parse(settled, &(struct option_line){{0}}, flags, error);
    sift(settled, flags_stand_alone ? flags : &(struct options){.argc = 0}, listener);
    return parse(settled, line, flags, error);
}

bool settings_apply(const struct options *flags, struct settled *settled, struct listener listener,
                    struct error *error)
{
    const struct option_line given = line_of(flags);
    if (save_path(HOME_CONFIG, "settings.ini", &settled->path, error) &&
        !line_get(&given, "--no-settings"))
        settings_read(settled->path.text, &settled->settings, listener);
    yield_to_flags(&settled->settings.line, &given);
    return settle(settled, flags, listener, error);
}

void settings_release(struct settled *settled)
{
    options_free(&settled->options);
    free(settled->words);
    settings_free(&settled->settings);
}
