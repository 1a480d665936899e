#include "resolve/stored_types.h"

#include <string.h>

#include "base/text.h"
#include "model/layer_types.h"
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

/* `model` leaves our figures unknown. Other commands must not have been asked for our rows. */
static bool leaves_it_to_ggml(const struct options *options)
{
    const struct variant_selection *const selection = &options->plan.selection;
    return selection_names(selection, &ggml_provider) &&
           (options->command == FOR_MODEL || !selection_names(selection, &our_provider));
}

/* A GPU has f32 and bf16. */
static enum dtype nearest_dtype(const struct model_layer *layer, unsigned dtypes)
{
    static const enum dtype usual[] = {DTYPE_F32,  DTYPE_BF16, DTYPE_Q8_0,
                                       DTYPE_Q6_K, DTYPE_Q5_K, DTYPE_Q4_K};
    const double bytes = (double)layer->bytes / model_layer_weights(layer);
    enum dtype nearest = DTYPE_F32;
    for (size_t i = 0; i < sizeof usual / sizeof *usual; i++)
        if (dtypes & 1u << usual[i] &&
            fabs(dtype_bytes(usual[i]) - bytes) < fabs(dtype_bytes(nearest) - bytes))
            nearest = usual[i];
    return nearest;
}

static bool check_kernels(const struct options *options, unsigned dtypes, struct error *error)
{
    const struct model *const model = &options->model;
    for (const struct model_layer *layer = model->layers;
         layer < model->layers + model->layer_count; layer++) {
        const struct layer_type type = layer_type_in(TYPES_AS_STORED, model, layer, 0);
        const bool suits_ggml = options->command & (FOR_MODEL | FOR_RUN | FOR_UI) &&
                                options->plan.device == DEVICE_CPU &&
                                provider_has_stored_type(&ggml_provider, type.foreign);
        if (!layer->type_name || !is_timed(layer, options) ||
            (type.foreign ? suits_ggml && leaves_it_to_ggml(options) : dtypes & 1u << type.dtype))
            continue;
        return FAIL(
            error,
            "loraprof has no %skernel for %s, the type of %.120s: %sgive --dtype %s to time "
            "the model in that type instead",
            options->plan.device == DEVICE_CPU ? "" : "GPU ", layer->type_name, layer->module,
            suits_ggml ? "give --impl ggml to time it on llama.cpp's, or " : "",
            dtype_name(nearest_dtype(layer, dtypes)));
    }
    return true;
}

static bool keep_model(struct options *options, struct error *error)
{
    options->plan.model = error_calloc(sizeof options->model, error);
    if (options->plan.model)
        *options->plan.model = options->model;
    return options->plan.model;
}

static bool take_mixes(struct options *options, struct error *error)
{
    const struct axis *const choices = &options->plan.axes[AXIS_DTYPE];
    for (size_t i = 0; i < choices->count; i++) {
        if (!dtype_choice_is_mix(choices->values[i]))
            continue;
        if (options->model.layer_count > 0 || words_have(&options->words, "--url"))
            return keep_model(options, error);
        return FAIL(error, "%s is a mix of types across a model: add --model, or give --dtype %s",
                    dtype_names[choices->values[i]],
                    dtype_name(dtype_of_choice(choices->values[i])));
    }
    return true;
}

bool stored_types_choose(struct options *options, struct error *error)
{
    struct plan *const plan = &options->plan;
    const struct model *const model = &options->model;
    const unsigned dtypes = usable_dtypes(plan);
    struct layer_type commonest = {DTYPE_F32, NULL};
    if (!words_have(&options->words, "--adapter-dtype"))
        plan->axes[AXIS_ADAPTER_DTYPE].values[0] = adapter_own_dtype(&options->adapter);
    if (words_have(&options->words, "--dtype"))
        return take_mixes(options, error);
    if (!model_type_name(model) || !dtypes || options->command == FOR_INSPECT ||
        words_have(&options->words, "--url"))
        return true;
    if ((options->command == FOR_LOAD ||
         !layer_types_commonest(TYPES_AS_STORED, model, is_subject, options, &commonest)) &&
        !layer_types_commonest(TYPES_AS_STORED, model, is_timed, options, &commonest))
        return true;
    plan->has_stored_types = true;
    plan->axes[AXIS_DTYPE].values[0] = dtypes & 1u << commonest.dtype ? commonest.dtype : DTYPE_F32;
    return check_kernels(options, dtypes, error) && keep_model(options, error);
}
