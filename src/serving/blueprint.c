#include "serving/blueprint.h"

#include "base/sizes.h"

/* B is made to suit it, so it changes neither times nor logits. */
#define ADAPTER_SCALE 2

const char *const projection_names[PROJECTION_COUNT] = {
    "q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj", "lm_head"};

bool blueprint_take_sizes(struct blueprint *blueprint, const struct model *model,
                          struct error *error)
{
    const size_t *const sizes = model->sizes;
    if (!model->is_llama_decoder)
        return FAIL(error,
                    "%s is a %s model, and the decoder is Llama's: choose a llama, mistral, qwen2 "
                    "or qwen3 model",
                    model->name, model->type);
    if (sizes[SIZE_BLOCKS] > MAX_BLOCKS)
        return FAIL(error, "%s has %zu blocks: choose a model with %d at most", model->name,
                    sizes[SIZE_BLOCKS], MAX_BLOCKS);
    if (sizes[SIZE_HEADS] % sizes[SIZE_KV_HEADS] != 0)
        return FAIL(error,
                    "%s cannot share %zu KV heads evenly among %zu heads: mend "
                    "num_key_value_heads in its config",
                    model->name, sizes[SIZE_KV_HEADS], sizes[SIZE_HEADS]);
    if (sizes[SIZE_HEAD_DIM] % 2 != 0)
        return FAIL(error,
                    "%s has heads of %zu, and rotary positions turn pairs: make head_dim even",
                    model->name, sizes[SIZE_HEAD_DIM]);
    blueprint->hidden = sizes[SIZE_HIDDEN];
    blueprint->intermediate = sizes[SIZE_INTERMEDIATE];
    blueprint->blocks = sizes[SIZE_BLOCKS];
    blueprint->vocabulary = sizes[SIZE_VOCABULARY];
    blueprint->heads = sizes[SIZE_HEADS];
    blueprint->kv_heads = sizes[SIZE_KV_HEADS];
    blueprint->head_dim = sizes[SIZE_HEAD_DIM];
    return true;
}

void blueprint_adapt(struct blueprint *blueprint, enum projection projection, size_t rank,
                     size_t blocks)
{
    for (size_t block = 0; blocks > 0 && block < blueprint_count(blueprint, projection); block++) {
        if (blueprint->ranks[projection][block] == 0) {
            blueprint->ranks[projection][block] = (uint16_t)rank;
            blocks--;
        }
    }
}

size_t blueprint_rank(const struct blueprint *blueprint, enum projection projection)
{
    size_t rank = 0;
    for (size_t block = 0; block < blueprint_count(blueprint, projection); block++)
        rank = size_max(rank, blueprint->ranks[projection][block]);
    return rank;
}

size_t blueprint_highest_rank(const struct blueprint *blueprint)
{
    size_t rank = 0;
    for (enum projection projection = 0; projection < PROJECTION_COUNT; projection++)
        rank = size_max(rank, blueprint_rank(blueprint, projection));
    return rank;
}

struct loraprof_weights blueprint_weights(const struct blueprint *blueprint,
                                          enum projection projection)
{
    const size_t hidden = blueprint->hidden, query = blueprint->heads * blueprint->head_dim;
    const size_t key_value = blueprint->kv_heads * blueprint->head_dim;
    const size_t shapes[PROJECTION_COUNT][2] = {
        [PROJECT_QUERY] = {hidden, query},
        [PROJECT_KEY] = {hidden, key_value},
        [PROJECT_VALUE] = {hidden, key_value},
        [PROJECT_OUTPUT] = {query, hidden},
        [PROJECT_GATE] = {hidden, blueprint->intermediate},
        [PROJECT_UP] = {hidden, blueprint->intermediate},
        [PROJECT_DOWN] = {blueprint->intermediate, hidden},
        [PROJECT_HEAD] = {hidden, blueprint->vocabulary},
    };
    return (struct loraprof_weights){shapes[projection][0], shapes[projection][1],
                                     dtype_in_library(blueprint->dtype), NULL};
}

struct loraprof_adapter blueprint_adapter(const struct blueprint *blueprint,
                                          enum projection projection, size_t rank)
{
    const struct loraprof_weights weights = blueprint_weights(blueprint, projection);
    return (struct loraprof_adapter){weights.in, weights.out, rank, ADAPTER_SCALE, NULL};
}

size_t blueprint_count(const struct blueprint *blueprint, enum projection projection)
{
    return projection == PROJECT_HEAD ? 1 : blueprint->blocks;
}

size_t blueprint_weight_bytes(const struct blueprint *blueprint)
{
    size_t bytes = 0;
    for (enum projection projection = 0; projection < PROJECTION_COUNT; projection++) {
        const struct loraprof_weights weights = blueprint_weights(blueprint, projection);
        bytes = size_add(bytes, size_multiply(blueprint_count(blueprint, projection),
                                              loraprof_weights_bytes(&weights)));
    }
    return bytes;
}

size_t blueprint_adapter_bytes(const struct blueprint *blueprint)
{
    size_t bytes = 0;
    for (enum projection projection = 0; projection < PROJECTION_COUNT; projection++) {
        for (size_t block = 0; block < blueprint_count(blueprint, projection); block++) {
            const struct loraprof_adapter adapter =
                blueprint_adapter(blueprint, projection, blueprint->ranks[projection][block]);
            bytes = size_add(bytes, loraprof_adapter_bytes(&adapter));
        }
    }
    return bytes;
}

size_t blueprint_token_bytes(const struct blueprint *blueprint)
{
    return 2 * blueprint->blocks * blueprint->kv_heads * blueprint->head_dim * sizeof(float);
}
