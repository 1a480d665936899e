#include "formats/models/adapter_config.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/sizes.h"
#include "base/text.h"
#include "formats/json_file.h"
#include "model/adapter.h"
#include "workloads/problem.h"

enum { DEFAULT_RANK = 8, DEFAULT_ALPHA = 8, MLX_LAST_BLOCKS = 16 };

static const char all_linear[] = "all-linear";

/* Whether Python would take it for true. */
static bool is_set(const json_t *value)
{
    if (json_is_array(value))
        return json_array_size(value) > 0;
    if (json_is_object(value))
        return json_object_size(value) > 0;
    return value && !json_is_null(value) && !json_is_false(value);
}

static bool check_method(const json_t *json, const char *key, struct error *error)
{
    static const char *const variants[] = {"use_bdlora", "use_qalora", "arrow_config",
                                           "target_parameters", "layer_replication"};
    const json_t *const method = json_file_get(json, key);
    const char *const name = json_is_string(method) ? json_string_value(method) : "not text";
    if (method && strcasecmp(name, "lora") != 0 && strcmp(name, "dora") != 0)
        return FAIL(error, "its %s is '%.40s': only LoRA adapters are read", key, name);
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        if (is_set(json_object_get(json, variants[i])))
            return FAIL(error,
                        "it sets %s, which changes the arithmetic: only plain LoRA, rsLoRA and "
                        "DoRA are read",
                        variants[i]);
    return true;
}

static bool read_names(const json_t *json, const char *key, struct name_set *set,
                       struct error *error)
{
    const json_t *const names = json_file_get(json, key);
    if (json_is_string(names))
        return name_set_add_pattern(set, json_string_value(names), WHOLE_NAME, 1, error);
    bool are_names = !names || json_is_array(names);
    for (size_t i = 0; are_names && i < json_array_size(names); i++) {
        const char *const name = json_string_value(json_array_get(names, i));
        are_names = name;
        if (name && !name_set_add_name(set, name, strlen(name), error))
            return false;
    }
    return are_names || FAIL(error, "%s must be a list of names, or one pattern", key);
}

static bool read_rank(const json_t *value, const char *name, double *rank, struct error *error)
{
    size_t whole = 0;
    const bool is_read = json_file_size(value, name, 1, MAX_RANK, &whole, error);
    *rank = (double)whole;
    return is_read;
}

static bool read_patterns(const json_t *json, const char *key,
                          bool (*read)(const json_t *, const char *, double *, struct error *),
                          struct name_set *set, struct error *error)
{
    json_t *const patterns = json_file_get(json, key);
    if (patterns && !json_is_object(patterns))
        return FAIL(error, "%s must be an object of patterns and numbers", key);
    for (void *at = json_object_iter(patterns); at; at = json_object_iter_next(patterns, at)) {
        const char *const text = json_object_iter_key(at);
        double value = 0;
        if (!read(json_object_iter_value(at), text, &value, error) ||
            !name_set_add_pattern(set, text, NAME_ENDING, value, error))
            return FAIL(error, "in %s, %s", key, error->message);
    }
    return true;
}

static bool read_blocks(const json_t *json, struct name_set *set, struct error *error)
{
    static const char key[] = "layers_to_transform";
    const json_t *const blocks = json_file_get(json, key);
    const size_t count = json_is_array(blocks) ? json_array_size(blocks) : blocks != NULL;
    for (size_t i = 0, block = 0; i < count; i++) {
        if (!json_file_size(json_is_array(blocks) ? json_array_get(blocks, i) : blocks, key, 0,
                            MAX_DIMENSION, &block, error))
            return false;
        char name[24];
        text_format(name, sizeof name, "%zu", block);
        if (!name_set_add_name(set, name, strlen(name), error))
            return false;
    }
    return true;
}

static bool read_peft(const json_t *json, struct adapter_config *config, struct error *error)
{
    const char *const targets = json_string_value(json_object_get(json, "target_modules"));
    config->writer = CONFIG_PEFT;
    config->base_model = json_string_value(json_object_get(json, "base_model_name_or_path"));
    config->alora = is_set(json_object_get(json, "alora_invocation_tokens"));
    config->all_linear = targets && strcasecmp(targets, all_linear) == 0;
    return check_method(json, "peft_type", error) &&
           json_file_size(json_file_get(json, "r"), "r", 1, MAX_RANK, &config->rank, error) &&
           json_file_factor(json_file_get(json, "lora_alpha"), "lora_alpha", &config->alpha,
                            error) &&
           json_file_switch(json, "use_rslora", &config->rslora, error) &&
           (config->all_linear || read_names(json, "target_modules", &config->targets, error)) &&
           read_names(json, "exclude_modules", &config->excluded, error) &&
           read_names(json, "modules_to_save", &config->saved, error) &&
           read_blocks(json, &config->blocks, error) &&
           read_patterns(json, "rank_pattern", read_rank, &config->ranks, error) &&
           read_patterns(json, "alpha_pattern", json_file_factor, &config->alphas, error);
}

