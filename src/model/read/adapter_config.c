#include "model/read/adapter_config.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/sizes.h"
#include "base/text.h"
#include "io/json_file.h"

enum { DEFAULT_RANK = 8, DEFAULT_ALPHA = 8, MLX_LAST_BLOCKS = 16 };

static const char all_linear[] = "all-linear";

static bool check_method(const json_t *json, const char *key, struct error *error)
{
    const json_t *const method = json_file_get(json, key);
    const char *const name = json_is_string(method) ? json_string_value(method) : "not text";
    return !method || strcasecmp(name, "lora") == 0 || strcmp(name, "dora") == 0 ||
           FAIL(error, "its %s is '%.40s': only LoRA adapters are read" TRY_TARGETS, key, name);
}

/* Whether the value is truthy in Python. */
static bool is_set(const json_t *config, const char *key)
{
    const json_t *const value = json_file_get(config, key);
    return json_is_true(value) || json_array_size(value) > 0 || json_object_size(value) > 0 ||
           json_string_length(value) > 0 || json_number_value(value) != 0;
}

static bool check_arithmetic(const json_t *config, struct error *error)
{
    static const char *const variants[] = {"use_bdlora", "use_qalora", "arrow_config",
                                           "kasa_config", "layer_replication"};
    /* An empty object asks for a variant with its defaults. */
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        if (is_set(config, variants[i]) || json_is_object(json_object_get(config, variants[i])))
            return FAIL(error,
                        "it sets %s, so its update is not s B A on a linear layer: only plain "
                        "LoRA, rsLoRA and DoRA are read" TRY_TARGETS,
                        variants[i]);
    return true;
}

/* The settings that PEFT itself refuses. */
static bool check_combinations(const json_t *config, struct error *error)
{
    const json_t *const targets = json_object_get(config, "target_modules");
    const bool has_blocks = json_file_get(config, "layers_to_transform");
    static const char *const only_on_modules[] = {"use_dora", "lora_bias", "lora_dropout"};
    const bool has_parameters = is_set(config, "target_parameters");
    for (size_t i = 0; has_parameters && i < COUNT_OF(only_on_modules); i++)
        if (is_set(config, only_on_modules[i]))
            return FAIL(error, "PEFT refuses %s beside target_parameters: take one of them out",
                        only_on_modules[i]);
    if (has_parameters && !json_is_array(json_object_get(config, "target_parameters")))
        return FAIL(error, "PEFT refuses a target_parameters that is not a list: list the names");
    if (json_is_array(targets) && json_array_size(targets) == 0 && !has_parameters)
        return FAIL(error, "PEFT refuses an empty target_modules: list the adapted modules");
    if (json_is_string(targets) && (has_blocks || json_file_get(config, "layers_pattern")))
        return FAIL(error,
                    "PEFT refuses %s beside a target_modules that is one string: list the names",
                    has_blocks ? "layers_to_transform" : "layers_pattern");
    if (is_set(config, "layers_pattern") && !has_blocks)
        return FAIL(
            error, "PEFT refuses layers_pattern without layers_to_transform: give both or neither");
    if (is_set(config, "lora_bias") &&
        (is_set(config, "use_dora") ||
         json_is_string(json_object_get(config, "init_lora_weights"))))
        return FAIL(error, "PEFT refuses lora_bias beside use_dora or a named init_lora_weights: "
                           "set it to false");
    return true;
}

/* PEFT treats each of these names as a regular expression. */
static bool read_regexes(const json_t *json, const char *key, enum pattern_scope scope,
                         struct name_set *set, struct error *error)
{
    const json_t *const parts = json_file_get(json, key);
    const size_t count = json_is_array(parts) ? json_array_size(parts) : parts != NULL;
    for (size_t i = 0; i < count; i++) {
        const char *const text =
            json_string_value(json_is_array(parts) ? json_array_get(parts, i) : parts);
        if (!text)
            return FAIL(error, "%s must be a list of names", key);
        if (text[0] && !name_set_add_pattern(set, text, scope, 1, error))
            return false;
    }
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
        const json_t *const number = json_is_array(blocks) ? json_array_get(blocks, i) : blocks;
        /* PEFT does not count from the end, so a negative number matches no block. */
        const bool is_negative = json_number_value(number) < 0;
        if (!is_negative && !json_file_size(number, key, 0, MAX_DIMENSION, &block, error))
            return false;
        char name[24];
        text_format(name, sizeof name, "%s%zu", is_negative ? "-" : "", block);
        if (!name_set_add_name(set, name, strlen(name), error))
            return false;
    }
    return true;
}

