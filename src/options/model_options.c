#include "options/model_options.h"

#include <stdlib.h>

#include "model/read/tensor_values.h"
#include "options/value_lists.h"
#include "report/axes.h"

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

static bool has_dim(const struct axis *dims, uint64_t dim)
{
    for (size_t i = 0; i < dims->count; i++)
        if (dims->values[i] == dim)
            return true;
    return false;
}

/* Beside an adapter, --dim chooses among its shapes. */
static bool take_shapes(const struct adapter *adapter, bool dim_given, struct axis *dims,
                        struct error *error)
{
    struct axis shapes = {0};
    bool is_taken = true;
    for (size_t i = 0; is_taken && i < adapter->module_count; i++)
        is_taken = values_append(&shapes, plan_dim(adapter->modules[i].in, adapter->modules[i].out),
                                 error);
    for (size_t i = 0; is_taken && dim_given && i < dims->count; i++)
        is_taken = has_dim(&shapes, dims->values[i]) ||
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
        if (has_dim(&plan->axes[AXIS_DIM], plan_dim(module->in, module->out)) &&
            !values_append(&plan->axes[AXIS_RANK], module->rank, error))
            return false;
    }
    return true;
}

static bool list_pairs(const char *path, struct adapter *adapter, struct error *error)
{
    struct model model;
    return model_source_load(&(struct model_words){.adapter = path}, &model, adapter, error);
}

static const struct adapter_reader reader = {tensor_values_read_module, list_pairs};

/* Options are passed by value, so the plan cannot point into them. */
static bool lend_adapter(struct options *options, struct error *error)
{
    options->lent_adapter = error_calloc(sizeof options->adapter, error);
    if (options->lent_adapter)
        *options->lent_adapter = options->adapter;
    if (options->lent_adapter && options->adapter.warning[0])
        options->warning = options->lent_adapter->warning;
    options->plan.adapter = options->lent_adapter;
    options->plan.reader = &reader;
    return options->lent_adapter;
}

bool model_options_apply(struct options *options, bool dim_given, bool rank_given,
                         struct error *error)
{
    struct model_words *const words = &options->model_words;
    struct plan *const plan = &options->plan;
    if (dim_given && words->targets)
        return FAIL(error, "--dim and --targets both give the sizes: keep one");
    /* With --dim, --rank chooses among the adapter's modules too, so they all keep their tensors.
     */
    words->rank = rank_given && !dim_given ? plan->axes[AXIS_RANK].values[0] : 0;
    words->alpha = plan->details.alpha;
    words->rslora = plan->details.rslora;
    if (!model_source_load(words, &options->model, &options->adapter, error))
        return false;
    if (options->adapter.module_count > 0)
        return lend_adapter(options, error) &&
               take_shapes(&options->adapter, dim_given, &plan->axes[AXIS_DIM], error) &&
               (rank_given || take_ranks(&options->adapter, plan, error));
    return options->model.layer_count == 0 || take_model(&options->model, plan, error);
}

void model_options_prefer_dora(struct options *options)
{
    struct plan *const plan = &options->plan;
    size_t index;
    if (adapter_totals(&options->adapter).has_dora &&
        plan->selection.count + plan->selection.plugin_count == 0 &&
        catalog_find(plan->device, "dora", &index, &(struct error){""}))
        plan->axes[AXIS_WORKLOAD].values[0] = index;
}
