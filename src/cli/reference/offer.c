#include <string.h>

#include "base/text.h"
#include "cli/reference/reference.h"
#include "model/preset.h"
#include "tui/theme/theme.h"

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

static void add_implementations(struct offer *offer, enum device device)
{
    for (size_t workload = 0; workload < catalog_count(device); workload++) {
        const struct workload_rows rows = workload_rows(catalog_at(device, workload));
        for (size_t i = 0; i < rows.count; i++)
            if (rows.at[i]->kind != IMPL_PROBE && rows.at[i]->kind != IMPL_PLUGIN)
                add(offer, rows.at[i]->name);
    }
}

/* For the options whose values are not listed in the option table. */
static void add_unlisted(struct offer *offer, const char *option)
{
    if (strcmp(option, "--workload") == 0) {
        for (size_t i = 0; i < catalog_count(DEVICE_CPU); i++)
            add(offer, catalog_at(DEVICE_CPU, i)->name);
    } else if (strcmp(option, "--impl") == 0 || strcmp(option, "--baseline") == 0) {
        for (enum device device = 0; device < DEVICE_COUNT; device++)
            add_implementations(offer, device);
    } else if (strcmp(option, "--isa") == 0) {
        for (enum loraprof_isa isa = 0; isa < LORAPROF_ISA_COUNT; isa++)
            add(offer, loraprof_isa_name(isa));
    } else if (strcmp(option, "--model") == 0) {
        for (size_t i = 0; i < preset_count; i++)
            add(offer, preset_name(i));
    } else if (strcmp(option, "--theme") == 0) {
        char names[MAX_THEMES][THEME_NAME_SIZE];
        for (size_t i = 0, count = theme_names(names, MAX_THEMES); i < count; i++)
            add(offer, names[i]);
    }
}

struct offer offer_for_option(const struct option_row *row)
{
    struct offer offer = {.is_list = row->argument && strcmp(row->argument, "LIST") == 0};
    if (row->argument && option_takes_path(row))
        offer.paths = strcmp(row->argument, "DIR") == 0 ? FOLDERS : FILES;
    for (size_t i = 0; i < row->name_count; i++)
        add(&offer, row->names[i]);
    add_unlisted(&offer, row->name);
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
