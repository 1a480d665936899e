#include "decoder/network_spec.h"

#include "base/sizes.h"

/* B is made to suit it, so it changes neither times nor logits. */
#define ADAPTER_SCALE 2

const char *const projection_names[PROJECTION_COUNT] = {
    "q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj", "lm_head"};

bool network_spec_take_sizes(struct network_spec *net, const struct model *model,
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
    net->hidden = sizes[SIZE_HIDDEN];
    net->intermediate = sizes[SIZE_INTERMEDIATE];
    net->blocks = sizes[SIZE_BLOCKS];
    net->vocabulary = sizes[SIZE_VOCABULARY];
    net->heads = sizes[SIZE_HEADS];
    net->kv_heads = sizes[SIZE_KV_HEADS];
    net->head_dim = sizes[SIZE_HEAD_DIM];
    return true;
}

void network_spec_adapt(struct network_spec *net, enum projection projection, size_t rank,
                        size_t blocks)
{
    for (size_t block = 0; blocks > 0 && block < network_spec_count(net, projection); block++) {
        if (net->ranks[projection][block] == 0) {
            net->ranks[projection][block] = (uint16_t)rank;
            blocks--;
        }
    }
}

size_t network_spec_rank(const struct network_spec *net, enum projection projection)
{
    size_t rank = 0;
    for (size_t block = 0; block < network_spec_count(net, projection); block++)
        rank = size_max(rank, net->ranks[projection][block]);
    return rank;
}

size_t network_spec_highest_rank(const struct network_spec *net)
{
    size_t rank = 0;
    for (enum projection projection = 0; projection < PROJECTION_COUNT; projection++)
        rank = size_max(rank, network_spec_rank(net, projection));
    return rank;
}

struct loraprof_weights network_spec_weights(const struct network_spec *net,
                                             enum projection projection)
{
    const size_t hidden = net->hidden, query = net->heads * net->head_dim;
    const size_t key_value = net->kv_heads * net->head_dim;
    const size_t shapes[PROJECTION_COUNT][2] = {
        [PROJECT_QUERY] = {hidden, query},
        [PROJECT_KEY] = {hidden, key_value},
        [PROJECT_VALUE] = {hidden, key_value},
        [PROJECT_OUTPUT] = {query, hidden},
        [PROJECT_GATE] = {hidden, net->intermediate},
        [PROJECT_UP] = {hidden, net->intermediate},
        [PROJECT_DOWN] = {net->intermediate, hidden},
        [PROJECT_HEAD] = {hidden, net->vocabulary},
    };
    return (struct loraprof_weights){shapes[projection][0], shapes[projection][1],
                                     dtype_in_library(net->dtype), NULL};
}

struct loraprof_adapter network_spec_adapter(const struct network_spec *net,
                                             enum projection projection, size_t rank)
{
    const struct loraprof_weights weights = network_spec_weights(net, projection);
    return (struct loraprof_adapter){weights.in, weights.out, rank, ADAPTER_SCALE, NULL};
}

size_t network_spec_count(const struct network_spec *net, enum projection projection)
{
    return projection == PROJECT_HEAD ? 1 : net->blocks;
}

size_t network_spec_weight_bytes(const struct network_spec *net)
{
    size_t bytes = 0;
    for (enum projection projection = 0; projection < PROJECTION_COUNT; projection++) {
        const struct loraprof_weights weights = network_spec_weights(net, projection);
        bytes = size_add(bytes, size_multiply(network_spec_count(net, projection),
                                              loraprof_weights_bytes(&weights)));
    }
    return bytes;
}

size_t network_spec_adapter_bytes(const struct network_spec *net)
{
    size_t bytes = 0;
    for (enum projection projection = 0; projection < PROJECTION_COUNT; projection++) {
        for (size_t block = 0; block < network_spec_count(net, projection); block++) {
            const struct loraprof_adapter adapter =
                network_spec_adapter(net, projection, net->ranks[projection][block]);
            bytes = size_add(bytes, loraprof_adapter_bytes(&adapter));
        }
    }
    return bytes;
}

size_t network_spec_token_bytes(const struct network_spec *net)
{
    return 2 * net->blocks * net->kv_heads * net->head_dim * sizeof(float);
}
