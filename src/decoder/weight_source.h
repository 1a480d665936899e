/* Where a decoder's weights come from. The decoder owns the memory, and a source fills it. */
#ifndef DECODER_WEIGHT_SOURCE_H
#define DECODER_WEIGHT_SOURCE_H

#include "decoder/spec.h"

/* Tensors may be asked for in any order, and more than once. */
struct weight_source {
    const void *context;

    /*
     * Packs a tensor into `weights`, in the type that `weights` has: with
     * loraprof_weights_pack_blocks() if it is stored in that type. `norm` takes the weight of the
     * RMSNorm before q_proj, gate_proj and the head, and is NULL for the other projections.
     */
    bool (*read_weights)(const void *context, size_t block, enum projection projection,
                         const struct loraprof_weights *weights, float *norm, struct error *error);

    /* Packs A and B of adapter number `index` into `adapter` as `dtype`, and sets its scale. */
    bool (*read_adapter)(const void *context, size_t block, enum projection projection,
                         size_t index, struct loraprof_adapter *adapter, enum loraprof_dtype dtype,
                         struct error *error);
};

#endif
