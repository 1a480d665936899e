#ifndef KERNELS_LOW_RANK_H
#define KERNELS_LOW_RANK_H

#include "kernels/tiling.h"

/* narrow = s x Aᵀ, which is rows x rank. */
void low_rank_project(const struct family *family, const struct loraprof_adapter *adapter,
                      size_t rows, const float *x, float *narrow);

/* narrow Bᵀ, from the given panel on. */
static inline struct product low_rank_product(const struct loraprof_adapter *adapter,
                                              const float *narrow, size_t panel)
{
    return (struct product){
        .left = narrow,
        .left_row = adapter->rank,
        .left_step = 1,
        .panels = pack_b(adapter) + panel * adapter->rank * PANEL,
        .panel_stride = adapter->rank * PANEL,
        .depth = adapter->rank,
    };
}

#endif
