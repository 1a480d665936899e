#include "resolve/resolve.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/sizes.h"
#include "base/text.h"
#include "options/values.h"
#include "report/axes.h"
#include "resolve/stored_types.h"
#include "workloads/providers/cuda/gpu_module.h"
#include "workloads/providers/providers.h"

/* A model without blocks, such as a classifier on convolutions, gives all its layers. */
static bool take_model(const struct model *model, struct plan *plan, struct error *error)
{
    struct axis *const dims = &plan->axes[AXIS_DIM];
    bool has_blocks = false;
    for (size_t i = 0; i < model->layer_count; i++)
        has_blocks |= model_layer_is_main(&model->layers[i]);
    dims->count = 0;
    for (size_t i = 0; i < model->layer_count; i++) {
        const struct model_layer *const layer = &model->layers[i];
        if ((model_layer_is_main(layer) || !has_blocks) &&
            !values_append(dims, plan_dim(layer->in, layer->out), error))
            return false;
    }
    return true;
}

/* With an adapter, --dim selects among its shapes. */
static bool take_shapes(const struct adapter *adapter, bool dim_given, struct axis *dims,
                        struct error *error)
{
    struct axis shapes = {0};
    bool is_taken = true;
    for (size_t i = 0; is_taken && i < adapter->module_count; i++)
        is_taken = values_append(&shapes, plan_dim(adapter->modules[i].in, adapter->modules[i].out),
                                 error);
    for (size_t i = 0; is_taken && dim_given && i < dims->count; i++)
        is_taken = values_contain(&shapes, dims->values[i]) ||
                   FAIL(error,
                        "the adapter has no module of --dim %s: drop --dim, or choose a shape that "
                        "`loraprof inspect` lists",
                        axis_text(AXIS_DIM, DEVICE_CPU, dims->values[i]).text);
    free(dim_given ? shapes.values : dims->values);
    if (!dim_given)
        *dims = shapes;
    return is_taken;
}

static bool take_ranks(const struct adapter *adapter, struct plan *plan, struct error *error)
{
    plan->axes[AXIS_RANK].count = 0;
    for (size_t i = 0; i < adapter->module_count; i++) {
        const struct adapter_module *const module = &adapter->modules[i];
        if (values_contain(&plan->axes[AXIS_DIM], plan_dim(module->in, module->out)) &&
            !values_append(&plan->axes[AXIS_RANK], module->rank, error))
            return false;
    }
    return true;
}

/* Options are moved by value, so the plan must not point into them. */
static bool give_adapter_to_plan(struct options *options, struct error *error)
{
    options->heap_adapter = error_calloc(sizeof options->adapter, error);
    if (!options->heap_adapter)
        return false;
    *options->heap_adapter = options->adapter;
    options->plan.adapter = options->heap_adapter;
    return true;
}

static bool resolve_model(struct options *options, struct model_cache *cache, struct error *error)
{
    const struct words *const words = &options->words;
    const struct adapter *const adapter = &options->adapter;
    struct plan *const plan = &options->plan;
    if (!model_cache_load(cache, &options->model_words, &options->model, &options->adapter, error))
        return false;
    if (adapter->module_count > 0)
        return give_adapter_to_plan(options, error) &&
               take_shapes(adapter, words_have(words, "--dim"), &plan->axes[AXIS_DIM], error) &&
               (line_get(&options->implied, "--rank") || take_ranks(adapter, plan, error));
    return options->model.layer_count == 0 || take_model(&options->model, plan, error);
}

/* A DoRA adapter makes `dora` the default workload, unless another option needs `layer`. */
static void prefer_dora(struct options *options)
{
    struct plan *const plan = &options->plan;
    size_t index;
    if (options->command & (FOR_UI | FOR_RUN | FOR_TUNE | FOR_STRESS) &&
        !words_have(&options->words, "--workload") && !words_have(&options->words, "--calls") &&
        adapter_totals(&options->adapter).has_dora &&
        plan->selection.count + plan->selection.plugin_count == 0 &&
        catalog_find(plan->device, "dora", &index, &(struct error){""}))
        plan->axes[AXIS_WORKLOAD].values[0] = index;
}

size_t plugin_path_length(const char *list)
{
    const size_t whole = strlen(list), suffix_length = strlen(".so");
    size_t guess = whole;
    for (size_t length = whole; length > 0; length--) {
        if (length < whole && list[length] != ',')
            continue;
        struct path path;
        text_format(path.text, sizeof path.text, "%.*s", (int)size_min(length, PATH_MAX), list);
        if (access(path.text, F_OK) == 0 && !path_is_folder(path.text))
            return length;
        if (plugin_is_python(path.text) ||
            (length >= suffix_length && text_starts_with(list + length - suffix_length, ".so")))
            guess = length;
    }
    return guess;
}

