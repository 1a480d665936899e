#include "model/read/model_config.h"

#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "io/input_file.h"
#include "io/json_file.h"
#include "model/architecture.h"
#include "model/read/hub_folder.h"

static const char config_name[] = "config.json";

/* The key that the config uses for this size, or else the usual key. NULL if there is none. */
static const char *key_of(const json_t *section, const struct architecture *architecture,
                          enum model_size size)
{
    const char *const *const keys = architecture->keys->of[size];
    for (size_t i = 0; i < MAX_KEY_SPELLINGS && keys[i]; i++)
        if (json_file_get(section, keys[i]))
            return keys[i];
    return keys[0];
}

static bool read_stated(const json_t *section, const struct architecture *architecture,
                        enum model_size first, enum model_size end, size_t *sizes,
                        struct error *error)
{
    for (enum model_size size = first; size < end; size++) {
        const char *const key = key_of(section, architecture, size);
        sizes[size] = architecture->defaults[size];
        if (key && !json_file_size(json_file_get(section, key), key, 1, MAX_DIMENSION, &sizes[size],
                                   error))
            return false;
    }
    return true;
}

/* Only here does null differ from a missing key: it means as many KV heads as query heads. */
static void derive_kv_heads(const json_t *section, const struct architecture *architecture,
                            size_t *sizes)
{
    const json_t *const stated =
        json_object_get(section, key_of(section, architecture, SIZE_KV_HEADS));
    const size_t heads = sizes[SIZE_HEADS];
    if (!sizes[SIZE_KV_HEADS] || json_is_null(stated))
        sizes[SIZE_KV_HEADS] = heads;
    else if (!stated)
        sizes[SIZE_KV_HEADS] = size_min(sizes[SIZE_KV_HEADS], heads);
}

/* Early Falcon-40B configs have n_head_kv, and no new_decoder_architecture. */
static bool read_multi_query(const json_t *section, size_t *sizes, struct error *error)
{
    bool is_new = json_file_get(section, "n_head_kv"), has_one = true;
    if (!json_file_switch(section, "new_decoder_architecture", &is_new, error) ||
        !json_file_switch(section, "multi_query", &has_one, error))
        return false;
    if (!is_new)
        sizes[SIZE_KV_HEADS] = has_one ? 1 : sizes[SIZE_HEADS];
    return true;
}

/* Fills in the sizes that follow from the others where nothing states them. */
static bool derive_sizes(const json_t *section, const struct architecture *architecture,
                         size_t *sizes, struct error *error)
{
    const size_t hidden = sizes[SIZE_HIDDEN], heads = sizes[SIZE_HEADS];
    derive_kv_heads(section, architecture, sizes);
    if ((architecture->traits & MULTI_QUERY) && !read_multi_query(section, sizes, error))
        return false;
    if ((architecture->traits & FOURFOLD_MLP) && !sizes[SIZE_INTERMEDIATE])
        sizes[SIZE_INTERMEDIATE] = 4 * hidden;
    if (key_of(section, architecture, SIZE_DECODER_BLOCKS) && !sizes[SIZE_DECODER_BLOCKS])
        sizes[SIZE_DECODER_BLOCKS] = sizes[SIZE_BLOCKS];
    if (sizes[SIZE_HEAD_DIM] || !heads)
        return true;
    sizes[SIZE_HEAD_DIM] = hidden / heads;
    return hidden % heads == 0 ||
           FAIL(error, "%s %zu is not a multiple of %s %zu: %s",
                key_of(section, architecture, SIZE_HIDDEN), hidden,
                key_of(section, architecture, SIZE_HEADS), heads,
                key_of(section, architecture, SIZE_HEAD_DIM) ? "add head_dim"
                                                             : "correct one of them");
}

