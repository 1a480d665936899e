/* Files that users name. Errors say what is wrong, and input_file_blame() adds with which file. */
#ifndef IO_INPUT_FILE_H
#define IO_INPUT_FILE_H

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

struct input_file {
    FILE *stream;
    size_t bytes, position;
    char start[64]; /* the first bytes, and then zeros */
};

/* Refuses all but a regular file with something in it, and a Git LFS pointer or a web page too. */
bool input_file_open(const char *path, struct input_file *file, struct error *error);
void input_file_close(struct input_file *file);

/* Both fail for a range that goes past the end. */
bool input_file_holds(const struct input_file *file, size_t offset, size_t bytes,
                      struct error *error);
bool input_file_read(struct input_file *file, size_t offset, void *buffer, size_t bytes,
                     struct error *error);

/* From up to eight bytes, the least significant first. */
uint64_t input_file_number(const void *bytes, size_t count);

/* Fails for text that starts with the byte order mark of UTF-16. */
bool input_file_refuse_utf16(const char *start, struct error *error);

/* A whole text file, less its byte order mark, or NULL. The caller frees it. */
char *input_file_read_text(const char *path, size_t max_bytes, struct error *error);

/* Puts the path before the message, cut at its start if long, and yields false. */
bool input_file_blame(const char *path, struct error *error);

#endif
