/* Commands for pasting into a POSIX shell. */
#ifndef BASE_SHELL_H
#define BASE_SHELL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* In single quotes, unless it needs none. */
void shell_write_word(FILE *stream, const char *word);

/* The bytes of the first character, or 0 if it cannot be shown and copied as it is. */
typedef size_t shell_printable(const char *text);

/* For a terminal that takes UTF-8: all but control characters and invisible ones. */
shell_printable shell_printable_utf8;

/*
 * Writes a command made of such words, with printf's escapes in place of what is not legible.
 * The shell makes the same words of it.
 */
void shell_write_printable(FILE *stream, const char *command, shell_printable *legible);

/* The end of the shortest start of such a command that may end a line. It tracks single quotes. */
const char *shell_next_break(const char *command, bool *is_quoted);

#endif
