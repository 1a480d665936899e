/* Writing to a descriptor. */
#ifndef BASE_OUTPUT_H
#define BASE_OUTPUT_H

#include <stdbool.h>
#include <stddef.h>

/* Goes on after a short write or a signal. On failure, errno says why. */
bool output_write(int descriptor, const void *bytes, size_t count);

/* The fix to suggest for a full disk or a file size limit. For any other errno, `otherwise`. */
const char *output_fix(int cause, const char *otherwise);

#endif