static bool check_sizes(const json_t *section, const struct architecture *architecture,
                        const size_t *sizes, struct error *error)
{
    for (enum model_size size = 0; size < SIZE_VISION_HIDDEN; size++) {
        const char *const key = key_of(section, architecture, size);
        if (key && !sizes[size])
            return FAIL(error, "%s is missing: add it, or give the model's weights", key);
    }
    return sizes[SIZE_EXPERTS_PER_TOKEN] <= sizes[SIZE_EXPERTS] ||
           FAIL(error,
                "num_experts_per_tok is %zu, but a block has only %zu experts: correct one of them",
                sizes[SIZE_EXPERTS_PER_TOKEN], sizes[SIZE_EXPERTS]);
}

static bool read_dense_blocks(const json_t *section, struct model *model, struct error *error)
{
    const json_t *const listed = json_file_get(section, "mlp_only_layers");
    const size_t blocks = model->sizes[SIZE_BLOCKS];
    size_t step = 1;
    if (!json_file_size(json_file_get(section, "decoder_sparse_step"), "decoder_sparse_step", 1,
                        MAX_DIMENSION, &step, error))
        return false;
    if (listed && !json_is_array(listed))
        return FAIL(error, "mlp_only_layers must be a list of block numbers");
    if (step == 1 && json_array_size(listed) == 0)
        return true;
    if (blocks > MODEL_MAX_MIXED_BLOCKS)
        return FAIL(error,
                    "it has %zu blocks, some without experts: the limit for such a model is %d",
                    blocks, MODEL_MAX_MIXED_BLOCKS);
    for (size_t block = 0; block < blocks; block++)
        model->is_dense[block] = (block + 1) % step != 0;
    for (size_t i = 0, block = 0; i < json_array_size(listed); i++) {
        if (!json_file_size(json_array_get(listed, i), "an entry of mlp_only_layers", 0,
                            MAX_DIMENSION, &block, error))
            return false;
        if (block < blocks)
            model->is_dense[block] = true;
    }
    return true;
}

static bool read_flags(const json_t *config, const struct architecture *architecture,
                       struct model *model, struct error *error)
{
    const char *const activation = json_string_value(json_object_get(config, "feed_forward_proj"));
    bool cross_attends = false;
    model->is_tied = architecture->traits & TIED;
    model->is_gated = activation && text_starts_with(activation, "gated");
    if (!json_file_switch(config, "tie_word_embeddings", &model->is_tied, error) ||
        !json_file_switch(config, "add_cross_attention", &cross_attends, error))
        return false;
    if ((architecture->traits & MAY_CROSS_ATTEND) && cross_attends)
        return FAIL(error,
                    "add_cross_attention adds layers that are not known: give the model's weights");
    return !(architecture->traits & MIXED_BLOCKS) || read_dense_blocks(config, model, error);
}

static bool read_biases(const json_t *section, const struct architecture *architecture,
                        struct model *model, struct error *error)
{
    bool has_all = architecture->traits & BIASED;
    if ((architecture->traits & MULTI_QUERY) && !json_file_switch(section, "bias", &has_all, error))
        return false;
    model->has_attention_bias = model->has_mlp_bias = has_all;
    return json_file_switch(section, "attention_bias", &model->has_attention_bias, error) &&
           json_file_switch(section, "mlp_bias", &model->has_mlp_bias, error);
}

static bool read_class(const json_t *config, struct model *model, struct error *error)
{
    model->class = model_class_named(
        json_string_value(json_array_get(json_object_get(config, "architectures"), 0)));
    model->labels = json_object_size(json_object_get(config, "id2label"));
    return json_file_size(json_file_get(config, "num_labels"), "num_labels", 0, MAX_DIMENSION,
                          &model->labels, error);
}

/* The defaults are transformers'. Its version 5 moved rope_theta into rope_parameters. */
static void read_decoder_settings(const json_t *config, struct model *model)
{
    const json_t *const eps = json_file_get(config, "rms_norm_eps");
    const json_t *theta = json_file_get(json_object_get(config, "rope_parameters"), "rope_theta");
    theta = theta ? theta : json_file_get(config, "rope_theta");
    model->rms_norm_eps = eps ? json_number_value(eps) : 1e-6;
    model->rope_theta = theta ? json_number_value(theta) : 1e4;
}

