/* The sizes of a Llama decoder and of its adapters, as plain data. */
#ifndef SERVING_BLUEPRINT_H
#define SERVING_BLUEPRINT_H

#include "base/error.h"
#include "model/model.h"
#include "workloads/problem.h"

enum { MAX_BLOCKS = 256 };

/* Each block has all but the last. */
enum projection {
    PROJECT_QUERY,
    PROJECT_KEY,
    PROJECT_VALUE,
    PROJECT_OUTPUT,
    PROJECT_GATE,
    PROJECT_UP,
    PROJECT_DOWN,
    PROJECT_HEAD,
    PROJECTION_COUNT
};

struct blueprint {
    size_t hidden, intermediate, blocks, vocabulary;
    size_t heads, kv_heads, head_dim; /* kv_heads divides heads, and head_dim is even */
    enum dtype dtype;
    size_t adapters;
    uint16_t ranks[PROJECTION_COUNT][MAX_BLOCKS]; /* 0 where not adapted; the head is in block 0 */
    double adapter_size;                          /* ‖s B A‖ / ‖W‖ */
    uint64_t seed;
};

/* As models name them: "q_proj". */
extern const char *const projection_names[PROJECTION_COUNT];

/* Sets the sizes, and leaves the rest. Refuses any but a Llama decoder. */
bool blueprint_take_sizes(struct blueprint *blueprint, const struct model *model,
                          struct error *error);

/* Gives this rank to the projection in so many more blocks, or in all that have none yet. */
void blueprint_adapt(struct blueprint *blueprint, enum projection projection, size_t rank,
                     size_t blocks);

/* The highest in any block. */
size_t blueprint_rank(const struct blueprint *blueprint, enum projection projection);

/* Of any projection. */
size_t blueprint_highest_rank(const struct blueprint *blueprint);

/* These describe weights that have no memory yet. */
struct loraprof_weights blueprint_weights(const struct blueprint *blueprint,
                                          enum projection projection);
struct loraprof_adapter blueprint_adapter(const struct blueprint *blueprint,
                                          enum projection projection, size_t rank);

/* How many times the model has the projection. */
size_t blueprint_count(const struct blueprint *blueprint, enum projection projection);

/* Of the base weights, of one adapter, and of one token's keys and values. */
size_t blueprint_weight_bytes(const struct blueprint *blueprint);
size_t blueprint_adapter_bytes(const struct blueprint *blueprint);
size_t blueprint_token_bytes(const struct blueprint *blueprint);

#endif
