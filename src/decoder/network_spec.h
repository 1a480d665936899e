/* The sizes of a Llama decoder and of its adapters, as plain data. */
#ifndef DECODER_NETWORK_SPEC_H
#define DECODER_NETWORK_SPEC_H

#include "base/error.h"
#include "kernels/dtype.h"
#include "model/model.h"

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

struct network_spec {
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
bool network_spec_take_sizes(struct network_spec *net, const struct model *model,
                             struct error *error);

/* Gives this rank to the projection in so many more blocks, or in all that have none yet. */
void network_spec_adapt(struct network_spec *net, enum projection projection, size_t rank,
                        size_t blocks);

/* The highest in any block. */
size_t network_spec_rank(const struct network_spec *net, enum projection projection);

/* Of any projection. */
size_t network_spec_highest_rank(const struct network_spec *net);

/* These describe weights that have no memory yet. */
struct loraprof_weights network_spec_weights(const struct network_spec *net,
                                             enum projection projection);
struct loraprof_adapter network_spec_adapter(const struct network_spec *net,
                                             enum projection projection, size_t rank);

/* How many times the model has the projection. */
size_t network_spec_count(const struct network_spec *net, enum projection projection);

/* Of the base weights, of one adapter, and of one token's keys and values. */
size_t network_spec_weight_bytes(const struct network_spec *net);
size_t network_spec_adapter_bytes(const struct network_spec *net);
size_t network_spec_token_bytes(const struct network_spec *net);

#endif