/* As transformers reads them. The model starts zeroed. */
static bool read_sizes_and_flags(const json_t *config, const struct architecture *architecture,
                                 struct model *model, struct error *error)
{
    const json_t *const text =
        architecture->section ? json_object_get(config, architecture->section) : config;
    const json_t *const vision = json_object_get(config, "vision_config");
    if (!json_is_object(text))
        return FAIL(error, "%s is missing, where a %s model keeps its sizes", architecture->section,
                    architecture->type);
    if (architecture->traits & LLAMA_DECODER)
        read_decoder_settings(text, model);
    return read_stated(text, architecture, 0, SIZE_VISION_HIDDEN, model->sizes, error) &&
           (!json_is_object(vision) || read_stated(vision, architecture, SIZE_VISION_HIDDEN,
                                                   MODEL_SIZE_COUNT, model->sizes, error)) &&
           derive_sizes(text, architecture, model->sizes, error) &&
           check_sizes(text, architecture, model->sizes, error) &&
           read_biases(text, architecture, model, error) && read_class(config, model, error) &&
           read_flags(config, architecture, model, error);
}

static bool find_in_folder(const char *folder, struct path *file, struct error *error)
{
    struct path files;
    if (!hub_resolve(folder, &files, error))
        return false;
    *file = path_join(files.text, config_name);
    if (hub_has_entry(files.text, config_name))
        return true;
    if (hub_has_entry(files.text, "adapter_config.json"))
        return FAIL(error, "this folder holds an adapter and no config.json: give it as --adapter");
    return FAIL(
        error,
        "this folder has no config.json, safetensors or GGUF file: give a model's own folder");
}

static bool explain_missing_type(const json_t *config, struct error *error)
{
    if (!json_object_get(config, "peft_type") && !json_object_get(config, "target_modules") &&
        !json_object_get(config, "lora_parameters"))
        return FAIL(error, "no model_type is named: give a model's config.json, or its weights");
    const char *const base = json_string_value(json_object_get(config, "base_model_name_or_path"));
    return FAIL(
        error,
        "this is an adapter's config, which holds no layer sizes: give it as --adapter, and "
        "as --model the weights or the config.json of %.120s",
        base && base[0] ? base : "its base model");
}

static bool check_widths(const struct model *model, struct error *error)
{
    for (size_t i = 0; i < model->layer_count; i++) {
        const struct model_layer *const layer = &model->layers[i];
        if (layer->in > MAX_DIMENSION || layer->out > MAX_DIMENSION)
            return FAIL(error, "%s would be %zux%zu, and dimensions are limited to %d",
                        layer->module, layer->in, layer->out, MAX_DIMENSION);
    }
    return true;
}

bool model_config_parse(const json_t *config, struct model *model, struct error *error)
{
    const char *const type = json_string_value(json_object_get(config, "model_type"));
    if (!type)
        return explain_missing_type(config, error);
    const struct architecture *const architecture = architecture_find(type);
    if (!architecture) {
        char known[240];
        architecture_list(known, sizeof known);
        return FAIL(error,
                    "unknown model_type '%.40s': give its weights, in safetensors or GGUF, or time "
                    "single layers with `loraprof run --dim INxOUT` (a config alone does for %s)",
                    type, known);
    }
    if (!read_sizes_and_flags(config, architecture, model, error))
        return false;
    architecture_build(architecture, model);
    return check_widths(model, error);
}

bool model_config_read(const char *path, struct model *model, struct error *error)
{
    struct path file;
    if (!path[0])
        return FAIL(error, "the model's path is empty: give a config.json or its folder");
    if (!path_is_folder(path))
        text_copy(file.text, sizeof file.text, path);
    else if (!find_in_folder(path, &file, error))
        return input_file_add_path(path, error);
    *model = (struct model){0};
    hub_name(file.text, strcmp(basename(file.text), config_name) == 0, model->name,
             sizeof model->name);
    json_t *const config = json_file_read(file.text, error);
    const bool ok = config && model_config_parse(config, model, error);
    json_decref(config);
    return ok || input_file_add_path(file.text, error);
}
