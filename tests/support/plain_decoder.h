/* A Llama forward pass in plain double precision, with no cache, pages or batches. */
#ifndef SUPPORT_PLAIN_DECODER_H
#define SUPPORT_PLAIN_DECODER_H

#include "decoder/network.h"

enum { PLAIN_TOKENS = 12, PLAIN_WIDTH = 128, NO_ADAPTER = -1 };

struct plain_rows {
    double at[PLAIN_TOKENS][PLAIN_WIDTH];
};

/* The logits after each token. It uses the network's rounded weights, and rounds x as they do. */
struct plain_rows plain_decoder_logits(const struct network *network, int adapter,
                                       const uint32_t tokens[PLAIN_TOKENS]);

#endif
