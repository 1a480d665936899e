#include "model/read/adapter_targets.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "io/json_file.h"
#include "model/architecture.h"
#include "model/experts.h"
#include "model/gguf_names.h"
#include "model/module_name.h"

struct scan {
    struct adapter_config *config;
    const struct model *model;
    const struct architecture *architecture;
    bool tries_v4_names;
    bool adapts_embedding;
    struct name_set *other_endings; /* of the modules that are not targets */
    struct adapter *adapter;
    struct error *error;
};

/* An MLX key is either a full module name, or a name within each of the last blocks. */
static bool mlx_adapts(const struct scan *scan, struct module_place place)
{
    struct adapter_config *const config = scan->config;
    struct module_name generic;
    text_copy(generic.text, sizeof generic.text, place.layer->module);
    for (const struct renaming *other = scan->architecture->mlx_names; other && other->from;
         other++)
        generic = module_name_renamed(generic.text, other);
    if (place.layer->per_token == 0 || (place.layer->gives_logits && scan->model->is_tied))
        return false;
    const char *const number = strstr(generic.text, ".N.");
    const bool is_key =
        number && (config->all_linear || name_set_lists(&config->targets, number + strlen(".N.")));
    const bool is_in_last_blocks =
        config->last_blocks == 0 || place.block + config->last_blocks >= place.layer->blocks;
    return name_set_lists(&config->targets, module_name_at(generic.text, place.block, 0).text) ||
           (is_key && is_in_last_blocks);
}

/* Also tries transformers' names for an older or a GGUF one, and sets `name` to what matched. */
static enum target_match match_any_name(const struct scan *scan, struct module_place place,
                                        struct module_name *name)
{
    const struct module_name own = *name;
    enum target_match match = adapter_config_match(scan->config, own.text);
    for (const struct renaming *v4 = scan->architecture->v4_names;
         scan->tries_v4_names && match == NOT_NAMED && v4 && v4->from; v4++) {
        *name = module_name_renamed(own.text, v4);
        match = adapter_config_match(scan->config, name->text);
    }
    for (size_t next = 0; scan->model->names == NAMES_IN_GGUF && match == NOT_NAMED &&
                          gguf_name_next_origin(place, &next, name);)
        match = adapter_config_match(scan->config, name->text);
    return match;
}

static void add_other_weights(const struct scan *scan, size_t weights)
{
    scan->adapter->other_bytes =
        size_add(scan->adapter->other_bytes, size_multiply(weights, sizeof(float)));
}

static bool add_module(const struct scan *scan, struct module_place place, const char *name)
{
    struct adapter_module module = adapter_module_on(scan->model, place.layer, 1);
    module.first_block = place.block;
    module.is_dora = scan->config->dora;
    module.rank = adapter_config_rank(scan->config, name);
    module.scale = adapter_config_scale(scan->config, name, module.rank);
    module.is_scale_assumed = isnan(module.scale);
    if (module.is_scale_assumed)
        module.scale = MLX_SCALE;
    module.bytes = adapter_module_parameters(&module) * sizeof(float);
    return adapter_add(scan->adapter, &module, scan->error);
}

/* PEFT refuses a config whose targets match a parent module, such as a whole MLP. */
static bool check_parents(const struct scan *scan, struct module_name name)
{
    for (char *dot; (dot = strrchr(name.text, '.'));) {
        *dot = '\0';
        if (adapter_config_match(scan->config, name.text) == ADAPTED)
            return FAIL(scan->error,
                        "its target_modules match %.100s, which is not a linear layer, so PEFT "
                        "refuses it: name only the layers inside it",
                        name.text);
    }
    return true;
}

static bool adapts_parameter(const struct scan *scan, const struct model_layer *layer,
                             const char *name)
{
    struct adapter_config *const config = scan->config;
    const bool is_stack = experts_are_stacked(layer);
    if (config->writer != CONFIG_FROM_OPTION)
        return adapter_config_has_parameter(config, name, is_stack ? NULL : "weight");
    return (is_stack ? config->targets_stacks : !config->all_linear) &&
           adapter_config_match(config, name) == ADAPTED;
}

