/* Our own decoder as a load's target. The sides share the weights, but not the KV cache. */
#ifndef FEATURES_LOAD_DECODER_TARGET_H
#define FEATURES_LOAD_DECODER_TARGET_H

#include "features/load/load_spec.h"
#include "features/load/target.h"

/*
 * It takes the topology's first CPUs, as the engine's cases do, so run none of those meanwhile.
 * The thread that starts the load moves off them.
 */
extern const struct load_target decoder_target;

/* The most memory that such a load holds at once. */
size_t decoder_target_bytes(const struct load_spec *spec);

#endif
