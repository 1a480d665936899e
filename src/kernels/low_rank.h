/* An adapter's low-rank matmuls. A factor is A or B; the bottleneck, x Aᵀ, is rows x rank. */
#ifndef KERNELS_LOW_RANK_H
#define KERNELS_LOW_RANK_H

#include "kernels/tiling.h"

/*
 * A small adapter takes 100 ns, so arguments go by pointer: copying a struct that was just written
 * stalls for a tenth of that.
 */

/* Some rows of a batch: picks[0] to picks[count - 1], or with no picks, a run from `first`. */
struct rows {
    const uint32_t *picks;
    size_t first, count;
};

static inline struct rows rows_of(struct span span)
{
    return (struct rows){NULL, span.first, span_size(span)};
}

static inline struct rows rows_part(const struct rows *rows, struct span part)
{
    return (struct rows){rows->picks ? rows->picks + part.first : NULL, rows->first + part.first,
                         span_size(part)};
}

/* A or B of one of the step's adapters. */
static inline struct factor step_factor(const struct loraprof_context *context,
                                        const struct loraprof_low_rank *step,
                                        const struct loraprof_adapter *adapter, bool is_b)
{
    struct factor factor = is_b ? pack_b(adapter, step->dtype) : pack_a(adapter, step->dtype);
    if (context->settings.prefetch && !step->is_cached)
        factor.streaming = streaming_for(context->settings.isa, false);
    return factor;
}

/* Rows of one factor, or of several of the same length, that are multiplied with x together. */
enum { MAX_FACTOR_ROWS = 64 };

struct factor_rows {
    size_t count, length, chunk_stride;
    enum loraprof_dtype dtype;
    const struct streaming *streaming;
    const float *starts[MAX_FACTOR_ROWS];
};

/* Adds the factor's rows from `first` on, and returns how many there was room for. */
size_t factor_rows_add(struct factor_rows *factor_rows, const struct factor *factor, size_t first);

struct bottleneck {
    float *data;
    size_t row_stride;
    float scale; /* applied by the function that takes this */
};

/* bottleneck = scale x factorᵀ */
void low_rank_project_stacked(const struct family *family, const struct factor_rows *factor_rows,
                              const struct rows *rows, const float *x,
                              const struct bottleneck *bottleneck);
void low_rank_project(const struct family *family, const struct factor *factor,
                      const struct rows *rows, const float *x, const struct bottleneck *bottleneck);

/*
 * The calling thread's share of that. Threads take some rows and some ranks, whichever way has
 * each of them read the least.
 */
void low_rank_project_share(const struct loraprof_context *context, const struct factor *factor,
                            const struct rows *rows, const float *x,
                            const struct bottleneck *bottleneck);

/* The same for one row and a rank of SHALLOW_DEPTH at most, which is one tile. */
static inline void low_rank_project_row(const struct family *family, const struct factor *factor,
                                        const float *x, float scale, float *bottleneck)
{
    const float *const factor_rows[SHALLOW_DEPTH] = {factor->data,
                                                     factor->data + factor->rank_stride};
    struct dot_tile tile;
    tile.x[0] = x;
    tile.a = factor_rows;
    tile.a_chunk = factor->chunk_stride;
    tile.first = tile.ahead = 0;
    tile.end = factor->length;
    tile.bottleneck = bottleneck;
    tile.bottleneck_row = factor->rank;
    tile.scale = scale;
    family->factors[factor->dtype]->dot[0][factor->rank - 1](&tile);
}

/* y += scale bottleneck factor, in these panels of y */
void low_rank_expand(const struct family *family, const struct factor *factor,
                     const struct rows *rows, const struct bottleneck *bottleneck,
                     struct span panels, float *y);

/* Describes the product of the bottleneck and the factor, from the given panel on. */
static inline struct product low_rank_product(const struct factor *factor, const float *bottleneck,
                                              size_t row_stride, size_t panel)
{
    return (struct product){
        .left = bottleneck,
        .left_row = row_stride,
        .left_step = 1,
        .right = factor->data + panel * factor->chunk_stride,
        .right_step = factor->rank_stride,
        .right_panel = factor->chunk_stride,
        .depth = factor->rank,
    };
}

#endif
