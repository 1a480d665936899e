/* Strings in fixed buffers, and finding the name that a user meant. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* These truncate what does not fit, and always terminate the buffer. */
__attribute__((format(printf, 3, 4))) void text_format(char *buffer, size_t size,
                                                       const char *format, ...);
__attribute__((format(printf, 3, 4))) void text_append(char *buffer, size_t size,
                                                       const char *format, ...);
void text_copy(char *buffer, size_t size, const char *text);

/* Cuts white space from both ends, in place, and returns the new start. */
char *text_trim(char *text);

/* Replaces C0 and C1 control characters by '?', so that the text is safe to print. */
void text_sanitize(char *text);

/* Appends a sentence that is safe to print, after ". " unless it is the first. */
__attribute__((format(printf, 3, 0))) void text_add_sentence(char *buffer, size_t size,
                                                             const char *format, va_list arguments);

/* FNV-1a. Stored files are named with it, so it must never change. */
uint32_t text_hash(const void *bytes, size_t count);

bool text_starts_with(const char *text, const char *prefix);

/* The index of the name that takes the fewest edits to reach. `count` is at least 1. */
size_t text_nearest(const char *typed, const char *const *names, size_t count);

/* Finds a name, ignoring case. The error suggests the nearest, and calls the names `kind`. */
bool text_choose(const char *typed, const char *const *names, size_t count, const char *kind,
                 size_t *index, struct error *error);

#endif
