/* A source of random weights, scaled so that activations stay near 1 as in a trained model. */
#ifndef DECODER_RANDOM_WEIGHTS_H
#define DECODER_RANDOM_WEIGHTS_H

#include "decoder/weight_source.h"

struct random_weights {
    uint64_t seed;       /* it gives the same values, before quantising, for every number type */
    size_t blocks;       /* of the model */
    double adapter_size; /* ‖s B A‖ / ‖W‖ */
};

/* The source borrows `settings`. */
struct weight_source random_weights_source(const struct random_weights *settings);

#endif
