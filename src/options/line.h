/* Edits to a line of options, and the way from it back to a shell command. */
#ifndef OPTIONS_LINE_H
#define OPTIONS_LINE_H

#include "base/units.h"
#include "options/table.h"

/*
 * Gives each repeated option of `line` all its uses in `words`, as one list. Returns the memory
 * that holds the lists, for free(), or NULL on failure.
 */
char *line_join_repeats(struct option_line *line, const struct words *words, struct error *error);

/* The texts that a narrowed line borrows. */
struct case_texts {
    struct quantity axes[AXIS_COUNT];
};

/* Narrows the line to this case. An axis that the workload ignores gets the plan's first value. */
void line_narrow(struct option_line *line, const struct plan *plan, const struct workload *workload,
                 const struct problem *problem, struct case_texts *texts);

/* If no option says what to measure, sets the example case that the screen opens on. */
void line_default_to_example(struct option_line *line);
bool line_is_example(const struct option_line *line);

/* Appends those of `commands` as "--rank 8 --rslora". It is for reading: nothing is quoted. */
void line_describe(const struct option_line *line, unsigned commands, char *text, size_t size);

/*
 * As "loraprof run --rank 1..64", quoted for a shell, and without a URL's login. For free(); NULL
 * without memory.
 */
char *line_command(const struct option_line *line, const char *command);

/* The same, with the operands, and with every use of an option that may be repeated. */
char *words_command(const struct words *words, const char *command);

#endif
