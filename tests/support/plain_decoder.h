/* A Llama forward pass in plain double precision, with no cache, pages or batches. */
#ifndef SUPPORT_PLAIN_DECODER_H
#define SUPPORT_PLAIN_DECODER_H

#include "decoder/weights.h"

enum { PLAIN_TOKENS = 12, PLAIN_WIDTH = 128, NO_ADAPTER = -1 };

struct plain_rows {
    double at[PLAIN_TOKENS][PLAIN_WIDTH];
};

/* The logits after each token. It uses the weights as quantised, and quantises x to match. */
struct plain_rows plain_decoder_logits(const struct decoder_weights *weights, int adapter,
                                       const uint32_t tokens[PLAIN_TOKENS]);

#endif
