#include "model/read/peft_variants.h"

#include <string.h>
#include <strings.h>

#include "base/sizes.h"
#include "io/json_file.h"

/* Whether the value is truthy in Python. */
static bool is_set(const json_t *config, const char *key)
{
    const json_t *const value = json_file_get(config, key);
    return json_is_true(value) || json_array_size(value) > 0 || json_object_size(value) > 0 ||
           json_string_length(value) > 0 || json_number_value(value) != 0;
}

static bool check_arithmetic(const json_t *config, struct error *error)
{
    static const char *const variants[] = {"use_bdlora",  "use_qalora",        "arrow_config",
                                           "kasa_config", "target_parameters", "layer_replication"};
    /* An empty object asks for a variant with its defaults. */
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        if (is_set(config, variants[i]) || json_is_object(json_object_get(config, variants[i])))
            return FAIL(error,
                        "it sets %s, so its update is not s B A on a linear layer: only plain "
                        "LoRA, rsLoRA and DoRA are read",
                        variants[i]);
    return true;
}

bool peft_variants_check(const json_t *config, struct error *error)
{
    const json_t *const targets = json_object_get(config, "target_modules");
    const bool has_blocks = json_file_get(config, "layers_to_transform");
    if (!check_arithmetic(config, error))
        return false;
    if (json_is_array(targets) && json_array_size(targets) == 0)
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

void peft_variants_note(const json_t *config, const struct model *model, struct adapter *adapter)
{
    const char *const method = json_string_value(json_object_get(config, "init_lora_weights"));
    if (is_set(config, "alora_invocation_tokens"))
        adapter->cannot_merge = "it applies only after its invocation tokens";
    else if (is_set(config, "lora_bias"))
        adapter->cannot_merge = why_bias_cannot_merge(model, adapter);
    if (changes_base(method))
        adapter_warn(adapter,
                     "Its init_lora_weights, '%.40s', changed the base weights: serve or merge it "
                     "on those, not on the original model%s",
                     method,
                     strcasecmp(method, "loftq") == 0
                         ? ""
                         : ", or save it with path_initial_model_for_weight_conversion");
}
