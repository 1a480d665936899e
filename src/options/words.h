/* A command's words, sorted by the option that each belongs to. No value is judged yet. */
#ifndef OPTIONS_WORDS_H
#define OPTIONS_WORDS_H

#include "options/table.h"

enum { MAX_EARLIER_USES = 32 };

/* They point into argv. Zeroed means none. */
struct words {
    const char *given[MAX_OPTIONS]; /* by row of the table: its last use, or NULL */
    struct {
        size_t row;
        const char *text;
    } earlier[MAX_EARLIER_USES]; /* of options that repeat */
    size_t earlier_count;
    const char *operands[MAX_OPERANDS];
    size_t operand_count;
};

bool words_gather(unsigned command, int argc, char *const *argv, struct words *words,
                  struct error *error);

/* The option's row of the table, or option_count. Its name has its dashes. */
size_t option_index(const char *name);

static inline bool words_have(const struct words *words, const char *name)
{
    return words->given[option_index(name)];
}

#endif
