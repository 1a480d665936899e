#include "model/read/model_source.h"

#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "model/architecture.h"
#include "model/experts.h"
#include "model/preset.h"
#include "model/read/adapter_files.h"
#include "model/read/adapter_stacks.h"
#include "model/read/adapter_targets.h"
#include "model/read/adapter_tensors.h"
#include "model/read/hub_folder.h"
#include "model/read/model_config.h"
#include "model/read/model_files.h"
#include "model/stored_layers.h"

enum { UNTRAINED_RANK = 16, LONGEST_HINT = 48 };

static bool is_given(const char *word)
{
    return word && word[0];
}

/* A path that holds a model wins over a preset of the same name, and a preset over the cache. */
static bool load_model(const char *word, struct model *model, struct error *error)
{
    size_t preset;
    struct path path;
    const bool is_preset = preset_find(word, &preset), exists = hub_locate(word, &path);
    if (model_files_read(is_preset ? word : path.text, model, error))
        return true;
    if (is_preset && !hub_has_entry(word, "config.json")) {
        preset_build(preset, model);
        return true;
    }
    if (hub_is_repository(word) && strcmp(path.text, word) != 0 &&
        strlen(error->message) + strlen(word) + LONGEST_HINT < sizeof error->message)
        error_format(error, "%s (`hf download %s` fetches all its files)", error->message, word);
    if (exists || strstr(word, ".json") || file_kind_by_name(word) != FILE_TEXT)
        return false;
    if (hub_is_repository(word)) {
        hub_refuse_absent(word, error);
        input_file_add_path(word, error);
    }
    if (!strchr(word, '/') || strcasestr(word, preset_name(preset)))
        error_format(error, "%s, or name a preset; did you mean '%s'? (`loraprof list` has them)",
                     error->message, preset_name(preset));
    return false;
}

static bool adapt_targets(const struct model_words *words, const struct model *model,
                          struct adapter *adapter, struct error *error)
{
    if (model->layer_count == 0)
        return FAIL(error, "--targets names layers of a model: add --model");
    struct adapter_config config = {.writer = CONFIG_FROM_OPTION,
                                    .rank = words->rank ? words->rank : UNTRAINED_RANK,
                                    .rslora = words->rslora};
    config.alpha = words->alpha > 0 ? words->alpha : 2 * (double)config.rank;
    adapter->format = "untrained";
    adapter->is_untrained = true;
    text_copy(adapter->name, sizeof adapter->name, words->targets);
    text_sanitize(adapter->name);
    const bool loaded = adapter_config_set_targets(&config, words->targets, error) &&
                        adapter_targets_apply(&config, model, adapter, error);
    adapter_config_free(&config);
    return loaded || FAIL(error, "--targets: %s", error->message);
}

/* An adapter is trained on the class that its task names, whatever class the model was saved as. */
static void set_class(enum model_class class, struct model *model)
{
    if (model->layer_count == 0 || model->names != NAMES_OF_FAMILY || class == CLASS_UNSTATED ||
        (class == CLASS_BARE && model->class == CLASS_ENCODER))
        return;
    const struct model stored = *model;
    model->class = class;
    architecture_build(architecture_of(model), model);
    if (model->weights.text[0])
        stored_layers_apply(&stored, model, &(struct error){""});
}

/* The experts too take the form that the adapter was made for. */
static void set_form(const struct adapter_config *config, enum model_class class,
                     struct model *model)
{
    set_class(class, model);
    if (!name_set_is_empty(&config->parameters))
        experts_stack(model);
    else if (config->writer == CONFIG_MLX)
        experts_split(model);
}

static bool try_targets(struct adapter_config *config, enum model_class class, struct model *model)
{
    struct adapter trial = {0};
    set_form(config, class, model);
    const bool fits = adapter_targets_apply(config, model, &trial, &(struct error){""});
    adapter_free(&trial);
    return fits;
}

/* If the config names no class, its regexes may be written for another class's module names. */
static bool apply_targets(struct adapter_config *config, struct model *model,
                          struct adapter *adapter, struct error *error)
{
    set_form(config, config->class, model);
    if (adapter_targets_apply(config, model, adapter, error))
        return true;
    const bool was_bare = model->class == CLASS_BARE;
    if (config->class != CLASS_UNSTATED || !config->targets.patterns || adapter->module_count > 0 ||
        !try_targets(config, was_bare ? CLASS_SEQUENCE : CLASS_BARE, model))
        return false;
    adapter->assumed[0] = '\0';
    adapter_note(adapter->assumed, "a model %s, as the targets match only that model's names",
                 was_bare ? "with a classifier" : "without a head (AutoModel)");
    return adapter_targets_apply(config, model, adapter, error);
}

