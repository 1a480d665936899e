/* The thin products that adapters are made of. `narrow` is always rows x rank. */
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

/* Up to this many lines, of one factor or several of one length, are projected together. */
enum { MOST_LINES = 64 };

struct lines {
    size_t count, length, chunk_stride;
    const float *starts[MOST_LINES];
};

/* Adds the factor's lines from `first` on, and returns how many there was room for. */
size_t lines_add(struct lines *lines, const struct factor *factor, size_t first);

struct narrow {
    float *data;
    size_t row_stride;
    float scale; /* applied by the function that takes this */
};

/* narrow = scale x linesᵀ */
void low_rank_project_lines(const struct family *family, const struct lines *lines,
                            const struct rows *rows, const float *x, const struct narrow *narrow);
void low_rank_project(const struct family *family, const struct factor *factor,
                      const struct rows *rows, const float *x, const struct narrow *narrow);

/* The same for one row and a rank of SHALLOW_DEPTH at most, which is one tile. */
static inline void low_rank_project_row(const struct family *family, const struct factor *factor,
                                        const float *x, float scale, float *narrow)
{
    const float *const lines[SHALLOW_DEPTH] = {factor->data, factor->data + factor->rank_stride};
    struct dot_tile tile;
    tile.x[0] = x;
    tile.a = lines;
    tile.a_chunk = factor->chunk_stride;
    tile.first = 0;
    tile.end = factor->length;
    tile.narrow = narrow;
    tile.narrow_row = factor->rank;
    tile.scale = scale;
    family->dot[0][factor->rank - 1](&tile);
}

/* y += scale narrow factor, in these panels of y */
void low_rank_expand(const struct family *family, const struct factor *factor,
                     const struct rows *rows, const struct narrow *narrow, struct span panels,
                     float *y);

/* narrow factor, from the given panel on. */
static inline struct product low_rank_product(const struct factor *factor, const float *narrow,
                                              size_t row_stride, size_t panel)
{
    return (struct product){
        .left = narrow,
        .left_row = row_stride,
        .left_step = 1,
        .right = factor->data + panel * factor->chunk_stride,
        .right_step = factor->rank_stride,
        .right_panel = factor->chunk_stride,
        .depth = factor->rank,
    };
}

#endif
