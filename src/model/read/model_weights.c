#include "model/read/model_weights.h"

#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "io/json_file.h"
#include "model/architecture.h"
#include "model/read/hub_folder.h"
#include "model/read/model_config.h"
#include "model/read/model_tensors.h"
#include "model/read/stated.h"
#include "model/stored_layers.h"

/* llama.cpp writes a Mistral and a Mixtral as "llama". */
static const struct architecture *gguf_family(const json_t *metadata)
{
    static const struct renaming types[] = {
        {"llama", "llama"},   {"mistral", "mistral"},    {"qwen2", "qwen2"},
        {"qwen3", "qwen3"},   {"qwen3moe", "qwen3_moe"}, {"gemma", "gemma"},
        {"gemma2", "gemma2"}, {"gemma3", "gemma3_text"}, {"phi3", "phi3"},
        {"gpt2", "gpt2"},     {"gptneox", "gpt_neox"},   {"falcon", "falcon"}};
    const char *const name = gguf_text(metadata, "general.architecture");
    if (strcmp(name, "llama") == 0 && stated_size(gguf_value(metadata, "expert_count")) > 0)
        return architecture_find("mixtral");
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strcmp(name, types[i].from) == 0)
            return architecture_find(types[i].to);
    return NULL;
}

/* False unless the metadata describe a model of a known family. The defaults are llama.cpp's. */
static bool build_from_gguf(const json_t *metadata, const struct model *stored, struct model *model)
{
    static const char *const keys[MODEL_SIZE_COUNT] = {
        [SIZE_HIDDEN] = "embedding_length",
        [SIZE_INTERMEDIATE] = "feed_forward_length",
        [SIZE_BLOCKS] = "block_count",
        [SIZE_HEADS] = "attention.head_count",
        [SIZE_KV_HEADS] = "attention.head_count_kv",
        [SIZE_HEAD_DIM] = "attention.key_length",
        [SIZE_EXPERTS] = "expert_count",
        [SIZE_EXPERTS_PER_TOKEN] = "expert_used_count",
        [SIZE_EXPERT_INTERMEDIATE] = "expert_feed_forward_length",
    };
    const struct architecture *const family = gguf_family(metadata);
    size_t *const sizes = model->sizes;
    *model = (struct model){.is_tied = stored->is_tied};
    for (enum model_size size = 0; size < MODEL_SIZE_COUNT; size++)
        sizes[size] = keys[size] ? stated_size(gguf_value(metadata, keys[size])) : 0;
    sizes[SIZE_VOCABULARY] = stored->sizes[SIZE_VOCABULARY];
    if (!family || !sizes[SIZE_HEADS] || !sizes[SIZE_BLOCKS] || !sizes[SIZE_VOCABULARY] ||
        sizes[SIZE_EXPERTS_PER_TOKEN] > sizes[SIZE_EXPERTS] ||
        (family->keys->of[SIZE_EXPERTS][0] && !sizes[SIZE_EXPERTS_PER_TOKEN]))
        return false;
    if (!sizes[SIZE_KV_HEADS])
        sizes[SIZE_KV_HEADS] = sizes[SIZE_HEADS];
    if (!sizes[SIZE_HEAD_DIM])
        sizes[SIZE_HEAD_DIM] = sizes[SIZE_HIDDEN] / sizes[SIZE_HEADS];
    architecture_build(family, model);
    if (model->is_llama_decoder) {
        const json_t *const theta = gguf_value(metadata, "rope.freq_base");
        model->rope_theta = theta ? json_number_value(theta) : 1e4;
        model->rms_norm_eps =
            json_number_value(gguf_value(metadata, "attention.layer_norm_rms_epsilon"));
    }
    return true;
}

static bool read_gguf(const struct checkpoint *checkpoint, struct model *model, struct error *error)
{
    const json_t *const metadata = checkpoint->metadata;
    const char *const type = gguf_text(metadata, "general.architecture");
    if (strcmp(gguf_text(metadata, "general.type"), "adapter") == 0)
        return FAIL(error, "this GGUF holds an adapter, not a model: give it as --adapter");
    const json_t *const is_causal = gguf_value(metadata, "attention.causal");
    const bool is_encoder = (is_causal && json_number_value(is_causal) == 0) ||
                            strstr(type, "bert") || strstr(type, "encoder");
    const size_t blocks = stated_size(gguf_value(metadata, "block_count"));
    const size_t drafting = stated_size(gguf_value(metadata, "nextn_predict_layers"));
    const struct model_facts facts = {
        .experts_per_token = stated_size(gguf_value(metadata, "expert_used_count")),
        .used_blocks = drafting > 0 && drafting < blocks ? blocks - drafting : 0,
        .tying = is_encoder ? TYING_NONE : TYING_HEAD};
    if (!model_tensors_read(checkpoint, &facts, model, error))
        return false;
    text_copy(model->type, sizeof model->type, type);
    struct model family;
    if (build_from_gguf(metadata, model, &family) &&
        stored_layers_apply(model, &family, &(struct error){""}))
        *model = family;
    model->is_gguf = true;
    text_copy(model->name, sizeof model->name, gguf_text(metadata, "general.name"));
    return true;
}

