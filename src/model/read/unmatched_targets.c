#include "model/read/unmatched_targets.h"

#include <string.h>

#include "base/text.h"
#include "io/json_file.h"

static const char *last_word(const char *module)
{
    const char *const dot = strrchr(module, '.');
    return dot ? dot + 1 : module;
}

/* As a config would name it. */
static const char *shown_name(const struct adapter_config *config, const char *module)
{
    const char *const number = strstr(module, ".N.");
    return number && config->writer == CONFIG_MLX ? number + strlen(".N.") : last_word(module);
}

static bool refuse_targets(const struct adapter_config *config, const struct model *model,
                           const char *unmatched, struct error *error)
{
    const bool chooses_blocks = !name_set_is_empty(&config->blocks);
    const bool saves = json_file_get(config->json, "modules_to_save");
    if (!unmatched[0] && (chooses_blocks || saves || !name_set_is_empty(&config->excluded)))
        return FAIL(error,
                    "no module of %.40s is among the targets and passes %s: give the model that it "
                    "was made for",
                    model->name,
                    chooses_blocks ? "layers_to_transform" : "exclude_modules and modules_to_save");
    char known[256] = " ";
    for (size_t i = 0; i < model->layer_count; i++) {
        const char *const module = model->layers[i].module;
        char entry[MODULE_NAME_SIZE];
        text_format(entry, sizeof entry, " %s,", shown_name(config, module));
        if (!strstr(known, entry))
            text_append(known, sizeof known, "%s", entry);
    }
    known[strlen(known) - 1] = '\0';
    return FAIL(error, "no module of %.40s matches %s; its modules are%s", model->name,
                unmatched[0] ? unmatched : "the targets (a pattern must match a whole name)",
                known + 1);
}

/*
 * True if the config targets some of these names and none matched, yet the model has one of them.
 */
static bool misses_all(const struct adapter_config *config, const struct model *model,
                       const char *const *names)
{
    bool is_asked = false, is_there = false;
    for (; *names; names++) {
        const json_t *const has_matched = json_object_get(config->targets.names, *names);
        if (json_is_true(has_matched))
            return false;
        is_asked |= has_matched != NULL;
        for (size_t i = 0; i < model->layer_count; i++)
            is_there |= strcmp(last_word(model->layers[i].module), *names) == 0;
    }
    return is_asked && is_there;
}

/*
 * PEFT skips names that match nothing, and one list often serves many models. But if half of them
 * are skipped because the model splits or fuses its layers differently, it is the wrong model.
 */
static bool is_for_other_layers(const struct adapter_config *config, const struct model *model)
{
    static const char *const attention[] = {"q_proj", "k_proj", "v_proj",   "query",
                                            "key",    "value",  "qkv_proj", "query_key_value",
                                            "c_attn", NULL};
    static const char *const gated[] = {"gate_proj", "up_proj", "gate_up_proj", NULL};
    const struct name_set *const targets = &config->targets;
    const size_t unmatched = name_set_count_unmatched(targets);
    return config->writer == CONFIG_PEFT && unmatched > 1 &&
           2 * unmatched >= json_object_size(targets->names) &&
           (misses_all(config, model, attention) || misses_all(config, model, gated));
}

/* A name in --targets that matches nothing is taken for a typo. */
bool unmatched_targets_check(const struct adapter_config *config, const struct model *model,
                             struct adapter *adapter, struct error *error)
{
    char unmatched[120];
    name_set_list_unmatched(&config->targets, unmatched, sizeof unmatched);
    if (adapter->module_count == 0 || (unmatched[0] && config->writer == CONFIG_FROM_OPTION))
        return refuse_targets(config, model, unmatched, error);
    if (is_for_other_layers(config, model))
        return FAIL(
            error,
            "%.40s has no %s, as it splits or fuses its layers differently: give the config.json "
            "of the exact model that the adapter was trained on, or the adapter's weights",
            model->name, unmatched);
    if (unmatched[0])
        adapter_note(adapter->not_timed, "targets that are not linear layers of the model (%s)",
                     unmatched);
    if (json_array_size(json_file_get(config->json, "modules_to_save")) > 0)
        adapter_note(adapter->not_timed, "modules_to_save, which are trained in full");
    return true;
}
