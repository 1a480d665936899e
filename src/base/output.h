/* Writing to a descriptor. */
#ifndef BASE_OUTPUT_H
#define BASE_OUTPUT_H

#include <stdbool.h>
#include <stddef.h>

/* Goes on after a short write or a signal. On failure, errno says why. */
bool output_write(int descriptor, const void *bytes, size_t count);

/* What a user can do about an errno that means a lack of room; for any other, `otherwise`. */
const char *output_fix(int cause, const char *otherwise);

#endif
