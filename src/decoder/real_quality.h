/* What quantising and merging do to a real model's logits, on text that the model samples. */
#ifndef DECODER_REAL_QUALITY_H
#define DECODER_REAL_QUALITY_H

#include "decoder/quality.h"
#include "model/read/model_source.h"

/*
 * `words` name a model's weights, and an adapter with tensors or none. Without one, `merged` is
 * NaN. Only the weights are quantised; activations stay in f32. False with an error, which is left
 * as it was if the hook said to stop.
 */
bool real_quality_measure(const struct model_words *words, const struct decoder_spec *types,
                          struct decoder_threads threads, uint64_t seed, struct progress_hook hook,
                          struct quality *quality, struct error *error);

#endif