/* By default, a block's number is the first that has two words before it. */
static bool read_block_lists(const json_t *json, struct name_set *set, struct error *error)
{
    return read_regexes(json, "layers_pattern", BEFORE_NUMBER, set, error) &&
           (!name_set_is_empty(set) ||
            name_set_add_pattern(set, "[^.]*\\.[^.]*", BEFORE_NUMBER, 1, error));
}

/* PEFT records the class when there is no task. With a task, it trains that task's head in full. */
static bool read_task(const json_t *json, struct adapter_config *config, struct error *error)
{
    static const struct {
        const char *name;
        enum model_class class;
    } tasks[] = {
        {"CAUSAL_LM", CLASS_LANGUAGE},      {"SEQ_2_SEQ_LM", CLASS_LANGUAGE},
        {"FEATURE_EXTRACTION", CLASS_BARE}, {"SEQ_CLS", CLASS_SEQUENCE},
        {"TOKEN_CLS", CLASS_TOKEN},         {"QUESTION_ANS", CLASS_QUESTION},
    };
    const char *const task = json_string_value(json_object_get(json, "task_type"));
    const json_t *const mapping = json_object_get(json, "auto_mapping");
    const char *const library = json_string_value(json_object_get(mapping, "parent_library"));
    config->has_own_class = library && !text_starts_with(library, "transformers.");
    if (!config->has_own_class)
        config->class =
            model_class_named(json_string_value(json_object_get(mapping, "base_model_class")));
    for (size_t i = 0; task && i < COUNT_OF(tasks); i++) {
        if (strcmp(task, tasks[i].name) != 0)
            continue;
        if (config->class == CLASS_UNSTATED)
            config->class = tasks[i].class;
        config->trains_head = tasks[i].class == CLASS_TOKEN || tasks[i].class == CLASS_QUESTION;
        return tasks[i].class != CLASS_SEQUENCE ||
               name_set_add_pattern(&config->saved, "classifier|score", NAME_PART, 1, error);
    }
    return true;
}

static bool read_peft(const json_t *json, struct adapter_config *config, struct error *error)
{
    const char *const targets = json_string_value(json_object_get(json, "target_modules"));
    config->writer = CONFIG_PEFT;
    config->base_model = json_string_value(json_object_get(json, "base_model_name_or_path"));
    config->all_linear = targets && strcasecmp(targets, all_linear) == 0;
    if (!check_method(json, "peft_type", error) || !check_arithmetic(json, error))
        return false;
    config->is_refused = !check_combinations(json, error);
    return !config->is_refused && read_task(json, config, error) &&
           json_file_switch(json, "ensure_weight_tying", &config->ties_head, error) &&
           json_file_size(json_file_get(json, "r"), "r", 1, MAX_RANK, &config->rank, error) &&
           json_file_factor(json_file_get(json, "lora_alpha"), "lora_alpha", &config->alpha,
                            error) &&
           json_file_switch(json, "use_rslora", &config->rslora, error) &&
           (config->all_linear || read_names(json, "target_modules", &config->targets, error)) &&
           (!is_set(json, "target_parameters") ||
            read_names(json, "target_parameters", &config->parameters, error)) &&
           read_names(json, "exclude_modules", &config->excluded, error) &&
           read_regexes(json, "modules_to_save", NAME_PART, &config->saved, error) &&
           read_blocks(json, &config->blocks, error) &&
           read_block_lists(json, &config->block_lists, error) &&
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
    config->class = CLASS_LANGUAGE;
    config->all_linear = !json_file_get(parameters, "keys");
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
    const bool ok = json && adapter_config_parse(json, config, error);
    json_decref(json);
    return ok;
}

bool adapter_config_set_targets(struct adapter_config *config, const char *text,
                                struct error *error)
{
    config->all_linear = strcasecmp(text, all_linear) == 0;
    if (config->all_linear)
        return true;
    config->targets_stacks = strstr(text, "gate_up_proj") || strstr(text, "experts");
    if (strpbrk(text, TARGETS_REGEX_MARKS))
        return name_set_add_pattern(&config->targets, text, WHOLE_NAME, 1, error);
    for (text += strspn(text, TARGETS_GAPS); *text; text += strspn(text, TARGETS_GAPS)) {
        if (!name_set_add_name(&config->targets, text, strcspn(text, TARGETS_GAPS), error))
            return false;
        text += strcspn(text, TARGETS_GAPS);
    }
    return !name_set_is_empty(&config->targets) ||
           FAIL(error, "no module is named: give names such as q_proj,v_proj, or %s", all_linear);
}

