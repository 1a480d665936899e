/* Reads files that the user names. Errors leave out the path: input_file_add_path() adds it. */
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

/* Refuses a folder, a pipe, an empty file, a Git LFS pointer and a web page. */
bool input_file_open(const char *path, struct input_file *file, struct error *error);
void input_file_close(struct input_file *file);

/* Both fail for a range that goes past the end. */
bool input_file_holds(const struct input_file *file, size_t offset, size_t bytes,
                      struct error *error);
bool input_file_read(struct input_file *file, size_t offset, void *buffer, size_t bytes,
                     struct error *error);

/* Decodes a little-endian integer of up to eight bytes. */
uint64_t input_file_number(const void *bytes, size_t count);

/* Fails for text that starts with the byte order mark of UTF-16. */
bool input_file_refuse_utf16(const char *start, struct error *error);

/* The text without its byte order mark, or NULL. The caller frees it. */
char *input_file_read_text(const char *path, size_t max_bytes, struct error *error);

/* Puts the path before the message, shortened if it is long. Returns false. */
bool input_file_add_path(const char *path, struct error *error);

#endif
