/* How many adapters fit beside a model and its KV cache. */
#ifndef FEATURES_CHOOSE_SERVING_MEMORY_H
#define FEATURES_CHOOSE_SERVING_MEMORY_H

#include "model/model.h"
#include "report/wording.h"

struct serving_memory {
    size_t sequences, tokens;
    double weight_bytes, cache_bytes;
};

/* `choice` is as in model/layer_types.h. */
struct serving_memory serving_memory_of(const struct model *model, size_t choice, size_t sequences,
                                        size_t tokens);

double serving_memory_adapters(const struct serving_memory *memory, double limit,
                               double adapter_bytes);

/* Sentences on what the model takes of the limit, and how many such adapters the rest holds. */
struct remark serving_memory_say(const struct serving_memory *memory, double limit,
                                 double adapter_bytes);

#endif