/* PEFT does not apply layers_to_transform to a module that is listed by its full name. */
static bool is_in_chosen_block(struct adapter_config *config, const char *module)
{
    if (name_set_is_empty(&config->blocks) || name_set_lists(&config->targets, module))
        return true;
    char number[32];
    text_format(number, sizeof number, "%.0f",
                name_set_find(&config->block_lists, module, &config->fault));
    return name_set_lists(&config->blocks, number);
}

bool adapter_config_has_parameter(struct adapter_config *config, const char *module,
                                  const char *parameter)
{
    char name[2 * MODULE_NAME_SIZE];
    if (name_set_is_empty(&config->parameters))
        return false;
    text_format(name, sizeof name, "%s%s%s", module, parameter ? "." : "",
                parameter ? parameter : "");
    return !isnan(name_set_find(&config->parameters, name, &config->fault));
}

enum target_match adapter_config_match(struct adapter_config *config, const char *module)
{
    if (adapter_config_has_parameter(config, module, "weight"))
        return ADAPTED;
    const bool is_named =
        config->all_linear || !isnan(name_set_find(&config->targets, module, &config->fault));
    if (!isnan(name_set_find(&config->saved, module, &config->fault)))
        return SAVED_WHOLE;
    if (!is_named)
        return NOT_NAMED;
    const bool is_in_block = is_in_chosen_block(config, module);
    if (!isnan(name_set_find(&config->excluded, module, &config->fault)))
        return EXCLUDED;
    return is_in_block ? ADAPTED : IN_OTHER_BLOCK;
}

size_t adapter_config_rank(struct adapter_config *config, const char *module)
{
    const double own = name_set_find(&config->ranks, module, &config->fault);
    return isnan(own) ? config->rank : (size_t)own;
}

double adapter_config_scale(struct adapter_config *config, const char *module, size_t rank)
{
    const double own = name_set_find(&config->alphas, module, &config->fault);
    return config->writer == CONFIG_MLX
               ? config->scale
               : adapter_scale(isnan(own) ? config->alpha : own, rank, config->rslora);
}

bool adapter_config_check(struct adapter_config *config, struct error *error)
{
    const bool is_sound = !*config->fault.message || FAIL(error, "%s", config->fault.message);
    config->fault.message[0] = '\0';
    return is_sound;
}

static const char *why_bias_cannot_merge(const struct model *model, const struct adapter *adapter)
{
    if (model->layer_count == 0)
        return "its lora_bias needs base layers that have a bias, which only --model can tell";
    for (size_t i = 0; i < adapter->module_count; i++) {
        const size_t layer = adapter->modules[i].layer;
        if (layer != ADAPTER_NO_LAYER && !model->layers[layer].has_bias)
            return "it has a lora_bias, and the base layers have no bias to take it";
    }
    return NULL;
}

/* These methods subtract the initial B A from the base weights. */
static bool changes_base(const char *method)
{
    static const char *const methods[] = {"pissa", "olora", "corda", "lora_ga", "astra", "loftq"};
    for (size_t i = 0; method && i < COUNT_OF(methods); i++)
        if (strncasecmp(method, methods[i], strlen(methods[i])) == 0)
            return true;
    return false;
}

void adapter_config_note(const struct adapter_config *config, const struct model *model,
                         struct adapter *adapter)
{
    const char *const method =
        json_string_value(json_object_get(config->json, "init_lora_weights"));
    adapter->has_dropout = json_number_value(json_object_get(config->json, "lora_dropout")) > 0;
    adapter->trains_full_modules =
        json_array_size(json_object_get(config->json, "modules_to_save")) > 0;
    adapter->is_conditional = is_set(config->json, "alora_invocation_tokens");
    if (adapter->is_conditional)
        adapter->cannot_merge = "it applies only after its invocation tokens";
    else if (is_set(config->json, "lora_bias"))
        adapter->cannot_merge = why_bias_cannot_merge(model, adapter);
    adapter->changes_base = changes_base(method);
    if (adapter->changes_base)
        adapter_warn(adapter,
                     "Its init_lora_weights, '%.40s', changed the base weights: serve or merge it "
                     "on those, not on the original model%s",
                     method,
                     strcasecmp(method, "loftq") == 0
                         ? ""
                         : ", or save it with path_initial_model_for_weight_conversion");
}

void adapter_config_free(struct adapter_config *config)
{
    struct name_set *const sets[] = {&config->ranks,       &config->alphas,    &config->targets,
                                     &config->excluded,    &config->saved,     &config->blocks,
                                     &config->block_lists, &config->parameters};
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        name_set_free(sets[i]);
    json_decref(config->json);
    *config = (struct adapter_config){0};
}
