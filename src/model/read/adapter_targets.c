#include "model/read/adapter_targets.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "model/architecture.h"
#include "model/module_name.h"
#include "model/read/unmatched_targets.h"

struct search {
    struct adapter_config *config;
    const struct model *model;
    const struct architecture *architecture;
    bool takes_former_names;
    bool adapts_embedding;
    struct name_set *other_endings; /* of the modules that are not targets */
    struct adapter *adapter;
    struct error *error;
};

/* A key of MLX's is a whole name, or one within each of the last blocks. */
static bool mlx_adapts(const struct search *search, struct module_place place)
{
    struct adapter_config *const config = search->config;
    struct module_name form;
    text_copy(form.text, sizeof form.text, place.layer->module);
    for (const struct renaming *other = search->architecture->mlx_names; other && other->from;
         other++)
        form = module_name_renamed(form.text, other);
    if (place.layer->role == ROLE_VISION || (place.layer->gives_logits && search->model->is_tied))
        return false;
    const char *const number = strstr(form.text, ".N.");
    const bool is_key =
        number && (config->all_linear || name_set_lists(&config->targets, number + strlen(".N.")));
    const bool is_late =
        config->last_blocks == 0 || place.block + config->last_blocks >= place.layer->blocks;
    return name_set_lists(&config->targets, module_name_at(form.text, place.block, 0).text) ||
           (is_key && is_late);
}

/* Leaves `name` as the one that the config knows the module by. */
static bool choose(const struct search *search, struct module_name *name, enum choice *choice)
{
    const struct module_name own = *name;
    if (!adapter_config_choose(search->config, own.text, choice, search->error))
        return false;
    for (const struct renaming *former = search->architecture->former_names;
         search->takes_former_names && *choice == NOT_NAMED && former && former->from; former++) {
        *name = module_name_renamed(own.text, former);
        if (!adapter_config_choose(search->config, name->text, choice, search->error))
            return false;
    }
    return true;
}

