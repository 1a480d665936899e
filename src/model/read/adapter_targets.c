#include "model/read/adapter_targets.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "model/architecture.h"
#include "model/module_name.h"
#include "model/read/unmatched_targets.h"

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
    if (place.layer->role == ROLE_VISION || (place.layer->gives_logits && scan->model->is_tied))
        return false;
    const char *const number = strstr(generic.text, ".N.");
    const bool is_key =
        number && (config->all_linear || name_set_lists(&config->targets, number + strlen(".N.")));
    const bool is_in_last_blocks =
        config->last_blocks == 0 || place.block + config->last_blocks >= place.layer->blocks;
    return name_set_lists(&config->targets, module_name_at(generic.text, place.block, 0).text) ||
           (is_key && is_in_last_blocks);
}

/* Also tries the transformers 4 names, and sets `name` to the one that matched. */
static bool match_any_name(const struct scan *scan, struct module_name *name,
                           enum target_match *match)
{
    const struct module_name own = *name;
    if (!adapter_config_match(scan->config, own.text, match, scan->error))
        return false;
    for (const struct renaming *v4 = scan->architecture->v4_names;
         scan->tries_v4_names && *match == NOT_NAMED && v4 && v4->from; v4++) {
        *name = module_name_renamed(own.text, v4);
        if (!adapter_config_match(scan->config, name->text, match, scan->error))
            return false;
    }
    return true;
}

static void add_other_weights(const struct scan *scan, size_t weights)
{
    scan->adapter->other_bytes =
        size_add(scan->adapter->other_bytes, size_multiply(weights, sizeof(float)));
}

static bool add_module(const struct scan *scan, const struct model_layer *layer, const char *name)
{
    struct adapter_module module = adapter_module_on(scan->model, layer, 1);
    module.is_dora = scan->config->dora;
    if (!adapter_config_rank(scan->config, name, &module.rank, scan->error) ||
        !adapter_config_scale(scan->config, name, module.rank, &module.scale, scan->error))
        return false;
    module.is_scale_assumed = isnan(module.scale);
    if (module.is_scale_assumed)
        module.scale = MLX_SCALE;
    module.bytes = adapter_module_parameters(&module) * sizeof(float);
    return adapter_add(scan->adapter, &module, scan->error);
}

/* PEFT refuses a config whose targets match a parent module, such as a whole MLP. */
static bool check_parents(const struct scan *scan, struct module_name name)
{
    enum target_match match;
    for (char *dot; (dot = strrchr(name.text, '.'));) {
        *dot = '\0';
        if (!adapter_config_match(scan->config, name.text, &match, scan->error))
            return false;
        if (match == ADAPTED)
            return FAIL(scan->error,
                        "its target_modules match %.100s, which is not a linear layer, so PEFT "
                        "refuses it: name only the layers inside it",
                        name.text);
    }
    return true;
}

static bool add_if_adapted(const struct scan *scan, struct module_place place)
{
    const struct adapter_config *const config = scan->config;
    const struct model_layer *const layer = place.layer;
    struct module_name name = module_name_at(layer->module, place.block, place.expert);
    enum target_match match;
    if (config->writer == CONFIG_MLX)
        return !mlx_adapts(scan, place) || add_module(scan, layer, name.text);
    if (config->writer == CONFIG_PEFT && !config->all_linear && place.expert == 0 &&
        !check_parents(scan, name))
        return false;
    if (!match_any_name(scan, &name, &match))
        return false;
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
    return !(is_adapted || follows_embedding) || add_module(scan, layer, name.text);
}

/* The embedding is not a linear layer, but it counts towards the adapter's bytes. */
static bool scan_embedding(struct scan *scan)
{
    const size_t *const sizes = scan->model->sizes;
    const struct module_name name = module_name_of_embedding(scan->model);
    enum target_match match;
    size_t rank;
    if (scan->config->writer != CONFIG_PEFT)
        return true;
    if (!adapter_config_match(scan->config, name.text, &match, scan->error) ||
        !adapter_config_rank(scan->config, name.text, &rank, scan->error))
        return false;
    scan->adapts_embedding = match == ADAPTED && !scan->config->all_linear;
    if (match == SAVED_WHOLE)
        add_other_weights(scan, sizes[SIZE_VOCABULARY] * sizes[SIZE_HIDDEN]);
    if (scan->adapts_embedding) {
        add_other_weights(scan, rank * (sizes[SIZE_VOCABULARY] + sizes[SIZE_HIDDEN]));
        adapter_note(scan->adapter->not_timed, "the embedding (%s)", name.text);
    }
    return true;
}

static bool visit_layer(const struct scan *scan, const struct model_layer *layer,
                        bool (*visit)(const struct scan *, struct module_place))
{
    for (size_t block = 0; block < layer->blocks; block++) {
        if (!model_has_in_block(scan->model, layer, block))
            continue;
        for (size_t expert = 0; expert < layer->experts; expert++)
            if (!visit(scan, (struct module_place){layer, block, expert}))
                return false;
    }
    return true;
}

static const char *next_word(const char *name)
{
    const char *const dot = strchr(name, '.');
    return dot ? dot + 1 : NULL;
}

static bool add_other_endings(const struct scan *scan, struct module_place place)
{
    const struct module_name name = module_name_at(place.layer->module, place.block, place.expert);
    double named;
    bool ok = name_set_find(&scan->config->targets, name.text, &named, scan->error);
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
    bool ok = true;
    if (name_set_is_empty(&scan.config->blocks) || json_object_size(targets->names) < LONG_LIST)
        return true;
    scan.other_endings = &others;
    for (size_t i = 0; ok && i < scan.model->layer_count; i++)
        ok = visit_layer(&scan, &scan.model->layers[i], add_other_endings);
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
        !name_set_is_empty(&scan->config->targets))
        return true;
    if (!targets)
        return FAIL(scan->error,
                    "it names no target_modules, and a %s model has no default ones: add them",
                    scan->model->type);
    adapter_note(scan->adapter->assumed, "PEFT's default targets, %s, as the config names none",
                 targets);
    return adapter_config_set_targets(scan->config, targets, scan->error);
}

static bool scan_model(struct scan *scan)
{
    scan->adapter->other_bytes = 0;
    if (!scan_embedding(scan))
        return false;
    for (size_t i = 0; i < scan->model->layer_count; i++)
        if (!visit_layer(scan, &scan->model->layers[i], add_if_adapted))
            return false;
    return true;
}

bool adapter_targets_apply(struct adapter_config *config, const struct model *model,
                           struct adapter *adapter, struct error *error)
{
    struct scan scan = {config,
                        model,
                        architecture_find(model->type),
                        config->writer == CONFIG_FROM_OPTION,
                        .adapter = adapter,
                        .error = error};
    const size_t modules = model_modules(model);
    if (modules > ADAPTER_MAX_MODULES)
        return FAIL(error, "%.40s has %zu linear modules: the limit for targets is %d", model->name,
                    modules, ADAPTER_MAX_MODULES);
    if (!choose_default_targets(&scan) || !shorten_targets(scan) || !scan_model(&scan))
        return false;
    if (adapter->module_count == 0 && scan.architecture->v4_names) {
        scan.tries_v4_names = true;
        if (!scan_model(&scan))
            return false;
        adapter_note(adapter->assumed, "transformers 4, as its targets match only the names there");
    }
    return unmatched_targets_check(config, model, adapter, error);
}
