/* Options from a command line's text. */
#ifndef SUPPORT_WORDS_H
#define SUPPORT_WORDS_H

#include "resolve/resolve.h"

/* Words are split at spaces, and '~' stands for a space. Strings last until the next call. */
struct options words_parse(const char *line);

/* The line must be refused for `run`, with an error that holds `cause`. */
void words_assert_refused(const char *line, const char *cause);

#endif
