/*
 * W and B are packed as panels of PANEL outputs, so that a tile reads whole cache lines in order.
 * A line of W gives each output a lane of 32 bits, for one input in f32 or two in bf16; in f16 it
 * has one input in each half. block_layout.h has the quantised types. A stays as rows. Padding is
 * zero.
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

/* A or Bᵀ: `rank` rows of `length` weights, each in chunks of PANEL. Strides are in floats. */
struct factor {
    float *data;
    size_t rank, length;
    size_t rank_stride, chunk_stride;
    enum loraprof_dtype dtype;
    const struct streaming *streaming; /* NULL if it is taken to be in the cache */
};

static inline size_t pack_chunk_floats(enum loraprof_dtype dtype)
{
    return dtype == LORAPROF_F32 ? PANEL : PANEL / 2;
}

static inline struct factor pack_a(const struct loraprof_adapter *adapter,
                                   enum loraprof_dtype dtype)
{
    const size_t chunk = pack_chunk_floats(dtype);
    return (struct factor){adapter->packed,
                           adapter->rank,
                           adapter->in,
                           pack_row_stride(pack_panel_count(adapter->in) * chunk),
                           chunk,
                           dtype,
                           NULL};
}

static inline struct factor pack_b(const struct loraprof_adapter *adapter,
                                   enum loraprof_dtype dtype)
{
    const struct factor a = pack_a(adapter, dtype);
    return (struct factor){a.data + a.rank * a.rank_stride, a.rank, adapter->out, a.chunk_stride,
                           a.rank * a.chunk_stride,         dtype,  NULL};
}

static inline struct factor factor_ranks(struct factor factor, size_t first, size_t end)
{
    factor.data += first * factor.rank_stride;
    factor.rank = end - first;
    return factor;
}

/* Gives floats the values that F16 or BF16 holds, in place. F32 leaves them. */
void pack_round_floats(enum loraprof_dtype dtype, float *values, size_t count);

#endif
