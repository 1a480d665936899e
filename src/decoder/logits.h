/* What a row of logits says as a distribution over the vocabulary. Figures are in nats. */
#ifndef DECODER_LOGITS_H
#define DECODER_LOGITS_H

#include <stddef.h>

/* The negative log-likelihood of one token. */
double logits_loss(const float *logits, size_t count, size_t token);

/* KL(softmax(reference) ‖ softmax(logits)) */
double logits_divergence(const float *reference, const float *logits, size_t count);

/* The token at this quantile, from 0 to 1. A uniform one samples at temperature 1. */
size_t logits_sample(const float *logits, size_t count, double quantile);

#endif
