/* The sizes, settings and number types of a Llama decoder and its adapters, as plain data. */
#ifndef DECODER_SPEC_H
#define DECODER_SPEC_H

#include "base/error.h"
#include "kernels/dtype.h"
#include "model/layer_types.h"

enum { MAX_BLOCKS = 256 };

/* Every block has the first seven. The model has one head, which is filed under block 0. */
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

struct decoder_spec {
    size_t hidden, intermediate, blocks, vocabulary;
    size_t heads, kv_heads, head_dim; /* kv_heads divides heads, and head_dim is even */
    double rms_norm_eps, rope_theta;
    uint8_t dtypes[PROJECTION_COUNT][MAX_BLOCKS]; /* each tensor's enum dtype */
    size_t adapters;
    enum adapter_dtype adapter_dtype;
    uint16_t ranks[PROJECTION_COUNT][MAX_BLOCKS]; /* of every adapter; 0 where not adapted */
};

/* Serving needs every block in memory. For one pass, blocks can share memory in turn. */
enum residency { ALL_BLOCKS_RESIDENT, ONE_BLOCK_RESIDENT };

/* As models name them: "q_proj". */
extern const char *const projection_names[PROJECTION_COUNT];

/* Copies the model's sizes and settings, and leaves the rest. Refuses any but a Llama decoder. */
bool decoder_spec_set_model(struct decoder_spec *spec, const struct model *model,
                            struct error *error);

/* For every tensor. */
void decoder_spec_set_dtype(struct decoder_spec *spec, enum dtype dtype);

/* For a model that decoder_spec_set_model() took, and whose types we all have kernels for. */
void decoder_spec_set_types(struct decoder_spec *spec, size_t choice, const struct model *model);

/* PROJECTION_COUNT for a module that the decoder does not have. */
enum projection projection_named(const char *module);

/* Gives this rank to the projection in the first blocks that have none yet, `blocks` at most. */
void decoder_spec_adapt(struct decoder_spec *spec, enum projection projection, size_t rank,
                        size_t blocks);

/* The highest rank of one projection in any block, and of all projections. */
size_t decoder_spec_rank(const struct decoder_spec *spec, enum projection projection);
size_t decoder_spec_highest_rank(const struct decoder_spec *spec);

/* How many blocks have the projection: all of them, or 1 for the head. */
static inline size_t decoder_spec_blocks(const struct decoder_spec *spec,
                                         enum projection projection)
{
    return projection == PROJECT_HEAD ? 1 : spec->blocks;
}

/* A tensor's shape and type, and its adapter's shape. `packed` is NULL. */
struct loraprof_weights decoder_spec_weights(const struct decoder_spec *spec, size_t block,
                                             enum projection projection);
struct loraprof_adapter decoder_spec_adapter(const struct decoder_spec *spec, size_t block,
                                             enum projection projection);

/* Of the base weights, of one adapter, and of one token's keys and values. */
size_t decoder_spec_weight_bytes(const struct decoder_spec *spec);
size_t decoder_spec_adapter_bytes(const struct decoder_spec *spec);
size_t decoder_spec_token_bytes(const struct decoder_spec *spec);

#endif
