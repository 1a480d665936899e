#include "model/read/peft_loading.h"

#include <string.h>

#include "base/text.h"
#include "model/read/adapter_targets.h"

static bool matches_v5_or_v4(const char *name, const char *own,
                             const struct architecture *architecture)
{
    bool is_same = strcmp(name, own) == 0;
    for (const struct renaming *v4 = architecture->v4_names; v4 && v4->from; v4++)
        is_same |= strcmp(name, module_name_renamed(own, v4).text) == 0;
    return is_same;
}

/* Unless the task names a head, the keys may use the module names of any class. */
static bool check_module_name(const struct peft_loading *loading, const char *name,
                              struct module_place place, struct error *reason)
{
    /* transformers may rename a model's tensors as it loads them, so only a family's are sure. */
    if (!place.layer || loading->config->has_own_class ||
        loading->model->names != NAMES_OF_FAMILY || loading->model->is_partial ||
        loading->model->is_gguf)
        return true;
    const struct architecture *const architecture = architecture_of(loading->model);
    const struct module_name own = module_name_at(place.layer->module, place.block, place.expert);
    const char *const base_prefix = architecture_base_prefix(architecture, loading->model->class);
    const bool may_vary = loading->config->class <= CLASS_ENCODER && place.layer->role != ROLE_HEAD;
    bool is_known = matches_v5_or_v4(name, own.text, architecture);
    for (enum model_class class = CLASS_BARE; may_vary && !is_known && class <= CLASS_PRETRAINING;
         class ++) {
        struct module_name other;
        text_format(other.text, sizeof other.text, "%s%s",
                    architecture_base_prefix(architecture, class), own.text + strlen(base_prefix));
        is_known = matches_v5_or_v4(name, other.text, architecture);
    }
    return is_known ||
           FAIL(reason, "the model calls that module %.100s, so rename the keys to match",
                own.text);
}

/* For these types PEFT rewrites every key, which fixes a missing prefix or a stray 'default'. */
static bool has_keys_rewritten(const struct model *model)
{
    return model->sizes[SIZE_EXPERTS] > 0 || model->sizes[SIZE_VISION_BLOCKS] > 0;
}

static bool check_key(const struct peft_loading *loading, const struct tensor_pair *pair,
                      struct module_place place, struct error *reason)
{
    static const char marker[] = ".lora_A.";
    const char *const key = pair->parts[PART_A]->name, *const wrapper = tensor_name_wrapper(key);
    const bool is_rewritten = has_keys_rewritten(loading->model);
    if (pair->writer != WRITER_PEFT)
        return FAIL(reason, "that is %s's naming, so convert the adapter to PEFT's",
                    tensor_writer_names[pair->writer]);
    if (wrapper)
        return FAIL(reason, "remove '%s' from the keys", wrapper);
    if (text_starts_with(key, PEFT_PREFIX PEFT_PREFIX))
        return FAIL(reason,
                    "the model was wrapped twice, so keep only one '" PEFT_PREFIX "' in the keys");
    if (!text_starts_with(key, PEFT_PREFIX) && !is_rewritten)
        return FAIL(reason, "start the keys with '" PEFT_PREFIX "'");
    const char *const found = strstr(key, marker);
    const char *const ending = found ? found + strlen(marker) : "weight";
    if (strcmp(ending, "weight") != 0 && !(is_rewritten && strcmp(ending, "default.weight") == 0))
        return FAIL(reason, "remove the adapter's name, '.%.*s', from the keys",
                    (int)strcspn(ending, "."), ending);
    return check_module_name(loading, pair->module, place, reason);
}

static void skip(struct skipped *skipped, const struct tensor *tensor, const char *fix)
{
    if (skipped->count++ == 0)
        error_format(&skipped->first, "%s: %s", tensor->name, fix);
}

static bool check_rank(struct adapter_config *config, const struct tensor_pair *pair,
                       struct error *error)
{
    const size_t rank = adapter_config_rank(config, pair->module);
    return rank == pair->rank ||
           FAIL(error,
                "%.100s has rank %zu, but the config's %s is %zu, so PEFT refuses it: use the "
                "adapter_config.json that was saved with these tensors, or correct its rank and "
                "alpha",
                pair->module, pair->rank, rank == config->rank ? "r" : "rank_pattern", rank);
}

