/*
 * W and B are packed as panels of PANEL outputs, so that a tile reads whole cache lines in order.
 * A line gives each output a lane of 32 bits, which holds one f32 input, two of bf16, four of Q8_0
 * or eight of Q4_0; a block's lines follow its f16 scales. A stays as rows. Padding is zero.
 */
#ifndef KERNELS_PACK_H
#define KERNELS_PACK_H

#include "base/sizes.h"
#include "kernels/family.h"

static inline size_t pack_panel_count(size_t out)
{
    return size_divide_up(out, PANEL);
}

/* This is also the offset in its panel of an input that starts a block. */
static inline size_t pack_panel_bytes(enum loraprof_dtype dtype, size_t inputs)
{
    const struct dtype_traits *const type = &dtype_traits[dtype];
    const size_t blocks = (inputs + ((size_t)1 << type->block_shift) - 1) >> type->block_shift;
    return blocks * type->block_bytes * PANEL;
}

/* Work on W is cut at multiples of 1 << this many inputs, so that no block is split. */
static inline unsigned pack_step_shift(enum loraprof_dtype dtype)
{
    const unsigned least = (unsigned)__builtin_ctz(BLOCK), own = dtype_traits[dtype].block_shift;
    return own > least ? own : least;
}

static inline size_t pack_step(enum loraprof_dtype dtype)
{
    return (size_t)1 << pack_step_shift(dtype);
}

/* Panels are read side by side, and would share cache sets at a stride of a multiple of 4 KiB. */
static inline size_t pack_panel_stride(const struct loraprof_weights *weights)
{
    const size_t bytes = pack_panel_bytes(weights->dtype, weights->in);
    return bytes + (bytes % (4 * KIB) == 0 && bytes >= 32 * KIB ? 17 * (size_t)LINE_BYTES : 0);
}

static inline char *pack_weights_at(const struct loraprof_weights *weights, size_t panel,
                                    size_t input)
{
    return (char *)weights->packed + panel * pack_panel_stride(weights) +
           pack_panel_bytes(weights->dtype, input);
}

/* Gives dense rows of W the values that the type holds. It overwrites `weights->packed`. */
void pack_round(const struct loraprof_weights *weights, const float *w, float *rounded);

/* Floats from row to row: whole cache lines, padded so that rows do not share cache sets. */
static inline size_t pack_row_stride(size_t length)
{
    const size_t lines = size_divide_up(length, PANEL);
    return (lines + (lines % 16 == 0)) * PANEL;
}

/* A or Bᵀ: `rank` rows of `length` floats, each stored in chunks of PANEL. */
struct factor {
    float *data;
    size_t rank, length;
    size_t rank_stride, chunk_stride;
};

static inline struct factor pack_a(const struct loraprof_adapter *adapter)
{
    return (struct factor){adapter->packed, adapter->rank, adapter->in,
                           pack_row_stride(adapter->in), PANEL};
}

static inline struct factor pack_b(const struct loraprof_adapter *adapter)
{
    const struct factor a = pack_a(adapter);
    return (struct factor){a.data + a.rank * a.rank_stride, a.rank, adapter->out, PANEL,
                           a.rank * PANEL};
}

#endif
