/* The manual page and the shells' completions, printed from the command, option and key tables. */
#ifndef CLI_REFERENCE_REFERENCE_H
#define CLI_REFERENCE_REFERENCE_H

#include "cli/commands.h"
#include "options/line.h"

void reference_print_manual(void);
void reference_print_bash(void);
void reference_print_zsh(void);
void reference_print_fish(void);

/* The completions for one option's value, or for a command's operands. */
struct offer {
    char words[2048]; /* with spaces between them; none needs quoting */
    enum { NO_PATHS, FOLDERS, FILES } paths;
    bool is_list; /* of words, joined by commas */
};

struct offer offer_for_option(const struct option_row *row);
struct offer offer_for_operands(const struct command *command);

static inline bool offer_is_empty(const struct offer *offer)
{
    return !*offer->words && offer->paths == NO_PATHS;
}

#endif