bool peft_loading_check_pair(struct peft_loading *loading, const struct tensor_pair *pair,
                             struct module_place place, struct error *error)
{
    static const char *const fixes[] = {
        [NOT_NAMED] = "add its module to the config's target_modules",
        [EXCLUDED] = "take its module out of the config's exclude_modules",
        [SAVED_WHOLE] = "take its module out of the config's modules_to_save",
        [IN_OTHER_BLOCK] = "add its block to the config's layers_to_transform",
    };
    struct adapter_config *const config = loading->config;
    const struct tensor *const a = pair->parts[PART_A], *const magnitude =
                                                            pair->parts[PART_MAGNITUDE];
    struct error reason;
    enum target_match match = ADAPTED;
    if (!loading->is_on)
        return true;
    loading->pairs++;
    if (!check_key(loading, pair, place, &reason)) {
        skip(&loading->misnamed, a, reason.message);
        return true;
    }
    if (config->writer != CONFIG_PEFT || pair->is_stack)
        return true;
    const char *const usual = place.layer ? architecture_of(loading->model)->default_targets : NULL;
    if (!config->all_linear && name_set_is_empty(&config->targets) &&
        name_set_is_empty(&config->parameters) && usual &&
        !adapter_config_set_targets(config, usual, error))
        return false;
    if ((config->all_linear || !name_set_is_empty(&config->targets)) && !config->ties_head)
        match = adapter_config_match(config, pair->module);
    if (match != ADAPTED) {
        skip(&loading->untargeted, a, fixes[match]);
        return true;
    }
    if (config->dora != (magnitude != NULL))
        skip(&loading->magnitudes, magnitude ? magnitude : a,
             magnitude ? "set use_dora to true" : "set use_dora to false, or save it again");
    return check_rank(config, pair, error);
}

static void warn_of_skipped(const struct skipped *skipped, size_t pairs, struct adapter *adapter)
{
    if (skipped->count == pairs)
        adapter_warn(
            adapter,
            "PEFT loads none of these tensors, so in PEFT the adapter changes nothing. See %s",
            skipped->first.message);
    else if (skipped->count > 0)
        adapter_warn(adapter, "PEFT skips the tensors of %zu of the adapter's %zu modules. See %s",
                     skipped->count, pairs, skipped->first.message);
}

static size_t count_in_blocks(const struct adapter *adapter)
{
    size_t count = 0;
    for (size_t i = 0; i < adapter->module_count; i++)
        count += adapter->modules[i].role == ROLE_BLOCK ? adapter->modules[i].count : 0;
    return count;
}

/* Compares the tensors with the modules that the config alone would adapt. */
static bool check_coverage(const struct peft_loading *loading, struct adapter *adapter,
                           struct error *error)
{
    struct adapter targeted = {0};
    const bool has_targets =
        adapter_targets_apply(loading->config, loading->model, &targeted, error);
    const size_t wanted = count_in_blocks(&targeted), saved = count_in_blocks(adapter);
    const bool has_none = targeted.module_count == 0;
    adapter_free(&targeted);
    if (has_none && loading->untargeted.count == loading->pairs)
        return FAIL(error, "PEFT refuses its config: %s", error->message);
    if (has_targets && wanted > saved)
        adapter_warn(adapter,
                     "The config targets %zu modules in the blocks of %.40s, and only %zu have "
                     "tensors: PEFT leaves the rest untrained, so check the model and that the "
                     "whole adapter was saved",
                     wanted, loading->model->name, saved);
    return true;
}

static bool check_saved(const struct peft_loading *loading, const struct tensor_file *file,
                        const char *module, struct error *error)
{
    char ending[MODULE_NAME_SIZE];
    if (adapter_config_match(loading->config, module) != SAVED_WHOLE)
        return adapter_config_check(loading->config, error);
    text_format(ending, sizeof ending, ".%s.weight", module_name_last_word(module));
    for (size_t i = 0; i < file->count; i++)
        if (strstr(file->tensors[i].name, ending))
            return true;
    return FAIL(error,
                "the config's modules_to_save has %.100s, but there is no tensor %s, so PEFT "
                "refuses it: save the adapter again, or take that name out",
                module, ending + 1);
}

static bool check_saved_modules(const struct peft_loading *loading, const struct tensor_file *file,
                                struct error *error)
{
    const struct model *const model = loading->model;
    if (loading->config->ties_head)
        return true;
    for (size_t i = 0; i < model->layer_count; i++)
        if (model->layers[i].gives_logits &&
            !check_saved(loading, file, model->layers[i].module, error))
            return false;
    return !model->embedding[0] || check_saved(loading, file, model->embedding, error);
}

bool peft_loading_finish(const struct peft_loading *loading, const struct tensor_file *file,
                         struct adapter *adapter, struct error *error)
{
    if (!loading->is_on)
        return true;
    adapter->has_load_fault =
        loading->misnamed.count + loading->untargeted.count + loading->magnitudes.count > 0;
    warn_of_skipped(&loading->misnamed, loading->pairs, adapter);
    warn_of_skipped(&loading->untargeted, loading->pairs, adapter);
    if (loading->magnitudes.count > 0)
        adapter_warn(adapter, "%s. See %s",
                     loading->config->dora
                         ? "The config says DoRA, but PEFT finds no magnitudes to load"
                         : "PEFT skips DoRA's magnitudes",
                     loading->magnitudes.first.message);
    return loading->config->writer != CONFIG_PEFT || loading->model->layer_count == 0 ||
           (check_saved_modules(loading, file, error) && check_coverage(loading, adapter, error));
}
