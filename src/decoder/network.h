/* A decoder's weights and its adapters: random, packed, and each in memory of its own. */
#ifndef DECODER_NETWORK_H
#define DECODER_NETWORK_H

#include "base/arena.h"
#include "decoder/network_spec.h"

struct network {
    struct network_spec spec;
    size_t held_blocks; /* all, or 1: block i lies in place i % held_blocks */
    struct network_part {
        char *weights;
        size_t weights_stride;
        char *factors[MAX_BLOCKS];
        struct loraprof_adapter *adapters; /* by place, then by adapter */
        float *gains;                      /* by place */
    } parts[PROJECTION_COUNT];
    float *noise;
};

struct network_layer {
    struct loraprof_weights weights;
    const struct loraprof_adapter *adapters; /* all of them, or NULL if this is no target */
    const float *gains; /* of the RMSNorm before the query, the gate and the head; else NULL */
};

/* To serve, hold every block. A single pass needs only one, and fills it anew for each. */
void network_lay_out(struct network *network, const struct network_spec *net, size_t held_blocks,
                     struct arena *arena);

/* The values follow from the seed, whatever the number type. The head is in block 0. */
void network_fill_weights(const struct network *network, size_t block, enum projection projection);
void network_fill_adapter(const struct network *network, size_t block, enum projection projection,
                          size_t adapter);

struct network_layer network_layer(const struct network *network, size_t block,
                                   enum projection projection);

/* The embedding is tied to the head. */
void network_embed(const struct network *network, uint32_t token, float *hidden);

#endif
