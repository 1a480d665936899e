/* A decoder's weights and adapters in memory, packed for the kernels. */
#ifndef DECODER_WEIGHTS_H
#define DECODER_WEIGHTS_H

#include "base/arena.h"
#include "decoder/decoder.h"
#include "decoder/progress_hook.h"
#include "decoder/weight_source.h"

struct decoder_layer {
    struct loraprof_weights base;
    struct loraprof_adapter *adapters; /* spec.adapters of them, or NULL if it is not adapted */
    char *adapter_data;
    float *norm; /* the weight of the RMSNorm before q_proj, gate_proj and the head; else NULL */
};

struct decoder_weights {
    struct decoder_spec spec;
    struct decoder_layer layers[MAX_BLOCKS][PROJECTION_COUNT];
};

void decoder_weights_lay_out(struct decoder_weights *weights, const struct decoder_spec *spec,
                             enum residency residency, struct arena *arena);

/*
 * Reads one layer, with its adapters, and reports `fraction` to the hook as it goes. False with an
 * error, which is left as it was if the hook said to stop.
 */
bool decoder_weights_load_layer(const struct decoder_weights *weights, struct weight_source source,
                                size_t block, enum projection projection, struct progress_hook hook,
                                double fraction, struct error *error);

/* The same for every layer. */
bool decoder_weights_load(const struct decoder_weights *weights, struct weight_source source,
                          struct progress_hook hook, struct error *error);

/* It borrows the weights. The embedding is tied to the head, and there are no biases. */
struct decoder_model decoder_weights_model(struct decoder_weights *weights);

#endif
