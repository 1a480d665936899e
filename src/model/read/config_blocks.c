#include "model/read/config_blocks.h"

#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "io/json_file.h"
#include "model/read/stated.h"

struct blocks {
    const json_t *config;
    size_t count;
    unsigned char *flags;
    bool overflows; /* a block past the limit would need a flag */
    struct error *error;
};

static void flag(struct blocks *blocks, size_t block, unsigned flags)
{
    if (block < size_min(blocks->count, MODEL_MAX_MIXED_BLOCKS))
        blocks->flags[block] |= (unsigned char)flags;
    else
        blocks->overflows |= block < blocks->count;
}

static bool read_count(const struct blocks *blocks, const char *key, size_t least, size_t *count)
{
    return json_file_size(json_file_get(blocks->config, key), key, least, MAX_DIMENSION, count,
                          blocks->error);
}

static bool flag_listed(struct blocks *blocks, const char *key, unsigned flags)
{
    const json_t *const listed = json_file_get(blocks->config, key);
    if (listed && !json_is_array(listed))
        return FAIL(blocks->error, "%s must be a list of block numbers", key);
    for (size_t i = 0, block = 0; i < json_array_size(listed); i++) {
        if (!json_file_size(json_array_get(listed, i), "an entry", 0, MAX_DIMENSION, &block,
                            blocks->error))
            return FAIL(blocks->error, "in %s, %s", key, blocks->error->message);
        flag(blocks, block, flags);
    }
    return true;
}

/* Only the last block of each step has experts. */
static bool flag_dense_by_step(struct blocks *blocks, const char *key)
{
    size_t step = 1;
    if (!read_count(blocks, key, 1, &step))
        return false;
    for (size_t block = 0; block < blocks->count; block++)
        if ((block + 1) % step != 0)
            flag(blocks, block, BLOCK_DENSE);
    return true;
}

static bool read_qwen_mixture(struct blocks *blocks)
{
    return flag_dense_by_step(blocks, "decoder_sparse_step") &&
           flag_listed(blocks, "mlp_only_layers", BLOCK_DENSE);
}

/* Without a list of layer_types, the last block of each interval has full attention. */
static bool flag_full(struct blocks *blocks, size_t interval)
{
    const json_t *const types = json_file_get(blocks->config, "layer_types");
    if (types && json_array_size(types) != blocks->count)
        return FAIL(blocks->error,
                    "layer_types must list one type for each of the %zu blocks: correct it, or "
                    "num_hidden_layers",
                    blocks->count);
    for (size_t block = 0; block < blocks->count; block++) {
        const char *const type = json_string_value(json_array_get(types, block));
        if (types && !type)
            return FAIL(blocks->error,
                        "layer_types must be a list of names, as \"full_attention\"");
        if (type ? strcmp(type, "full_attention") == 0 || strcmp(type, "attention") == 0
                 : (block + 1) % interval == 0)
            flag(blocks, block, BLOCK_FULL);
    }
    return true;
}

static bool read_qwen_hybrid(struct blocks *blocks)
{
    size_t interval = 4;
    return read_count(blocks, "full_attention_interval", 1, &interval) &&
           flag_full(blocks, interval) && read_qwen_mixture(blocks);
}

static bool read_deepseek(struct blocks *blocks, size_t dense)
{
    if (!read_count(blocks, "first_k_dense_replace", 0, &dense))
        return false;
    for (size_t block = 0; block < dense; block++)
        flag(blocks, block, BLOCK_DENSE);
    return true;
}

static bool read_llama4(struct blocks *blocks)
{
    if (!json_file_get(blocks->config, "moe_layers"))
        return flag_dense_by_step(blocks, "interleave_moe_layer_step");
    if (!flag_listed(blocks, "moe_layers", BLOCK_DENSE))
        return false;
    /* The list is of the others. */
    blocks->overflows |= blocks->count > MODEL_MAX_MIXED_BLOCKS;
    for (size_t block = 0; block < size_min(blocks->count, MODEL_MAX_MIXED_BLOCKS); block++)
        blocks->flags[block] ^= BLOCK_DENSE;
    return true;
}

static bool read_mllama(struct blocks *blocks)
{
    static const char key[] = "cross_attention_layers";
    static const size_t usual[] = {3, 8, 13, 18, 23, 28, 33, 38};
    for (size_t i = 0; i < COUNT_OF(usual) && !json_file_get(blocks->config, key); i++)
        flag(blocks, usual[i], BLOCK_CROSS);
    return flag_listed(blocks, key, BLOCK_CROSS);
}

/* Later configs state the heads of each full block in per_layer_config. */
static bool read_full_heads(const struct blocks *blocks, bool has_own_kv_heads, size_t *sizes)
{
    json_t *const each = json_file_get(blocks->config, "per_layer_config");
    const json_t *const first = json_object_iter_value(json_object_iter(each));
    if (each || !has_own_kv_heads || !sizes[SIZE_FULL_KV_HEADS])
        sizes[SIZE_FULL_KV_HEADS] = sizes[SIZE_KV_HEADS];
    if (!each)
        return true;
    sizes[SIZE_FULL_HEAD_DIM] = sizes[SIZE_HEAD_DIM];
    bool are_alike = json_is_object(each);
    for (void *at = json_object_iter(each); at; at = json_object_iter_next(each, at))
        are_alike &= json_equal(first, json_object_iter_value(at)) != 0;
    const struct blocks full = {first, .error = blocks->error};
    return (are_alike ||
            FAIL(blocks->error,
                 "per_layer_config gives its blocks several sizes: give the model's weights")) &&
           read_count(&full, "head_dim", 1, &sizes[SIZE_FULL_HEAD_DIM]) &&
           read_count(&full, "num_key_value_heads", 1, &sizes[SIZE_FULL_KV_HEADS]);
}

