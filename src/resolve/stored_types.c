#include "resolve/stored_types.h"

#include <string.h>

#include "base/text.h"
#include "options/values.h"
#include "report/axes.h"
#include "workloads/providers/providers.h"

/* The types that every workload with a choice of them has. 0 if none has a choice. */
static unsigned usable_dtypes(const struct plan *plan)
{
    unsigned dtypes = 0;
    for (size_t i = 0; i < plan->axes[AXIS_WORKLOAD].count; i++) {
        const struct workload *const workload = axis_workload(plan, i);
        if (workload_has_dtypes(workload))
            dtypes = (dtypes ? dtypes : ALL_DTYPES) & workload->dtypes;
    }
    return dtypes;
}

static bool is_subject(const struct model_layer *layer, const void *context)
{
    const struct options *const options = context;
    const struct adapter *const adapter = &options->adapter;
    for (size_t i = 0; i < adapter->module_count; i++)
        if (adapter->modules[i].layer == (size_t)(layer - options->model.layers))
            return layer->per_token > 0;
    return adapter->module_count == 0 && model_layer_is_main(layer);
}

static bool is_timed(const struct model_layer *layer, const void *context)
{
    const struct options *const options = context;
    return options->command & (FOR_MODEL | FOR_LOAD)
               ? layer->per_token > 0
               : values_contain(&options->plan.axes[AXIS_DIM], plan_dim(layer->in, layer->out));
}

static void list_stand_ins(struct options *options, enum dtype usual)
{
    char *const list = options->plan.stand_ins;
    for (size_t i = 0; i < options->model.layer_count; i++) {
        const struct model_layer *const layer = &options->model.layers[i];
        if (!layer->type_name || !is_timed(layer, options))
            continue;
        const char *const timed = dtype_name(
            options->command == FOR_MODEL ? model_layer_nearest_dtype(layer, ALL_DTYPES) : usual);
        bool is_new = strcmp(layer->type_name, timed) != 0;
        for (const struct model_layer *other = options->model.layers; other < layer; other++)
            is_new &= !other->type_name || !is_timed(other, options) ||
                      strcmp(other->type_name, layer->type_name) != 0;
        if (is_new)
            text_append(list, sizeof options->plan.stand_ins, "%s%s %sfor %s", *list ? ", " : "",
                        timed, *list ? "" : "stands in ", layer->type_name);
    }
}

bool stored_types_choose(struct options *options, struct error *error)
{
    struct plan *const plan = &options->plan;
    const struct model *const model = &options->model;
    const unsigned dtypes = usable_dtypes(plan);
    const struct model_layer *commonest =
        options->command == FOR_LOAD ? NULL : model_commonest_type(model, is_subject, options);
    if (!commonest)
        commonest = model_commonest_type(model, is_timed, options);
    if (!commonest || !dtypes || options->command == FOR_INSPECT ||
        words_have(&options->words, "--dtype") ||
        (options->command == FOR_LOAD && words_have(&options->words, "--url")))
        return true;
    plan->stored = error_calloc(sizeof *plan->stored, error);
    if (!plan->stored)
        return false;
    *plan->stored = *model;
    const enum dtype dtype = model_layer_nearest_dtype(commonest, dtypes);
    plan->axes[AXIS_DTYPE].values[0] = dtype;
    list_stand_ins(options, dtype);
    return true;
}

struct error stored_types_warning(const struct plan *plan)
{
    struct error warning = {""};
    if (*plan->stand_ins)
        error_format(&warning,
                     "Not every layer is timed in its stored type: %s. Times and merge losses are "
                     "those of the stand-in, and --dtype chooses another%s",
                     plan->stand_ins,
                     selection_names(&plan->selection, &ggml_provider)
                         ? ". Only ggml's rows run a GGUF's own types"
                         : "");
    return warning;
}
