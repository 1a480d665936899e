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

/* Of one sequence's KV cache in 16 bits. A block with a sliding window keeps only that. */
double footprint_of_cache(const struct model *model, size_t tokens);

#endif
