#include "model/read/model_config.h"

#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "io/input_file.h"
#include "io/json_file.h"
#include "model/architecture.h"
#include "model/read/config_blocks.h"
#include "model/read/hub_folder.h"
#include "model/read/stated.h"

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

/* For these, 0 or null means that the model has no such part. */
static bool is_optional(const struct architecture *architecture, enum model_size size)
{
    return size == SIZE_QUERY_RANK || size == SIZE_SHARED_EXPERTS || size == SIZE_FULL_KV_HEADS ||
           size == SIZE_PER_LAYER_INPUT || size == SIZE_VISION_EXTRA_BLOCKS ||
           (size == SIZE_EXPERTS && architecture->traits & MAY_BE_DENSE);
}

/* Leaves the size as it is if the config has no list there. */
static void read_length(const json_t *section, const char *key, size_t *size)
{
    const json_t *const list = json_object_getn(section, key, strcspn(key, "["));
    if (json_is_array(list))
        *size = size_min(json_array_size(list), MAX_DIMENSION);
}

static bool read_stated(const json_t *section, const struct architecture *architecture,
                        size_t *sizes, struct error *error)
{
    for (enum model_size size = 0; size < MODEL_SIZE_COUNT; size++) {
        const char *const key = key_of(section, architecture, size);
        const bool may_be_zero = is_optional(architecture, size);
        if (architecture->defaults[size])
            sizes[size] = architecture->defaults[size];
        if (key && strchr(key, '['))
            read_length(section, key, &sizes[size]);
        else if (may_be_zero && json_is_null(json_object_get(section, key)))
            sizes[size] = 0;
        else if (key && !json_file_size(json_file_get(section, key), key, !may_be_zero,
                                        MAX_DIMENSION, &sizes[size], error))
            return false;
    }
    return true;
}

/* Here too null differs from a missing key: it means as many KV heads as query heads. */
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
    for (enum model_size size = 0; size < MODEL_SIZE_COUNT; size++) {
        const char *const key = key_of(section, architecture, size);
        const bool is_of_experts =
            size == SIZE_EXPERTS_PER_TOKEN || size == SIZE_EXPERT_INTERMEDIATE;
        if (key && !sizes[size] && !is_optional(architecture, size) &&
            (!is_of_experts || sizes[SIZE_EXPERTS]))
            return FAIL(error, "%s is missing: add it, or give the model's weights", key);
    }
    return !sizes[SIZE_EXPERTS] || sizes[SIZE_EXPERTS_PER_TOKEN] <= sizes[SIZE_EXPERTS] ||
           FAIL(error, "%s is %zu, but a block has only %zu experts: correct one of them",
                key_of(section, architecture, SIZE_EXPERTS_PER_TOKEN),
                sizes[SIZE_EXPERTS_PER_TOKEN], sizes[SIZE_EXPERTS]);
}

static bool is_zero(const json_t *config, const char *key)
{
    const json_t *const value = json_object_get(config, key);
    return json_is_number(value) && json_number_value(value) == 0;
}

static bool read_flags(const json_t *config, const struct architecture *architecture,
                       struct model *model, struct error *error)
{
    const char *const activation = json_string_value(json_object_get(config, "feed_forward_proj"));
    bool cross_attends = false;
    model->lacks_attention_dropout = is_zero(config, "attn_pdrop") ||
                                     is_zero(config, "attention_probs_dropout_prob") ||
                                     is_zero(config, "attention_dropout");
    model->lacks_residual_dropout = is_zero(config, "resid_pdrop") ||
                                    is_zero(config, "hidden_dropout_prob") ||
                                    is_zero(config, "dropout");
    model->is_gated = activation && text_starts_with(activation, "gated");
    if (!json_file_switch(config, "tie_word_embeddings", &model->is_tied, error) ||
        !json_file_switch(config, "add_cross_attention", &cross_attends, error))
        return false;
    if ((architecture->traits & MAY_CROSS_ATTEND) && cross_attends)
        return FAIL(error,
                    "add_cross_attention adds layers that are not known: give the model's weights");
    if (!config_blocks_read(config, architecture->scheme, model, error))
        return false;
    config_blocks_read_window(config, architecture->type, model);
    model->positions = size_max(stated_size(json_object_get(config, "max_position_embeddings")),
                                stated_size(json_object_get(config, "n_positions")));
    return true;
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

/* As transformers reads them. The model starts with the defaults that depend on a holder. */
static bool read_text_model(const json_t *section, const struct architecture *architecture,
                            struct model *model, struct error *error)
{
    if (architecture->traits & LLAMA_DECODER)
        read_decoder_settings(section, model);
    return read_stated(section, architecture, model->sizes, error) &&
           derive_sizes(section, architecture, model->sizes, error) &&
           check_sizes(section, architecture, model->sizes, error) &&
           read_biases(section, architecture, model, error) &&
           read_flags(section, architecture, model, error);
}

static const char *type_of(const json_t *section)
{
    return json_string_value(json_object_get(section, "model_type"));
}

/* The part of the config that describes a text model inside this one, or NULL. */
static const json_t *find_text_section(const json_t *config)
{
    static const char *const keys[] = {"text_config", "llm_config", "language_config"};
    const json_t *const thinker = json_file_get(config, "thinker_config");
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const json_t *const section = json_object_get(thinker ? thinker : config, keys[i]);
        if (json_is_object(section))
            return section;
    }
    return NULL;
}

