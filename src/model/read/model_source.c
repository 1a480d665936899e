#include "model/read/model_source.h"

#include <string.h>

#include "base/text.h"
#include "model/architecture.h"
#include "model/preset.h"
#include "model/read/adapter_files.h"
#include "model/read/adapter_targets.h"
#include "model/read/adapter_tensors.h"
#include "model/read/hub_folder.h"
#include "model/read/model_config.h"

enum { UNTRAINED_RANK = 16 };

static bool is_given(const char *word)
{
    return word && word[0];
}

/* A folder with a config.json wins over a preset of the same name. Any other file does not. */
static bool load_model(const char *word, struct model *model, struct error *error)
{
    size_t preset;
    const bool is_preset = preset_find(word, &preset);
    if (model_config_read(word, model, error))
        return true;
    if (is_preset && !hub_has_entry(word, "config.json")) {
        preset_build(preset, model);
        return true;
    }
    const bool exists = hub_has_entry(word[0] == '/' ? "" : ".", word);
    const bool may_be_name = !strchr(word, '/') || strcasestr(word, preset_name(preset));
    if (!exists && may_be_name && !strstr(word, ".json"))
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
    if (model->layer_count == 0 || class == CLASS_UNSTATED ||
        (class == CLASS_BARE && model->class == CLASS_ENCODER))
        return;
    model->class = class;
    architecture_build(architecture_find(model->type), model);
}

static bool try_targets(struct adapter_config *config, enum model_class class, struct model *model)
{
    struct adapter trial = {0};
    set_class(class, model);
    const bool fits = adapter_targets_apply(config, model, &trial, &(struct error){""});
    adapter_free(&trial);
    return fits;
}

/* If the config names no class, its regexes may be written for another class's module names. */
static bool apply_targets(struct adapter_config *config, struct model *model,
                          struct adapter *adapter, struct error *error)
{
    set_class(config->class, model);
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
                 "config.json of %.100s",
                 base);
    if (strcasestr(base, preset_name(preset)) && try_targets(config, config->class, &model) &&
        2 * name_set_unmatched(&config->targets, names, sizeof names) <=
            json_object_size(config->targets.names))
        error_format(error, "%s (the nearest preset is %s)", error->message, preset_name(preset));
    return false;
}

static bool load_bare_config(const struct adapter_files *files, struct adapter_config *config,
                             struct model *model, struct adapter *adapter, struct error *error)
{
    const struct path folder = path_folder(files->config.text);
    if (model->layer_count == 0 && hub_has_entry(folder.text, "config.json") &&
        !model_config_read(folder.text, model, error))
        return false;
    adapter->format = config->writer == CONFIG_MLX ? "MLX" : "PEFT";
    const bool loaded = model->layer_count > 0 ? apply_targets(config, model, adapter, error)
                                               : ask_for_model(config, error);
    return loaded || input_file_add_path(files->config.text, error);
}

/* Tensors need no model, so a config.json found beside them is used only if they fit it. */
static bool apply_tensors(const struct adapter_files *files, struct tensor_file *file,
                          struct adapter_config *config, struct model *model,
                          struct adapter *adapter, struct error *error)
{
    const struct path beside = path_join(path_folder(files->weights.text).text, "config.json");
    const bool is_named = model->layer_count > 0;
    if (is_named || model_config_read(beside.text, model, error)) {
        set_class(config->class, model);
        if (adapter_tensors_apply(file, files->is_for_peft, config, model, adapter, error))
            return true;
    }
    if (is_named)
        return false;
    *model = (struct model){0};
    adapter_free(adapter);
    return adapter_tensors_apply(file, files->is_for_peft, config, model, adapter, error);
}

static bool load_tensors(const struct adapter_files *files, struct adapter_config *config,
                         struct model *model, struct adapter *adapter, struct error *error)
{
    const char *const path = files->weights.text;
    struct tensor_file file;
    const bool loaded = adapter_files_open_weights(path, &file, error) &&
                        apply_tensors(files, &file, config, model, adapter, error);
    tensor_file_close(&file);
    adapter->has_tensors = true;
    adapter->file = files->weights;
    return loaded || input_file_add_path(path, error);
}

static bool load_adapter(const char *path, struct model *model, struct adapter *adapter,
                         struct error *error)
{
    struct adapter_files files;
    struct adapter_config config = {0};
    if (!adapter_files_find(path, &files, error))
        return false;
    bool loaded;
    if (files.config.text[0] && !adapter_config_read(files.config.text, &config, error))
        loaded = input_file_add_path(files.config.text, error);
    else if (files.weights.text[0])
        loaded = load_tensors(&files, &config, model, adapter, error);
    else
        loaded = load_bare_config(&files, &config, model, adapter, error);
    if (loaded && config.writer == CONFIG_PEFT)
        adapter_config_note(&config, model, adapter);
    adapter_config_free(&config);
    text_copy(adapter->name, sizeof adapter->name, files.name);
    return loaded;
}

static void add_module_notes(struct adapter *adapter)
{
    static const char *const untimed[ROLE_COUNT] = {
        [ROLE_VISION] = "the vision tower, which text does not pass through",
        [ROLE_EXPERT] = "the experts, as only --model tells how many run for a token",
        [ROLE_OTHER] = "the modules with the role 'other', which the model's config does not list",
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