/* Suggests a preset that has the base model's name, if the targets are its layers. */
static bool ask_for_model(struct adapter_config *config, struct error *error)
{
    const char *const base =
        config->base_model && config->base_model[0] ? config->base_model : "its base model";
    struct model model;
    char names[64];
    size_t preset;
    preset_find(base, &preset);
    preset_build(preset, &model);
    error_format(error,
                 "this config holds no sizes, and no weights lie beside it: add --model with the "
                 "weights or the config.json of %.100s",
                 base);
    if (strcasestr(base, preset_name(preset)) && try_targets(config, config->class, &model) &&
        2 * name_set_unmatched(&config->targets, names, sizeof names) <=
            json_object_size(config->targets.names))
        error_format(error, "%s (the nearest preset is %s)", error->message, preset_name(preset));
    return false;
}

/* A relative path was written for the folder that training ran in, which is often nearby. */
static bool locate_base(const char *name, const char *folder, struct path *base)
{
    const struct path nearby[] = {path_join(folder, name),
                                  path_join(path_join(folder, "..").text, name)};
    if (hub_locate(name, base))
        return true;
    for (size_t i = 0; name[0] != '/' && i < COUNT_OF(nearby); i++) {
        *base = nearby[i];
        if (hub_has_entry(base->text, "."))
            return true;
    }
    return false;
}

/* What an adapter is read from. `file` is NULL where there is only a config. */
struct adapter_input {
    const struct adapter_files *files;
    struct adapter_config *config;
    struct tensor_file *file;
};

/* The error names no file. */
static bool fit(const struct adapter_input *input, struct model *model, struct adapter *adapter,
                struct error *error)
{
    struct adapter_config *const config = input->config;
    adapter_free(adapter);
    if (input->file) {
        set_form(config, config->class, model);
        /* Tensors that no target_parameters describe are for single experts. */
        if (name_set_is_empty(&config->parameters) &&
            adapter_stacks_has_single_experts(input->file))
            experts_split(model);
        return adapter_tensors_apply(input->file, input->files->is_for_peft, config, model, adapter,
                                     error);
    }
    adapter->format = config->writer == CONFIG_MLX ? "MLX" : "PEFT";
    return model->layer_count > 0 ? apply_targets(config, model, adapter, error)
                                  : ask_for_model(config, error);
}

/* Nobody asked for these weights, so if they are damaged, their config will do. */
static bool read_unnamed_model(const char *path, struct model *model, struct error *error)
{
    if (model_files_read(path, model, error))
        return true;
    if (!model_config_read(path, model, &(struct error){""}))
        return false;
    model_warn(model, "The base model's weights are not used. %s", error->message);
    return true;
}

/*
 * Without --model, tries the base that the config names, and then a model beside the adapter.
 * Tensors need no model, so they do without one that they do not fit.
 */
static bool fit_any_model(const struct adapter_input *input, const char *path, struct model *model,
                          struct adapter *adapter, struct error *error)
{
    if (model->layer_count > 0)
        return fit(input, model, adapter, error) || input_file_add_path(path, error);
    const char *const name = input->config->base_model;
    const struct path folder = path_folder(path);
    struct error unused_base = {""};
    struct path base;
    if (is_given(name) && locate_base(name, folder.text, &base) &&
        read_unnamed_model(base.text, model, &unused_base) &&
        fit(input, model, adapter, &unused_base)) {
        adapter_note(adapter->assumed, "the base model that its config names, at %.200s",
                     base.text);
        return true;
    }
    const bool has_config = hub_has_entry(folder.text, "config.json");
    bool fits = has_config && read_unnamed_model(folder.text, model, error) &&
                (fit(input, model, adapter, error) || input_file_add_path(path, error));
    if (!fits && (input->file || !has_config)) {
        *model = (struct model){0};
        if (!input->file && *unused_base.message)
            error_format(error, "its base model, %.100s, is of no use: %s", name,
                         unused_base.message);
        else
            fits = fit(input, model, adapter, error);
        if (!fits)
            return input_file_add_path(path, error);
    }
    if (fits && *unused_base.message && model->layer_count == 0)
        model_warn(model, "The base model that the adapter names, %.100s, is not used: %s", name,
                   unused_base.message);
    return fits;
}