static bool read_mlx(const json_t *json, struct adapter_config *config, struct error *error)
{
    const json_t *const parameters = json_object_get(json, "lora_parameters");
    const char *const method = json_string_value(json_object_get(json, "fine_tune_type"));
    const char *const blocks_key = json_file_get(json, "num_layers") ? "num_layers" : "lora_layers";
    const json_t *const blocks = json_file_get(json, blocks_key);
    config->writer = CONFIG_MLX;
    config->base_model = json_string_value(json_object_get(json, "model"));
    config->dora |= method && strcmp(method, "dora") == 0;
    config->last_blocks = blocks ? 0 : MLX_LAST_BLOCKS;
    return check_method(json, "fine_tune_type", error) &&
           json_file_size(json_file_get(parameters, "rank"), "rank", 1, MAX_RANK, &config->rank,
                          error) &&
           json_file_factor(json_file_get(parameters, "scale"), "scale", &config->scale, error) &&
           read_names(parameters, "keys", &config->targets, error) &&
           (json_number_value(blocks) == -1 ||
            json_file_size(blocks, blocks_key, 0, MAX_DIMENSION, &config->last_blocks, error));
}

bool adapter_config_parse(json_t *json, struct adapter_config *config, struct error *error)
{
    static const char *const peft_keys[] = {"peft_type", "target_modules", "r", "lora_alpha"};
    *config = (struct adapter_config){.json = json_incref(json),
                                      .rank = DEFAULT_RANK,
                                      .alpha = DEFAULT_ALPHA,
                                      .scale = (double)NAN};
    if (!json_file_switch(json, "use_dora", &config->dora, error))
        return false;
    if (!json_file_get(json, "peft_type") &&
        (json_file_get(json, "lora_parameters") || json_file_get(json, "fine_tune_type")))
        return read_mlx(json, config, error);
    for (size_t i = 0; i < COUNT_OF(peft_keys); i++)
        if (json_file_get(json, peft_keys[i]))
            return read_peft(json, config, error);
    if (json_file_get(json, "model_type"))
        return FAIL(error, "this is a model's config, not an adapter's: give it as --model");
    return FAIL(
        error, "it has no peft_type or lora_parameters: give a LoRA adapter's adapter_config.json");
}

bool adapter_config_read(const char *path, struct adapter_config *config, struct error *error)
{
    json_t *const json = json_file_read(path, error);
    const bool understood = json && adapter_config_parse(json, config, error);
    json_decref(json);
    return understood;
}

bool adapter_config_set_targets(struct adapter_config *config, const char *text,
                                struct error *error)
{
    static const char gaps[] = ", \t";
    config->all_linear = strcasecmp(text, all_linear) == 0;
    if (config->all_linear)
        return true;
    if (strpbrk(text, "\\^$*+?()[]{}|"))
        return name_set_add_pattern(&config->targets, text, WHOLE_NAME, 1, error);
    for (text += strspn(text, gaps); *text; text += strspn(text, gaps)) {
        if (!name_set_add_name(&config->targets, text, strcspn(text, gaps), error))
            return false;
        text += strcspn(text, gaps);
    }
    return !name_set_is_empty(&config->targets) ||
           FAIL(error, "no module is named: give names such as q_proj,v_proj, or %s", all_linear);
}

bool adapter_config_rank(struct adapter_config *config, const char *module, size_t *rank,
                         struct error *error)
{
    double own;
    if (!name_set_find(&config->ranks, module, &own, error))
        return false;
    *rank = isnan(own) ? config->rank : (size_t)own;
    return true;
}

bool adapter_config_scale(struct adapter_config *config, const char *module, size_t rank,
                          double *scale, struct error *error)
{
    double own;
    if (!name_set_find(&config->alphas, module, &own, error))
        return false;
    *scale = config->writer == CONFIG_MLX
                 ? config->scale
                 : adapter_scale(isnan(own) ? config->alpha : own, rank, config->rslora);
    return true;
}

void adapter_config_free(struct adapter_config *config)
{
    struct name_set *const sets[] = {&config->ranks,    &config->alphas, &config->targets,
                                     &config->excluded, &config->saved,  &config->blocks};
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        name_set_free(sets[i]);
    json_decref(config->json);
    *config = (struct adapter_config){0};
}
