/* The number types of base weights. */
#ifndef KERNELS_DTYPE_H
#define KERNELS_DTYPE_H

#include <loraprof/kernels.h>

enum dtype {
    DTYPE_F32 = LORAPROF_F32,
    DTYPE_BF16 = LORAPROF_BF16,
    DTYPE_Q8_0 = LORAPROF_Q8_0,
    DTYPE_Q4_0 = LORAPROF_Q4_0,
    DTYPE_COUNT
};

#define ALL_DTYPES ((1u << DTYPE_COUNT) - 1)

/* The most weights in any type's block. It sizes buffers. */
enum { LARGEST_BLOCK = 32 };

struct dense_family;

/*
 * A row of W is a series of blocks, as in a GGUF file: `scale_bytes` of scales, then the weights.
 * A block of a float type is as many weights as fill 32 bits.
 */
struct dtype_traits {
    const char *name;
    unsigned block_shift; /* a block has 1 << block_shift weights */
    size_t block_bytes, scale_bytes;
    double merge_kl_limit; /* nats that merging into this type may move the outputs */

    /* The matmul kernels for these settings. Decoders and encoders are in family_of()->codecs. */
    const struct dense_family *(*kernels)(const struct loraprof_settings *settings);
};

extern const struct dtype_traits dtype_traits[DTYPE_COUNT];
extern const char *const dtype_names[DTYPE_COUNT]; /* the same names, for parsers */

static inline const char *dtype_name(enum dtype dtype)
{
    return dtype_traits[dtype].name;
}

static inline enum loraprof_dtype dtype_in_library(enum dtype dtype)
{
    return (enum loraprof_dtype)dtype;
}

/* Of one weight, with its share of the scales. */
static inline double dtype_bytes(enum dtype dtype)
{
    return (double)dtype_traits[dtype].block_bytes / (1 << dtype_traits[dtype].block_shift);
}

static inline bool dtype_is_quantised(enum dtype dtype)
{
    return dtype_traits[dtype].scale_bytes > 0;
}

#endif
