/* The memory that a whole model takes, from its sizes alone. */
#ifndef MODEL_FOOTPRINT_H
#define MODEL_FOOTPRINT_H

#include "model/layer_types.h"

struct weight_bytes {
    double quantised; /* of the layers in blocks */
    double plain;     /* of the others, and the embedding */
};

/* Without norms and biases. `choice` is as in layer_types.h. */
struct weight_bytes footprint_of_weights(size_t choice, const struct model *model);

/* Of a KV cache in 16 bits. A sliding window is taken to keep every token. */
double footprint_of_cached_token(const struct model *model);

#endif
