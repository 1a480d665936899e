/* The number types of stored tensors, and their values. All are little-endian. */
#ifndef MODEL_READ_BLOCK_TYPES_H
#define MODEL_READ_BLOCK_TYPES_H

#include "model/adapter.h"

struct block_type {
    const char *name; /* in lower case, as "bf16" or "q4_k" */
    size_t block_elements, block_bytes;

    /* NULL for a type whose values are not read. The bytes need no alignment. */
    void (*decode)(const unsigned char *bytes, size_t blocks, float *values);

    /* About ‖Q(W) - W‖ / ‖W‖ for trained weights. */
    double rounding_error;
    enum stored_type stored;
};

/* Both give NULL for a type that ggml does not have. */
const struct block_type *block_type_numbered(size_t ggml_number);
const struct block_type *block_type_named(const char *name);

size_t block_type_number(const struct block_type *type);

/* For the types up to STORED_BF16. */
const struct block_type *block_type_of_floats(enum stored_type type);

#endif