static bool add_plugins(const char *list, struct variant_selection *selection, struct error *error)
{
    for (bool is_last = false; !is_last; list++) {
        const size_t length = plugin_path_length(list);
        if (length == 0)
            return FAIL(error, "--plugin is empty: give it a FILE.so or a FILE.py");
        if (selection->plugin_count == MAX_PLUGINS)
            return FAIL(error, "--plugin takes %d files at most", MAX_PLUGINS);
        char *const path = error_calloc(length + 1, error);
        if (!path)
            return false;
        selection->plugins[selection->plugin_count++] = memcpy(path, list, length);
        list += length;
        is_last = *list == '\0';
    }
    return true;
}

/* A missing GPU is no error here: opening the engine reports it. */
static void name_gpu(struct plan *plan, struct device_facts *gpu)
{
    if (gpu->processor[0] || gpu_describe(gpu, &(struct error){""}))
        text_copy(plan->details.gpu, sizeof plan->details.gpu, gpu->processor);
}

/* Unused --adapters are only a warning, since the screen keeps them while their field is hidden. */
static bool gather_warnings(struct options *options, struct error *error)
{
    const bool has_unused_adapters = options->command != FOR_LOAD &&
                                     words_have(&options->words, "--adapters") &&
                                     !axis_affects_plan(AXIS_ADAPTERS, &options->plan);
    const bool has_unused_type = words_have(&options->words, "--adapter-dtype") &&
                                 !axis_affects_plan(AXIS_ADAPTER_DTYPE, &options->plan);
    const char *const parts[] = {
        options->adapter.warning, options->model.warning,
        has_unused_type ? "--adapter-dtype changes nothing here: it is for layer, dora, forward "
                          "and mixed on the CPU"
                        : "",
        has_unused_adapters ? "--adapters changes nothing here: drop it, or add --workload mixed"
                            : ""};
    char text[4096] = "";
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        text_append(text, sizeof text, "%s%s", *text && *parts[i] ? ". " : "", parts[i]);
    if (!*text)
        return true;
    options->warning = error_calloc(strlen(text) + 1, error);
    if (options->warning)
        text_copy(options->warning, strlen(text) + 1, text);
    return options->warning;
}

bool options_ask_for_check(const struct options *options)
{
    return options->command == FOR_CHECK || options->merged || options->token_ids ||
           (words_have(&options->words, "--tokens") && !options_ask_for_choices(options));
}

static bool suit_check(const struct options *options, struct error *error)
{
    const struct words *const words = &options->words;
    if (!options->model_words.adapter)
        return FAIL(error,
                    "check needs --adapter PATH: a PEFT folder, or a safetensors or GGUF file");
    if (words_have(words, "--url"))
        return FAIL(error, "a check reads files, and not a server: drop --url");
    return options->command != FOR_UI ||
           !(words_have(words, "--csv") || words_have(words, "--json")) ||
           FAIL(error,
                "the screen does not record a check: press e there, or use `loraprof check`");
}

bool options_resolve(struct options *options, struct resolve_cache *cache, struct error *error)
{
    const char *list;
    /* A fault in its files may be its answer, so `check` reads them itself. */
    if (options_ask_for_check(options))
        return suit_check(options, error);
    for (size_t use = 0; (list = words_use(&options->words, option_index("--plugin"), use)); use++)
        if (!add_plugins(list, &options->plan.selection, error))
            return false;
    /* The screen keeps the folder while its rows are changed. */
    if (options->plan.ggml && options->command != FOR_UI &&
        !selection_names(&options->plan.selection, &ggml_provider))
        return FAIL(error, "--ggml is for the row ggml: add that to --impl");
    if (options->plan.python && options->command != FOR_UI &&
        !selection_needs_python(&options->plan.selection))
        return FAIL(error, "--python is for the row torch and for plugins in Python: add torch to "
                           "--impl, or give --plugin a FILE.py");
    if (!resolve_model(options, &cache->models, error))
        return false;
    if (options->command == FOR_MODEL && options->training.memory_bytes > 0 &&
        options->model.layer_count == 0)
        return FAIL(error, "--memory needs the whole model: add --model");
    if (options_ask_for_choices(options) &&
        !training_fit_tokens(&options->training, &options->model,
                             words_have(&options->words, "--tokens"), error))
        return false;
    if (options->plan.device != DEVICE_CPU && options->command != FOR_LIST)
        name_gpu(&options->plan, &cache->gpu);
    prefer_dora(options);
    if (!stored_types_choose(options, error) || !gather_warnings(options, error))
        return false;
    if (options->command == FOR_LOAD) {
        const struct load_plan plan = options_load_plan(options);
        return load_plan_check(&plan, error);
    }
    return plan_check(&options->plan, error);
}

bool options_from_words(unsigned command, const struct words *words, struct resolve_cache *cache,
                        struct options *options, struct error *error)
{
    struct resolve_cache own = {.models = {NULL}};
    const bool is_ready = options_parse(command, words, options, error) &&
                          options_resolve(options, cache ? cache : &own, error);
    model_cache_free(&own.models);
    return is_ready;
}

bool options_from_argv(unsigned command, int argc, char *const *argv, struct options *options,
                       struct error *error)
{
    struct words words;
    *options = (struct options){.command = command};
    return words_gather(command, argc, argv, &words, error) &&
           options_from_words(command, &words, NULL, options, error);
}
