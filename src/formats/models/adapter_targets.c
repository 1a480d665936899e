#include "formats/models/adapter_targets.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "model/architecture.h"
#include "model/module_name.h"

struct search {
    struct adapter_config *config;
    const struct model *model;
    const struct architecture *architecture;
    struct adapter *adapter;
    struct error *error;
};

/* By either of the names that transformers may give the module. */
static bool holds(const struct search *search, struct name_set *set, const char *name,
                  bool *is_held)
{
    const char *const from = search->architecture->renamed.from;
    double value;
    if (!name_set_find(set, name, &value, search->error))
        return false;
    if (isnan(value) && from && text_starts_with(name, from)) {
        char renamed[MODULE_NAME_SIZE];
        text_format(renamed, sizeof renamed, "%s%s", search->architecture->renamed.to,
                    name + strlen(from));
        if (!name_set_find(set, renamed, &value, search->error))
            return false;
    }
    *is_held = !isnan(value);
    return true;
}

static bool is_in_chosen_block(const struct search *search, struct module_place place)
{
    struct adapter_config *const config = search->config;
    const bool is_in_block = strstr(place.layer->module, ".N.");
    if (config->writer == CONFIG_MLX && place.layer->role == ROLE_VISION)
        return false;
    if (is_in_block && config->last_blocks > 0 &&
        place.block + config->last_blocks < place.layer->blocks)
        return false;
    if (name_set_is_empty(&config->blocks))
        return true;
    char number[24];
    text_format(number, sizeof number, "%zu", place.block);
    return is_in_block && json_object_get(config->blocks.names, number);
}

static bool add_module(const struct search *search, const struct model_layer *layer,
                       const char *name)
{
    struct adapter_module module = adapter_module_on(search->model, layer, 1);
    module.is_dora = search->config->dora;
    if (!adapter_config_rank(search->config, name, &module.rank, search->error) ||
        !adapter_config_scale(search->config, name, module.rank, &module.scale, search->error))
        return false;
    module.is_scale_assumed = isnan(module.scale);
    if (module.is_scale_assumed)
        module.scale = MLX_SCALE;
    module.bytes = adapter_module_parameters(&module) * sizeof(float);
    return adapter_add(search->adapter, &module, search->error);
}

static bool consider(const struct search *search, struct module_place place)
{
    struct adapter_config *const config = search->config;
    const struct module_name name = module_name_at(place.layer->module, place.block, place.expert);
    bool is_named, is_excluded, is_saved;
    if (!holds(search, &config->targets, name.text, &is_named) ||
        !holds(search, &config->excluded, name.text, &is_excluded) ||
        !holds(search, &config->saved, name.text, &is_saved))
        return false;
    const bool is_target = config->all_linear ? place.layer->role != ROLE_HEAD : is_named;
    return !is_target || is_excluded || is_saved || !is_in_chosen_block(search, place) ||
           add_module(search, place.layer, name.text);
}

static bool consider_layer(const struct search *search, const struct model_layer *layer)
{
    for (size_t block = 0; block < layer->blocks; block++) {
        if (!model_has_in_block(search->model, layer, block))
            continue;
        for (size_t expert = 0; expert < layer->experts; expert++)
            if (!consider(search, (struct module_place){layer, block, expert}))
                return false;
    }
    return true;
}

static bool choose_default_targets(const struct search *search)
{
    const char *const targets = search->architecture->default_targets;
    if (search->config->all_linear || !name_set_is_empty(&search->config->targets))
        return true;
    if (!targets)
        return FAIL(search->error,
                    "it names no target_modules, and a %s model has no usual ones: add them",
                    search->model->type);
    adapter_note(search->adapter->assumed, "the usual targets, %s, as it names none", targets);
    return adapter_config_set_targets(search->config, targets, search->error);
}

static bool refuse_targets(const struct search *search, const char *unmatched)
{
    const bool chooses_blocks = !name_set_is_empty(&search->config->blocks);
    if (!unmatched[0] && (chooses_blocks || !name_set_is_empty(&search->config->excluded)))
        return FAIL(search->error,
                    "no module of %.40s is among the targets and passes %s: give the model that it "
                    "was made for",
                    search->model->name,
                    chooses_blocks ? "layers_to_transform" : "exclude_modules");
    char known[256] = " ";
    for (size_t i = 0; i < search->model->layer_count; i++) {
        const char *const module = search->model->layers[i].module;
        const char *const dot = strrchr(module, '.');
        char entry[MODULE_NAME_SIZE];
        text_format(entry, sizeof entry, " %s,", dot ? dot + 1 : module);
        if (!strstr(known, entry))
            text_append(known, sizeof known, "%s", entry);
    }
    known[strlen(known) - 1] = '\0';
    return FAIL(
        search->error, "no module of %.40s matches %s; its modules are%s", search->model->name,
        unmatched[0] ? unmatched : "the targets (a pattern must match a whole name)", known + 1);
}

/* A typed name that matches nothing is a slip. In a file it is usually an embedding. */
static bool check_matches(const struct search *search)
{
    char unmatched[120];
    name_set_list_unmatched(&search->config->targets, unmatched, sizeof unmatched);
    if (search->adapter->module_count == 0 ||
        (unmatched[0] && search->config->writer == CONFIG_TYPED))
        return refuse_targets(search, unmatched);
    if (unmatched[0])
        adapter_note(search->adapter->not_timed,
                     "targets that are no linear layer of the model (%s)", unmatched);
    if (!name_set_is_empty(&search->config->saved))
        adapter_note(search->adapter->not_timed, "modules_to_save, which are trained whole");
    return true;
}

bool adapter_targets_apply(struct adapter_config *config, const struct model *model,
                           struct adapter *adapter, struct error *error)
{
    const struct search search = {config, model, architecture_find(model->type), adapter, error};
    const size_t modules = model_modules(model);
    if (modules > ADAPTER_MAX_MODULES)
        return FAIL(error, "%.40s has %zu linear modules: the limit for targets is %d", model->name,
                    modules, ADAPTER_MAX_MODULES);
    if (!choose_default_targets(&search))
        return false;
    for (size_t i = 0; i < model->layer_count; i++)
        if (!consider_layer(&search, &model->layers[i]))
            return false;
    return check_matches(&search);
}