static bool add_if_adapted(const struct scan *scan, struct module_place place)
{
    const struct adapter_config *const config = scan->config;
    const struct model_layer *const layer = place.layer;
    struct module_name name = module_name_at(layer->module, place.block, place.expert);
    if (config->writer == CONFIG_MLX)
        return !mlx_adapts(scan, place) || add_module(scan, place, name.text);
    if (layer->is_parameter)
        return !adapts_parameter(scan, layer, name.text) || add_module(scan, place, name.text);
    if (config->writer == CONFIG_PEFT && !config->all_linear && place.expert == 0 &&
        !check_parents(scan, name))
        return false;
    const enum target_match match = match_any_name(scan, place, &name);
    const bool is_task_head = config->trains_head && layer->role == ROLE_HEAD;
    if (is_task_head && match == ADAPTED)
        return FAIL(scan->error,
                    "its task trains %.100s in full and its targets adapt it too, so PEFT refuses "
                    "it: add that name to modules_to_save",
                    name.text);
    if (match == SAVED_WHOLE || is_task_head)
        add_other_weights(scan, layer->in * layer->out);
    const bool is_head =
        config->writer == CONFIG_FROM_OPTION ? layer->role == ROLE_HEAD : layer->gives_logits;
    const bool follows_embedding =
        layer->gives_logits && scan->model->is_tied && config->ties_head && scan->adapts_embedding;
    const bool is_adapted = match == ADAPTED && !(config->all_linear && is_head);
    return !(is_adapted || follows_embedding) || add_module(scan, place, name.text);
}

/* The embedding is not a linear layer, but it counts towards the adapter's bytes. */
static void scan_embedding(struct scan *scan)
{
    const size_t *const sizes = scan->model->sizes;
    const char *const name = scan->model->embedding;
    const enum target_match match = adapter_config_match(scan->config, name);
    const size_t rank = adapter_config_rank(scan->config, name);
    scan->adapts_embedding = match == ADAPTED && !scan->config->all_linear;
    if (match == SAVED_WHOLE)
        add_other_weights(scan, sizes[SIZE_VOCABULARY] * sizes[SIZE_HIDDEN]);
    if (scan->adapts_embedding) {
        add_other_weights(scan, rank * (sizes[SIZE_VOCABULARY] + sizes[SIZE_HIDDEN]));
        adapter_note(scan->adapter->not_timed, "the embedding (%s)", name);
    }
}

static bool visit_modules(const struct scan *scan,
                          bool (*visit)(const struct scan *, struct module_place))
{
    bool ok = true;
    for (size_t i = 0; ok && i < scan->model->layer_count; i++) {
        const struct model_layer *const layer = &scan->model->layers[i];
        for (size_t block = 0; ok && block < layer->blocks; block++) {
            const size_t experts = model_layer_is_in_block(layer, block) ? layer->experts : 0;
            for (size_t expert = 0; ok && expert < experts; expert++)
                ok = visit(scan, (struct module_place){layer, block, expert});
        }
    }
    return adapter_config_check(scan->config, scan->error) && ok;
}

static const char *next_word(const char *name)
{
    const char *const dot = strchr(name, '.');
    return dot ? dot + 1 : NULL;
}

static bool add_other_endings(const struct scan *scan, struct module_place place)
{
    const struct module_name name = module_name_at(place.layer->module, place.block, place.expert);
    const double named = name_set_find(&scan->config->targets, name.text, &scan->config->fault);
    bool ok = true;
    for (const char *end = name.text; ok && isnan(named) && end; end = next_word(end))
        ok = name_set_add_name(scan->other_endings, end, strlen(end), scan->error);
    return ok;
}

/*
 * PEFT replaces a long list of targets by the shortest endings that tell them from other modules,
 * if that shortens the list. They are then no longer full names, so layers_to_transform applies to
 * them.
 */
static bool shorten_targets(struct scan scan)
{
    enum { LONG_LIST = 20 };
    struct name_set *const targets = &scan.config->targets, others = {0}, shortened = {0};
    if (name_set_is_empty(&scan.config->blocks) || json_object_size(targets->names) < LONG_LIST)
        return true;
    scan.other_endings = &others;
    bool ok = visit_modules(&scan, add_other_endings);
    for (void *at = json_object_iter(targets->names); ok && at;
         at = json_object_iter_next(targets->names, at)) {
        const char *end = json_object_iter_key(at);
        while (next_word(end) && !name_set_lists(&others, next_word(end)))
            end = next_word(end);
        ok = name_set_add_name(&shortened, end, strlen(end), scan.error);
    }
    if (ok && json_object_size(shortened.names) < json_object_size(targets->names)) {
        name_set_free(targets);
        *targets = shortened;
    } else {
        name_set_free(&shortened);
    }
    name_set_free(&others);
    return ok;
}

static bool choose_default_targets(const struct scan *scan)
{
    const char *const targets = scan->architecture->default_targets;
    if (scan->config->all_linear || scan->config->writer == CONFIG_MLX ||
        !name_set_is_empty(&scan->config->targets) || !name_set_is_empty(&scan->config->parameters))
        return true;
    if (!targets)
        return FAIL(scan->error,
                    "it names no target_modules, and no default ones are known for %.40s: add them",
                    scan->model->name);
    adapter_note(scan->adapter->assumed, "PEFT's default targets, %s, as the config names none",
                 targets);
    return adapter_config_set_targets(scan->config, targets, scan->error);
}

static bool scan_model(struct scan *scan)
{
    scan->adapter->other_bytes = 0;
    if (scan->config->writer == CONFIG_PEFT && scan->model->embedding[0])
        scan_embedding(scan);
    return visit_modules(scan, add_if_adapted);
}

