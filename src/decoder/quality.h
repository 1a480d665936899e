/* What rounding and merging do to a model's logits. With random weights it is only indicative. */
#ifndef DECODER_QUALITY_H
#define DECODER_QUALITY_H

#include "decoder/progress_hook.h"
#include "decoder/projector.h"

enum { QUALITY_TOKENS = 32 };

/* KL divergences in nats: means over the positions of one random prompt, with the first adapter. */
struct quality {
    double rounded; /* of the network's type, from f32 */
    double merged;  /* of the merged adapter from the unmerged, both in that type */
};

/* It holds one block at a time. */
size_t quality_bytes(const struct network_spec *net, struct projector projector);

/* False with an error, which is empty if the hook said to stop. */
bool quality_measure(const struct network_spec *net, struct projector projector,
                     struct progress_hook hook, struct quality *quality, struct error *error);

/* KL(softmax(reference) ‖ softmax(logits)) */
double quality_divergence(const float *reference, const float *logits, size_t count);

#endif