static bool refuse_type(const char *type, const char *place, struct error *error)
{
    return FAIL(error,
                "unknown model_type '%.40s'%s: give its weights, in safetensors or GGUF, as they "
                "need no known type; or drop --model, and time "
                "single layers with `loraprof run --dim INxOUT`",
                type, place);
}

/* The two convolutions before the tower leave a quarter of the first one's channels as rows. */
static bool read_audio_input(const json_t *audio, size_t *sizes, struct error *error)
{
    static const char key[] = "subsampling_conv_channels";
    size_t channels[2] = {0};
    for (size_t i = 0; i < COUNT_OF(channels); i++)
        if (!json_file_size(json_array_get(json_object_get(audio, key), i), key, 1, MAX_DIMENSION,
                            &channels[i], error))
            return false;
    if (channels[1] > 0)
        sizes[SIZE_AUDIO_INPUT] = channels[0] / 4 * channels[1];
    return true;
}

static bool read_towers(const json_t *config, const struct architecture *holder,
                        struct model *model, struct error *error)
{
    const json_t *const vision = json_object_get(config, "vision_config");
    const json_t *const audio = json_object_get(config, "audio_config");
    model->vision_tower = holder->vision_tower;
    if (model->vision_tower && holder->traits & ANY_PARTS && type_of(vision))
        model->vision_tower = architecture_find_tower(type_of(vision));
    model->is_partial = !model->vision_tower;
    if (model->is_partial) {
        model_warn(model,
                   "Only the %s text model inside this %s is listed: give the weights to list its "
                   "other parts too",
                   model->text_model->type, model->type);
        return true;
    }
    if (json_is_object(vision) && !read_stated(vision, model->vision_tower, model->sizes, error))
        return FAIL(error, "in vision_config, %s", error->message);
    if (json_is_object(audio) && holder->audio_tower &&
        (!read_stated(audio, holder->audio_tower, model->sizes, error) ||
         !read_audio_input(audio, model->sizes, error)))
        return FAIL(error, "in audio_config, %s", error->message);
    return !holder->keys || read_stated(config, holder, model->sizes, error);
}

/* Either config may tie the head. One that takes any text model cannot untie it. */
static bool read_holder(const json_t *config, const struct architecture *holder,
                        struct model *model, struct error *error)
{
    const json_t *section = find_text_section(config);
    const bool takes_any = holder->traits & ANY_PARTS;
    const char *const type = takes_any && type_of(section) ? type_of(section) : holder->text_type;
    if (!section && !(holder->traits & FLAT_CONFIG))
        return FAIL(error,
                    "text_config is missing, where a %s model keeps its sizes: add it, or give the "
                    "model's weights",
                    model->type);
    const struct architecture *text = architecture_find(type);
    if (!text)
        return refuse_type(type, " of the text model inside it", error);
    model->text_model = text = text->text_type ? architecture_find(text->text_type) : text;
    if (section)
        memcpy(model->sizes, text->nested_defaults, sizeof text->nested_defaults);
    bool ties = text->traits & TIED;
    if (!json_file_switch(config, "tie_word_embeddings", &ties, error))
        return false;
    model->is_tied = takes_any ? text->traits & TIED : ties;
    if (!read_text_model(section ? section : config, text, model, error))
        return section && FAIL(error, "in its text model, %s", error->message);
    model->is_tied |= json_is_true(json_object_get(config, "tie_word_embeddings"));
    /* A class of the model's own, as InternVLChatModel, says nothing of the head. */
    return read_class(!holder->type && json_file_get(section, "architectures") ? section : config,
                      model, error) &&
           read_towers(config, holder, model, error);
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
            return FAIL(error,
                        "%s would be %zux%zu, and dimensions are limited to %d: correct its sizes",
                        layer->module, layer->in, layer->out, MAX_DIMENSION);
    }
    return true;
}

bool model_config_parse(const json_t *config, struct model *model, struct error *error)
{
    const char *const type = type_of(config);
    if (!type)
        return explain_missing_type(config, error);
    const struct architecture *architecture = architecture_find(type);
    if (!architecture && !type_of(find_text_section(config)))
        return refuse_type(type, "", error);
    if (!architecture)
        architecture = &architecture_any_holder;
    text_copy(model->type, sizeof model->type, type);
    text_sanitize(model->type);
    model->is_tied = architecture->traits & TIED;
    if (architecture->text_prefix ? !read_holder(config, architecture, model, error)
                                  : !read_text_model(config, architecture, model, error) ||
                                        !read_class(config, model, error))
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