static enum tying tying_of(const json_t *config, const struct model *family)
{
    const enum model_class class = family ? family->class
                                          : model_class_named(json_string_value(json_array_get(
                                                json_object_get(config, "architectures"), 0)));
    if (json_is_false(json_object_get(config, "tie_word_embeddings")))
        return TYING_NONE;
    if (class == CLASS_UNSTATED)
        return TYING_UNSTATED;
    return class == CLASS_LANGUAGE || class == CLASS_PRETRAINING ? TYING_HEAD : TYING_NONE;
}

/* `family` is what the config alone gives, or NULL. */
static struct model_facts facts_of(const json_t *config, const struct model *family)
{
    const bool drafts = stated_size(CONFIG_VALUE(config, "num_nextn_predict_layers")) > 0;
    const size_t experts_per_token = stated_size(
        CONFIG_VALUE(config, "num_experts_per_tok", "num_experts_per_token", "experts_per_token",
                     "top_k_experts", "num_selected_experts", "moe_topk", "moe_top_k", "moe_k",
                     "moe_num_active_primary_experts"));
    return (struct model_facts){config,
                                family ? family->sizes[SIZE_EXPERTS_PER_TOKEN] : experts_per_token,
                                drafts ? stated_size(CONFIG_VALUE(config, "num_hidden_layers")) : 0,
                                tying_of(config, family)};
}

/* The tensors win, but the config is still the only source of the heads and the settings. */
static void join_family(struct model *family, struct model *model)
{
    struct error cause;
    if (stored_layers_apply(model, family, &cause)) {
        *model = *family;
        return;
    }
    model_warn(model,
               "The layers are taken from the tensors, as config.json disagrees with them: %s",
               cause.message);
    memcpy(model->sizes, family->sizes, sizeof model->sizes);
    model->is_llama_decoder = family->is_llama_decoder;
    model->rms_norm_eps = family->rms_norm_eps;
    model->rope_theta = family->rope_theta;
}

static bool read_safetensors(const struct checkpoint *checkpoint, const json_t *config,
                             struct model *model, struct error *error)
{
    struct model family = {.layer_count = 0};
    const bool is_known =
        config && model_config_parse(config, &family, error) && !family.is_partial;
    const struct model_facts facts = facts_of(config, is_known ? &family : NULL);
    const char *const type = json_string_value(json_object_get(config, "model_type"));
    const char *const origin = json_string_value(json_object_get(config, "_name_or_path"));
    if (!model_tensors_read(checkpoint, &facts, model, error)) {
        if (!is_known)
            return false;
        *model = family;
        model_warn(model, "Only config.json is used, and not the model's weights, as %s",
                   error->message);
        return true;
    }
    text_copy(model->type, sizeof model->type, type ? type : "");
    if (is_known)
        join_family(&family, model);
    if (origin && hub_is_repository(origin) && !strstr(checkpoint->path.text, "models--"))
        text_copy(model->name, sizeof model->name, basename(origin));
    return true;
}

/* Its file's name without a shard's numbers, or its folder's where that says nothing. */
static void name_by_path(const char *path, struct model *model)
{
    static const char *const usual[] = {"model", "consolidated", "diffusion_pytorch_model"};
    const char *const number = checkpoint_shard_number(path), *const name = basename(path);
    hub_name(path, false, model->name, sizeof model->name);
    if (number)
        model->name[size_min((size_t)(number - 1 - name), sizeof model->name - 1)] = '\0';
    bool is_usual = checkpoint_is_index(path) || !model->name[0];
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        is_usual |= strcspn(model->name, ".") == strlen(usual[i]) &&
                    text_starts_with(model->name, usual[i]);
    if (is_usual)
        hub_name(path, true, model->name, sizeof model->name);
}

bool model_weights_describe(const struct checkpoint *checkpoint, json_t **config,
                            struct model *model, struct error *error)
{
    const char *const path = checkpoint->path.text;
    const struct path folder = path_folder(path), beside = path_join(folder.text, "config.json");
    *model = (struct model){.layer_count = 0};
    if (!checkpoint->metadata && hub_has_entry(folder.text, "config.json") &&
        !(*config = json_file_read(beside.text, error)))
        return input_file_add_path(beside.text, error);
    const bool is_read = checkpoint->metadata ? read_gguf(checkpoint, model, error)
                                              : read_safetensors(checkpoint, *config, model, error);
    if (!is_read)
        return input_file_add_path(path, error);
    if (!model->name[0])
        name_by_path(path, model);
    if (!model->type[0])
        text_copy(model->type, sizeof model->type, "unknown");
    text_sanitize(model->type);
    if (model_type_name(model))
        model->weights = checkpoint->path;
    return true;
}

bool model_weights_read(const char *path, struct model *model, struct error *error)
{
    struct checkpoint checkpoint;
    json_t *config = NULL;
    *model = (struct model){.layer_count = 0};
    const bool is_read = checkpoint_open(path, &checkpoint, error) &&
                         model_weights_describe(&checkpoint, &config, model, error);
    json_decref(config);
    checkpoint_close(&checkpoint);
    return is_read;
}
