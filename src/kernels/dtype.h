/* The number types of base weights and of adapters. */
#ifndef KERNELS_DTYPE_H
#define KERNELS_DTYPE_H

#include <loraprof/kernels.h>

enum dtype {
    DTYPE_F32 = LORAPROF_F32,
    DTYPE_BF16 = LORAPROF_BF16,
    DTYPE_Q8_0 = LORAPROF_Q8_0,
    DTYPE_Q4_0 = LORAPROF_Q4_0,
    DTYPE_F16 = LORAPROF_F16,
    DTYPE_Q4_K = LORAPROF_Q4_K,
    DTYPE_Q5_K = LORAPROF_Q5_K,
    DTYPE_Q6_K = LORAPROF_Q6_K,
    DTYPE_Q5_0 = LORAPROF_Q5_0,
    DTYPE_Q5_1 = LORAPROF_Q5_1,
    DTYPE_Q4_1 = LORAPROF_Q4_1,
    DTYPE_NF4 = LORAPROF_NF4,
    DTYPE_COUNT
};

/* --dtype also takes llama.cpp's mixes, which model/layer_types.h spreads over a model. */
enum { MIX_Q4_K_M = DTYPE_COUNT, MIX_Q5_K_M, DTYPE_CHOICE_COUNT };

#define ALL_DTYPES ((1u << DTYPE_COUNT) - 1)

/* The most weights in any type's block. It sizes buffers. */
enum { LARGEST_BLOCK = 256 };

/* What a matmul does to x, and so which of the CPU's units multiply. */
enum arithmetic { ARITHMETIC_F32, ARITHMETIC_BF16, ARITHMETIC_INT8 };

/* A row of W is a series of blocks. A block of a float type is as many weights as fill 32 bits. */
struct dtype_traits {
    const char *name;
    unsigned block_shift;       /* a block has 1 << block_shift weights */
    enum arithmetic arithmetic; /* with 8 bits, x has a scale for each block */
    size_t block_bytes;
    double merge_kl_limit; /* nats that merging into this type may move the outputs */
};

extern const struct dtype_traits dtype_traits[LORAPROF_DTYPE_COUNT];
extern const char *const dtype_names[DTYPE_CHOICE_COUNT];
extern const uint8_t dtypes_by_size[DTYPE_CHOICE_COUNT]; /* from the largest down */

static inline bool dtype_choice_is_mix(size_t choice)
{
    return choice == MIX_Q4_K_M || choice == MIX_Q5_K_M;
}

/* For a mix, the type that it is named after. */
static inline enum dtype dtype_of_choice(size_t choice)
{
    return choice == MIX_Q4_K_M   ? DTYPE_Q4_K
           : choice == MIX_Q5_K_M ? DTYPE_Q5_K
                                  : (enum dtype)choice;
}

static inline const char *dtype_name(enum dtype dtype)
{
    return dtype_traits[dtype].name;
}

/*
 * For base weights. Runtimes round x to bf16 for bf16 weights, and so do the kernels that we time.
 */
static inline enum loraprof_dtype dtype_in_library(enum dtype dtype)
{
    return dtype == DTYPE_BF16 ? LORAPROF_BF16_BF16 : (enum loraprof_dtype)dtype;
}

static inline enum arithmetic dtype_arithmetic(enum dtype dtype)
{
    return dtype_traits[dtype_in_library(dtype)].arithmetic;
}

static inline size_t dtype_block(enum dtype dtype)
{
    return (size_t)1 << dtype_traits[dtype].block_shift;
}

/* Of one weight, with its share of the scales. */
static inline double dtype_bytes(enum dtype dtype)
{
    return (double)dtype_traits[dtype].block_bytes / (double)dtype_block(dtype);
}

static inline bool dtype_is_quantised(enum dtype dtype)
{
    return dtype_block(dtype) > 2;
}

/* Of an adapter's A and B. */
enum adapter_dtype { ADAPTER_F32, ADAPTER_F16, ADAPTER_BF16, ADAPTER_DTYPE_COUNT };

extern const char *const adapter_dtype_names[ADAPTER_DTYPE_COUNT];

static inline enum loraprof_dtype adapter_dtype_in_library(enum adapter_dtype dtype)
{
    return dtype == ADAPTER_F32   ? LORAPROF_F32
           : dtype == ADAPTER_F16 ? LORAPROF_F16
                                  : LORAPROF_BF16;
}

static inline size_t adapter_dtype_bytes(enum adapter_dtype dtype)
{
    return dtype == ADAPTER_F32 ? 4 : 2;
}

#endif
