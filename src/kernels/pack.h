/*
 * W and B are packed as panels of PANEL outputs, each holding its outputs side by side for every
 * input in turn, so that a tile reads whole cache lines in order. A stays as rows.
 * Whatever pads either is zero.
 */
#ifndef KERNELS_PACK_H
#define KERNELS_PACK_H

#include "base/sizes.h"
#include "kernels/family.h"

static inline size_t pack_panel_count(size_t out)
{
    return size_divide_up(out, PANEL);
}

/* Floats from row to row: whole cache lines, and not so round a number that rows share cache sets.
 */
static inline size_t pack_row_stride(size_t length)
{
    const size_t lines = size_divide_up(length, PANEL);
    return (lines + (lines % 16 == 0)) * PANEL;
}

static inline float *pack_a(const struct loraprof_adapter *adapter)
{
    return adapter->packed;
}

static inline float *pack_b(const struct loraprof_adapter *adapter)
{
    return pack_a(adapter) + adapter->rank * pack_row_stride(adapter->in);
}

#endif