/* As a config would name it. */
static const char *shown_name(const struct adapter_config *config, const char *module)
{
    const char *const number = strstr(module, ".N.");
    return number && config->writer == CONFIG_MLX ? number + strlen(".N.")
                                                  : module_name_last_word(module);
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
    char known[320] = " ";
    for (size_t i = 0; i < model->layer_count; i++) {
        const char *const module = model->layers[i].module;
        char entry[MODULE_NAME_SIZE];
        text_format(entry, sizeof entry, " %s%s,",
                    experts_are_stacked(&model->layers[i]) ? "experts." : "",
                    shown_name(config, module));
        if (!strstr(known, entry) && strlen(known) + strlen(entry) < sizeof known)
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
            is_there |= strcmp(module_name_last_word(model->layers[i].module), *names) == 0;
    }
    return is_asked && is_there;
}

/*
 * PEFT skips names that match nothing, and one list often serves many models. But if half of them
 * are skipped because the model splits or fuses its layers differently, it is the wrong model.
 */
static bool is_for_other_layers(const struct adapter_config *config, const struct model *model,
                                size_t unmatched)
{
    static const char *const attention[] = {"q_proj", "k_proj", "v_proj",   "query",
                                            "key",    "value",  "qkv_proj", "query_key_value",
                                            "c_attn", NULL};
    static const char *const gated[] = {"gate_proj", "up_proj", "gate_up_proj", NULL};
    return config->writer == CONFIG_PEFT && name_set_is_empty(&config->parameters) &&
           unmatched > 1 && 2 * unmatched >= json_object_size(config->targets.names) &&
           (misses_all(config, model, attention) || misses_all(config, model, gated));
}

/*
 * Notes the targets that matched no module, or fails if they show that this is the wrong model. A
 * name in --targets that matches nothing is taken for a typo.
 */
static bool check_unmatched(const struct adapter_config *config, const struct model *model,
                            struct adapter *adapter, struct error *error)
{
    char unmatched[120], parameters[120];
    const size_t count = name_set_unmatched(&config->targets, unmatched, sizeof unmatched);
    if (name_set_unmatched(&config->parameters, parameters, sizeof parameters) > 0)
        text_append(unmatched, sizeof unmatched, "%s%s", count > 0 ? ", " : "", parameters);
    if (adapter->module_count == 0 || (unmatched[0] && config->writer == CONFIG_FROM_OPTION))
        return refuse_targets(config, model, unmatched, error);
    if (is_for_other_layers(config, model, count))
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

/* For a mixture, the same targets mean different modules to different versions of PEFT. */
static void note_experts(const struct adapter_config *config, const struct model *model,
                         struct adapter *adapter)
{
    bool has_stacks = false;
    for (size_t i = 0; i < model->layer_count; i++)
        has_stacks |= experts_are_stacked(&model->layers[i]);
    for (size_t i = 0; i < adapter->module_count; i++) {
        const struct model_layer *const layer = &model->layers[adapter->modules[i].layer];
        has_stacks &= layer->role != ROLE_EXPERT;
        if (config->writer != CONFIG_MLX &&
            module_name_ends_with(layer->gguf_module, "ffn_gate_exps"))
            adapter_note(adapter->assumed,
                         "a module for each expert's gate and up, as in transformers 4; in version "
                         "5, PEFT adapts the two as one, at twice the rank (PEFT 0.18 skips them)");
    }
    if (has_stacks && config->writer == CONFIG_FROM_OPTION && config->all_linear)
        adapter_note(adapter->assumed, "no stacked experts, which PEFT leaves out of all-linear; "
                                       "name gate_up_proj and down_proj for those");
}

bool adapter_targets_apply(struct adapter_config *config, const struct model *model,
                           struct adapter *adapter, struct error *error)
{
    struct scan scan = {config,
                        model,
                        architecture_of(model),
                        config->writer == CONFIG_FROM_OPTION,
                        .adapter = adapter,
                        .error = error};
    const size_t modules = model_modules(model);
    if (modules > ADAPTER_MAX_MODULES)
        return FAIL(error,
                    "%.40s has %zu linear modules: the limit for targets is %d, so time single "
                    "layers with `loraprof run --dim INxOUT`",
                    model->name, modules, ADAPTER_MAX_MODULES);
    if (!choose_default_targets(&scan) || !shorten_targets(scan) || !scan_model(&scan))
        return false;
    if (adapter->module_count == 0 && scan.architecture->v4_names) {
        scan.tries_v4_names = true;
        if (!scan_model(&scan))
            return false;
        adapter_note(adapter->assumed, "transformers 4, as its targets match only the names there");
    }
    note_experts(config, model, adapter);
    return check_unmatched(config, model, adapter, error);
}