static bool load_tensors(const struct adapter_files *files, struct adapter_config *config,
                         struct model *model, struct adapter *adapter, struct error *error)
{
    const char *const path = files->weights.text;
    struct tensor_file file;
    const bool loaded =
        (adapter_files_open_weights(path, &file, error) || input_file_add_path(path, error)) &&
        fit_any_model(&(struct adapter_input){files, config, &file}, path, model, adapter, error);
    tensor_file_close(&file);
    adapter->has_tensors = true;
    adapter->file = files->weights;
    return loaded;
}

static bool load_adapter(const char *word, struct model *model, struct adapter *adapter,
                         struct error *error)
{
    struct adapter_files files;
    struct adapter_config config = {0};
    struct path path;
    if (!hub_locate(word, &path) && hub_is_repository(word) && !strstr(word, ".json") &&
        file_kind_by_name(word) == FILE_TEXT)
        return hub_refuse_absent(word, error) || input_file_add_path(word, error);
    if (!adapter_files_find(path.text, &files, error))
        return false;
    bool loaded;
    if (files.config.text[0] && !adapter_config_read(files.config.text, &config, error))
        loaded = input_file_add_path(files.config.text, error);
    else if (files.weights.text[0])
        loaded = load_tensors(&files, &config, model, adapter, error);
    else
        loaded = fit_any_model(&(struct adapter_input){&files, &config, NULL}, files.config.text,
                               model, adapter, error);
    if (loaded && config.writer == CONFIG_PEFT)
        adapter_config_note(&config, model, adapter);
    adapter->has_load_fault |= config.is_refused;
    adapter_config_free(&config);
    text_copy(adapter->name, sizeof adapter->name, files.name);
    return loaded;
}

static void add_module_notes(struct adapter *adapter)
{
    static const char *const untimed[ROLE_COUNT] = {
        [ROLE_VISION] = "the vision tower, which text does not pass through",
        [ROLE_EXPERT] = "the experts, as only --model tells how many run for a token",
        [ROLE_OTHER] = "the modules with the role 'other', which are not known to run for a token",
    };
    for (size_t i = 0; i < adapter->module_count; i++) {
        const struct adapter_module *const module = &adapter->modules[i];
        if (module->is_scale_assumed)
            adapter_note(adapter->assumed, "a scale of %g (%s), as the files state none",
                         module->scale,
                         module->scale == MLX_SCALE ? "MLX's default" : "alpha equal to the rank");
        if (module->per_token == 0)
            adapter_note(adapter->not_timed, "%s", untimed[module->role]);
    }
}

bool model_source_check(const struct model_words *words, struct error *error)
{
    if (is_given(words->adapter) && is_given(words->targets))
        return FAIL(error, "--adapter and --targets both give the adapted modules: keep one");
    if (is_given(words->adapter) && words->rslora && words->alpha <= 0)
        return FAIL(error, "--rslora changes an adapter's scale only with an alpha: add --alpha");
    return true;
}

bool model_source_read(const struct model_words *words, struct model *model,
                       struct adapter *adapter, struct error *error)
{
    *model = (struct model){0};
    *adapter = (struct adapter){0};
    return (!is_given(words->model) || load_model(words->model, model, error)) &&
           (!is_given(words->adapter) || load_adapter(words->adapter, model, adapter, error));
}

bool model_source_apply(const struct model_words *words, const struct model *model,
                        struct adapter *adapter, struct error *error)
{
    adapter_override(adapter, words->rank, words->alpha, words->rslora);
    if (is_given(words->targets) && !adapt_targets(words, model, adapter, error))
        return false;
    add_module_notes(adapter);
    return true;
}

bool model_source_load(const struct model_words *words, struct model *model,
                       struct adapter *adapter, struct error *error)
{
    *adapter = (struct adapter){0};
    if (model_source_check(words, error) && model_source_read(words, model, adapter, error) &&
        model_source_apply(words, model, adapter, error))
        return true;
    *model = (struct model){0};
    adapter_free(adapter);
    return false;
}