static bool read_gemma4(struct blocks *blocks, size_t *sizes)
{
    enum { INTERVAL = 6 };
    bool keys_are_values = false, doubles_mlp = false, has_experts = false;
    size_t sharing = 0;
    if (!json_file_switch(blocks->config, "attention_k_eq_v", &keys_are_values, blocks->error) ||
        !json_file_switch(blocks->config, "use_double_wide_mlp", &doubles_mlp, blocks->error) ||
        !json_file_switch(blocks->config, "enable_moe_block", &has_experts, blocks->error) ||
        !read_count(blocks, "num_kv_shared_layers", 0, &sharing) || !flag_full(blocks, INTERVAL))
        return false;
    if (!has_experts)
        sizes[SIZE_EXPERTS] = sizes[SIZE_EXPERTS_PER_TOKEN] = 0;
    flag(blocks, blocks->count - 1, BLOCK_FULL);
    for (size_t block = 0; block < size_min(blocks->count, MODEL_MAX_MIXED_BLOCKS); block++) {
        if (keys_are_values && blocks->flags[block] & BLOCK_FULL)
            flag(blocks, block, BLOCK_NO_VALUE);
        if (sharing < blocks->count && block + sharing >= blocks->count)
            flag(blocks, block,
                 BLOCK_NO_KEY | BLOCK_NO_VALUE | (doubles_mlp ? BLOCK_DOUBLE_MLP : 0));
    }
    return read_full_heads(blocks, keys_are_values, sizes);
}

static bool read_scheme(struct blocks *blocks, enum block_scheme scheme, size_t *sizes)
{
    switch (scheme) {
    case QWEN_MIXTURE:
        return read_qwen_mixture(blocks);
    case QWEN_HYBRID:
        return read_qwen_hybrid(blocks);
    case DEEPSEEK_V2:
        return read_deepseek(blocks, 0);
    case DEEPSEEK_V3:
        return read_deepseek(blocks, 3);
    case LLAMA4:
        return read_llama4(blocks);
    case MLLAMA:
        return read_mllama(blocks);
    case GEMMA4:
        return read_gemma4(blocks, sizes);
    case ALL_ALIKE:
        break;
    }
    return true;
}

bool config_blocks_read(const json_t *config, enum block_scheme scheme, struct model *model,
                        struct error *error)
{
    struct blocks blocks = {config, model->sizes[SIZE_BLOCKS], model->block_flags, .error = error};
    return read_scheme(&blocks, scheme, model->sizes) &&
           (!blocks.overflows ||
            FAIL(error,
                 "it has %zu blocks of several kinds, and the limit for such a model is %d: time "
                 "single layers with `loraprof run --dim INxOUT`",
                 blocks.count, MODEL_MAX_MIXED_BLOCKS));
}

/* The defaults are those of transformers' config classes. */
void config_blocks_read_window(const json_t *config, const char *type, struct model *model)
{
    static const struct {
        const char *type_start;
        size_t window, interval;
    } families[] = {{"mistral", 4096, 0}, {"ministral3", 0, 0}, {"ministral", 4096, 0},
                    {"mixtral", 0, 0},    {"phi3", 0, 0},       {"qwen", 4096, 0},
                    {"gemma2", 4096, 2},  {"gemma3", 4096, 6},  {"gemma4", 512, 6},
                    {"cohere2", 4096, 4}, {"gpt_oss", 128, 2}};
    const bool is_qwen = text_starts_with(type, "qwen");
    size_t row = 0;
    while (row < COUNT_OF(families) && !text_starts_with(type, families[row].type_start))
        row++;
    if (row == COUNT_OF(families) ||
        (is_qwen && !json_is_true(json_object_get(config, "use_sliding_window"))))
        return;
    const json_t *const window = json_object_get(config, "sliding_window");
    const json_t *const lower = json_file_get(config, "max_window_layers");
    const size_t interval = stated_size(json_object_get(config, "sliding_window_pattern"));
    const size_t full_blocks = !is_qwen ? 0 : lower ? stated_size(lower) : 28;
    model_set_window(model, window ? stated_size(window) : families[row].window,
                     interval ? interval : families[row].interval);
    for (size_t block = 0; block < MODEL_MAX_MIXED_BLOCKS; block++) {
        const char *const kind =
            json_string_value(json_array_get(json_object_get(config, "layer_types"), block));
        if (kind ? strcmp(kind, "sliding_attention") != 0 : block < full_blocks)
            model->block_flags[block] &= (unsigned char)~BLOCK_WINDOW;
        else if (kind)
            model->block_flags[block] |= BLOCK_WINDOW;
    }
}
