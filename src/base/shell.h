/* Commands for pasting into a POSIX shell. */
#ifndef BASE_SHELL_H
#define BASE_SHELL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* In single quotes, unless it needs none. */
void shell_write_word(FILE *stream, const char *word);

/* Returns the first character's length in bytes, or 0 if it cannot be shown and copied as it is. */
typedef size_t shell_printable(const char *text);

/* For a UTF-8 terminal: accepts all but control characters and invisible ones. */
shell_printable shell_printable_utf8;

/*
 * Writes a command whose words came from shell_write_word(). Each unprintable character becomes a
 * printf escape, which the shell turns back into the same bytes.
 */
void shell_write_printable(FILE *stream, const char *command, shell_printable *printable);

/* The next place where such a command may be split across lines. Updates `is_quoted`. */
const char *shell_next_break(const char *command, bool *is_quoted);

#endif
