#include "options/model_options.h"

#include "formats/models/tensor_values.h"
#include "options/value_lists.h"

static bool take_model(const struct model *model, struct plan *plan, struct error *error)
{
    struct axis *const dims = &plan->axes[AXIS_DIM];
    dims->count = 0;
    for (size_t i = 0; i < model->layer_count; i++) {
        const struct model_layer *const layer = &model->layers[i];
        if ((layer->role == ROLE_BLOCK || layer->role == ROLE_EXPERT) &&
            !values_append(dims, plan_dim(layer->in, layer->out), error))
            return false;
    }
    return true;
}

static bool take_adapter(const struct adapter *adapter, bool with_ranks, struct plan *plan,
                         struct error *error)
{
    struct axis *const dims = &plan->axes[AXIS_DIM], *const ranks = &plan->axes[AXIS_RANK];
    dims->count = 0;
    if (with_ranks)
        ranks->count = 0;
    for (size_t i = 0; i < adapter->module_count; i++) {
        const struct adapter_module *const module = &adapter->modules[i];
        if (!values_append(dims, plan_dim(module->in, module->out), error) ||
            (with_ranks && !values_append(ranks, module->rank, error)))
            return false;
    }
    return true;
}

/* Options are passed by value, so the plan cannot point into them. */
static bool lend_adapter(struct options *options, struct error *error)
{
    options->lent_adapter = error_calloc(sizeof options->adapter, error);
    if (options->lent_adapter)
        *options->lent_adapter = options->adapter;
    if (options->lent_adapter && options->adapter.warning[0])
        options->warning = options->lent_adapter->warning;
    options->plan.adapter = options->lent_adapter;
    options->plan.read_factors = tensor_values_read_module;
    return options->lent_adapter;
}

bool model_options_apply(struct options *options, bool dim_given, bool rank_given,
                         struct error *error)
{
    struct model_words *const words = &options->model_words;
    struct plan *const plan = &options->plan;
    if (dim_given && (words->adapter || words->targets))
        return FAIL(error, "--dim and %s both give the sizes: keep one",
                    words->adapter ? "--adapter" : "--targets");
    words->rank = rank_given ? plan->axes[AXIS_RANK].values[0] : 0;
    words->alpha = plan->details.alpha;
    words->rslora = plan->details.rslora;
    if (!model_source_load(words, &options->model, &options->adapter, error))
        return false;
    if (options->adapter.module_count > 0)
        return lend_adapter(options, error) &&
               take_adapter(&options->adapter, !rank_given, plan, error);
    return options->model.layer_count == 0 || take_model(&options->model, plan, error);
}

void model_options_prefer_dora(struct options *options)
{
    struct plan *const plan = &options->plan;
    size_t index;
    if (adapter_totals(&options->adapter).has_dora &&
        plan->lineup.count + plan->lineup.plugin_count == 0 &&
        catalog_find(plan->device, "dora", &index, &(struct error){""}))
        plan->axes[AXIS_WORKLOAD].values[0] = index;
}
