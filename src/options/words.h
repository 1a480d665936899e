/* A command line, sorted by option. The values are still text, and have not been checked. */
#ifndef OPTIONS_WORDS_H
#define OPTIONS_WORDS_H

#include <stddef.h>

#include "base/error.h"

enum { MAX_OPTIONS = 128, MAX_OPERANDS = 2, MAX_EARLIER_USES = 32 };

/* For each row of the option table: its borrowed text, "" for a switch that is on, or NULL. */
struct option_line {
    const char *given[MAX_OPTIONS];
};

/* The texts point into argv. Zeroed means that nothing was given. */
struct words {
    struct option_line line; /* the last use of each option */
    struct {
        size_t row;
        const char *text;
    } earlier[MAX_EARLIER_USES]; /* the other uses of options that may be repeated */
    size_t earlier_count;
    const char *operands[MAX_OPERANDS]; /* arguments that belong to no option */
    size_t operand_count;
};

/* `command` is a FOR_ flag, and `argv` starts after the command's name. */
bool words_gather(unsigned command, int argc, char *const *argv, struct words *words,
                  struct error *error);

/* For a word that is out of place. Other errors quote it, but an address may hold a password. */
bool words_check_not_url(const char *word, struct error *error);

/* The text of an option's use, counted from 0, or NULL after its last. */
const char *words_use(const struct words *words, size_t row, size_t use);

/* The operands that a command needs, as its usage line shows them, or "". */
const char *options_operands(unsigned command);

/* The option's row of the table, or option_count. Here and below, names include their dashes. */
size_t option_index(const char *name);

static inline const char *line_get(const struct option_line *line, const char *name)
{
    return line->given[option_index(name)];
}

static inline void line_set(struct option_line *line, const char *name, const char *text)
{
    line->given[option_index(name)] = text;
}

static inline bool words_have(const struct words *words, const char *name)
{
    return line_get(&words->line, name);
}

#endif
