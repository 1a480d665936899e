#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "cli/reference/reference.h"
#include "model/preset.h"
#include "tui/theme/files.h"

/* A user's theme may have any name, and a shell could execute one with special characters. */
static bool is_plain(const char *word)
{
    return !word[strspn(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-")];
}

static bool has_word(const struct offer *offer, const char *word)
{
    const size_t length = strlen(word);
    for (const char *at = offer->words; (at = strstr(at, word)); at += length)
        if ((at == offer->words || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

static void add(struct offer *offer, const char *word)
{
    if (is_plain(word) && !has_word(offer, word) &&
        strlen(offer->words) + strlen(word) + 1 < sizeof offer->words)
        text_append(offer->words, sizeof offer->words, "%s%s", *offer->words ? " " : "", word);
}

static void add_workloads(struct offer *offer)
{
    for (size_t i = 0; i < catalog_count(DEVICE_CPU); i++)
        add(offer, catalog_at(DEVICE_CPU, i)->name);
}

static void add_implementations_of(const struct workload *workload, struct offer *offer)
{
    const struct workload_rows rows = workload_rows(workload);
    for (size_t i = 0; i < rows.count; i++)
        if (rows.at[i]->kind != IMPL_PROBE && rows.at[i]->kind != IMPL_PLUGIN)
            add(offer, rows.at[i]->name);
}

static void add_implementations(struct offer *offer)
{
    for (enum device device = 0; device < DEVICE_COUNT; device++)
        for (size_t i = 0; i < catalog_count(device); i++)
            add_implementations_of(catalog_at(device, i), offer);
}

static void add_instruction_sets(struct offer *offer)
{
    for (enum loraprof_isa isa = 0; isa < LORAPROF_ISA_COUNT; isa++)
        add(offer, loraprof_isa_name(isa));
}

static void add_presets(struct offer *offer)
{
    for (size_t i = 0; i < preset_count; i++)
        add(offer, preset_name(i));
}

static void add_themes(struct offer *offer)
{
    char names[MAX_THEMES][THEME_NAME_SIZE];
    const size_t count = theme_names(names, MAX_THEMES);
    for (size_t i = 0; i < count; i++)
        add(offer, names[i]);
}

struct offer offer_for_option(const struct option_row *row)
{
    /* Options whose values are not listed in the option table. */
    static const struct {
        const char *option;
        void (*add)(struct offer *offer);
    } sources[] = {
        {"--workload", add_workloads},
        {"--impl", add_implementations},
        {"--baseline", add_implementations},
        {"--isa", add_instruction_sets},
        {"--model", add_presets},
        {"--theme", add_themes},
    };
    struct offer offer = {.is_list = row->argument && strcmp(row->argument, "LIST") == 0};
    if (row->argument && option_takes_path(row))
        offer.paths = strcmp(row->argument, "DIR") == 0 ? FOLDERS : FILES;
    for (size_t i = 0; i < row->name_count; i++)
        add(&offer, row->names[i]);
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (strcmp(sources[i].option, row->name) == 0)
            sources[i].add(&offer);
    return offer;
}

/* A usage line shows either files, or one word of several as "a|b". */
struct offer offer_for_operands(const struct command *command)
{
    const char *const usage = options_operands(command->options);
    struct offer offer = {.paths = *usage && !strchr(usage, '|') ? FILES : NO_PATHS};
    if (offer.paths == NO_PATHS)
        text_copy(offer.words, sizeof offer.words, usage);
    for (char *bar; (bar = strchr(offer.words, '|'));)
        *bar = ' ';
    return offer;
}
