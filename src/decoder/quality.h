/* What quantising and merging do to the logits of random weights, which is only indicative. */
#ifndef DECODER_QUALITY_H
#define DECODER_QUALITY_H

#include "decoder/weights.h"

enum { QUALITY_TOKENS = 32 };

/* KL divergences in nats: means over the positions of one random prompt, with the first adapter. */
struct quality {
    double quantised; /* of the spec's number types from f32 */
    double merged;    /* of the merged adapter from the unmerged, both in those types */
};

/* The memory that quality_measure() takes. It holds one block at a time. */
size_t quality_bytes(const struct decoder_spec *spec, struct decoder_threads threads);

/* False with an error, which is left as it was if the hook said to stop. */
bool quality_measure(const struct decoder_spec *spec, struct weight_source source,
                     struct decoder_threads threads, uint64_t prompt_seed,
                     struct progress_hook hook, struct quality *quality, struct error *error);

#endif