static void add_other_weights(const struct search *search, size_t weights)
{
    search->adapter->other_bytes =
        size_add(search->adapter->other_bytes, size_multiply(weights, sizeof(float)));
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

/* PEFT refuses a config whose targets take in a module that holds others. */
static bool check_holders(const struct search *search, struct module_name name)
{
    enum choice choice;
    for (char *dot; (dot = strrchr(name.text, '.'));) {
        *dot = '\0';
        if (!adapter_config_choose(search->config, name.text, &choice, search->error))
            return false;
        if (choice == ADAPTED)
            return FAIL(search->error,
                        "its target_modules take in %.100s, which is no linear layer, so PEFT "
                        "refuses it: name only the layers within",
                        name.text);
    }
    return true;
}

static bool consider(const struct search *search, struct module_place place)
{
    const struct adapter_config *const config = search->config;
    const struct model_layer *const layer = place.layer;
    struct module_name name = module_name_at(layer->module, place.block, place.expert);
    enum choice choice;
    if (config->writer == CONFIG_MLX)
        return !mlx_adapts(search, place) || add_module(search, layer, name.text);
    if (config->writer == CONFIG_PEFT && !config->all_linear && place.expert == 0 &&
        !check_holders(search, name))
        return false;
    if (!choose(search, &name, &choice))
        return false;
    const bool is_task_head = config->trains_head && layer->role == ROLE_HEAD;
    if (is_task_head && choice == ADAPTED)
        return FAIL(search->error,
                    "its task trains %.100s whole and its targets adapt it too, so PEFT refuses "
                    "it: add that name to modules_to_save",
                    name.text);
    if (choice == SAVED_WHOLE || is_task_head)
        add_other_weights(search, layer->in * layer->out);
    const bool is_head =
        config->writer == CONFIG_TYPED ? layer->role == ROLE_HEAD : layer->gives_logits;
    const bool follows_embedding = layer->gives_logits && search->model->is_tied &&
                                   config->ties_head && search->adapts_embedding;
    const bool is_adapted = choice == ADAPTED && !(config->all_linear && is_head);
    return !(is_adapted || follows_embedding) || add_module(search, layer, name.text);
}

/* It is no linear layer, but takes its share of the adapter's bytes. */
static bool consider_embedding(struct search *search)
{
    const size_t *const sizes = search->model->sizes;
    const struct module_name name = module_name_of_embedding(search->model);
    enum choice choice;
    size_t rank;
    if (search->config->writer != CONFIG_PEFT)
        return true;
    if (!adapter_config_choose(search->config, name.text, &choice, search->error) ||
        !adapter_config_rank(search->config, name.text, &rank, search->error))
        return false;
    search->adapts_embedding = choice == ADAPTED && !search->config->all_linear;
    if (choice == SAVED_WHOLE)
        add_other_weights(search, sizes[SIZE_VOCABULARY] * sizes[SIZE_HIDDEN]);
    if (search->adapts_embedding) {
        add_other_weights(search, rank * (sizes[SIZE_VOCABULARY] + sizes[SIZE_HIDDEN]));
        adapter_note(search->adapter->not_timed, "the embedding (%s)", name.text);
    }
    return true;
}

static bool visit_layer(const struct search *search, const struct model_layer *layer,
                        bool (*visit)(const struct search *, struct module_place))
{
    for (size_t block = 0; block < layer->blocks; block++) {
        if (!model_has_in_block(search->model, layer, block))
            continue;
        for (size_t expert = 0; expert < layer->experts; expert++)
            if (!visit(search, (struct module_place){layer, block, expert}))
                return false;
    }
    return true;
}

static const char *next_word(const char *name)
{
    const char *const dot = strchr(name, '.');
    return dot ? dot + 1 : NULL;
}

static bool note_other_endings(const struct search *search, struct module_place place)
{
    const struct module_name name = module_name_at(place.layer->module, place.block, place.expert);
    double named;
    bool is_sound = name_set_find(&search->config->targets, name.text, &named, search->error);
    for (const char *end = name.text; is_sound && isnan(named) && end; end = next_word(end))
        is_sound = name_set_add_name(search->other_endings, end, strlen(end), search->error);
    return is_sound;
}

/*
 * PEFT cuts a long list of targets to the shortest endings that tell them from other modules, if
 * that makes them fewer. They are then no whole names, and so subject to layers_to_transform.
 */
static bool shorten_targets(struct search search)
{
    enum { LONG_LIST = 20 };
    struct name_set *const targets = &search.config->targets, others = {0}, shortened = {0};
    bool is_sound = true;
    if (name_set_is_empty(&search.config->blocks) || json_object_size(targets->names) < LONG_LIST)
        return true;
    search.other_endings = &others;
    for (size_t i = 0; is_sound && i < search.model->layer_count; i++)
        is_sound = visit_layer(&search, &search.model->layers[i], note_other_endings);
    for (void *at = json_object_iter(targets->names); is_sound && at;
         at = json_object_iter_next(targets->names, at)) {
        const char *end = json_object_iter_key(at);
        while (next_word(end) && !name_set_lists(&others, next_word(end)))
            end = next_word(end);
        is_sound = name_set_add_name(&shortened, end, strlen(end), search.error);
    }
    if (is_sound && json_object_size(shortened.names) < json_object_size(targets->names)) {
        name_set_free(targets);
        *targets = shortened;
    } else {
        name_set_free(&shortened);
    }
    name_set_free(&others);
    return is_sound;
}

static bool choose_default_targets(const struct search *search)
{
    const char *const targets = search->architecture->default_targets;
    if (search->config->all_linear || search->config->writer == CONFIG_MLX ||
        !name_set_is_empty(&search->config->targets))
        return true;
    if (!targets)
        return FAIL(search->error,
                    "it names no target_modules, and a %s model has no usual ones: add them",
                    search->model->type);
    adapter_note(search->adapter->assumed, "the usual targets, %s, as it names none", targets);
    return adapter_config_set_targets(search->config, targets, search->error);
}

static bool consider_model(struct search *search)
{
    search->adapter->other_bytes = 0;
    if (!consider_embedding(search))
        return false;
    for (size_t i = 0; i < search->model->layer_count; i++)
        if (!visit_layer(search, &search->model->layers[i], consider))
            return false;
    return true;
}

bool adapter_targets_apply(struct adapter_config *config, const struct model *model,
                           struct adapter *adapter, struct error *error)
{
    struct search search = {config,
                            model,
                            architecture_find(model->type),
                            config->writer == CONFIG_TYPED,
                            .adapter = adapter,
                            .error = error};
    const size_t modules = model_modules(model);
    if (modules > ADAPTER_MAX_MODULES)
        return FAIL(error, "%.40s has %zu linear modules: the limit for targets is %d", model->name,
                    modules, ADAPTER_MAX_MODULES);
    if (!choose_default_targets(&search) || !shorten_targets(search) || !consider_model(&search))
        return false;
    if (adapter->module_count == 0 && search.architecture->former_names) {
        search.takes_former_names = true;
        if (!consider_model(&search))
            return false;
        adapter_note(adapter->assumed, "transformers 4, as its targets match only the names there");
    }
    return unmatched_targets_check(config, model, adapter, error);
}
