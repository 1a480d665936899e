/* Options as they are typed, and the way back from them to a command. */
#ifndef OPTIONS_LINE_H
#define OPTIONS_LINE_H

#include "base/units.h"
#include "options/words.h"

/* For each row of the table, borrowed: its text, "" for a switch that is on, or NULL. */
struct option_line {
    const char *given[MAX_OPTIONS];
};

/* Names have their dashes. NULL if the table has no such row. */
const struct option_row *option_named(const char *name);

bool option_takes_path(const struct option_row *row);

/* What the options were parsed from. */
struct option_line line_of(const struct options *options);

/*
 * line_of() has only the last use of an option that repeats. This puts all of them, as one list,
 * into memory for free().
 */
char *line_join_repeats(struct option_line *line, const struct options *options,
                        struct error *error);

/* Refuses a second --model, --adapter or --targets, which would drop the first. */
bool line_check_single(const struct options *options, struct error *error);

const char *line_get(const struct option_line *line, const char *name);
void line_set(struct option_line *line, const char *name, const char *text);

/* The bytes that an option takes as one word, such as "--rank=8", with its end; 0 if not given. */
size_t line_word_bytes(const struct option_line *line, size_t row);
void line_write_word(const struct option_line *line, size_t row, char *word);

struct case_texts {
    struct quantity axes[AXIS_COUNT];
};

/* Leaves one case: this one, and where it ignores an axis, the plan's first value. */
void line_narrow(struct option_line *line, const struct plan *plan, const struct workload *workload,
                 const struct problem *problem, struct case_texts *texts);

/* As "loraprof run --rank 1..64", quoted for a shell. For free(); NULL without memory. */
char *line_command(const struct option_line *line, const char *command);

#endif
