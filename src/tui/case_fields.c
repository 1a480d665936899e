#include "features/fusion/decision.h"
#include "report/axes.h"
#include "tui/fields.h"
#include "tui/ui.h"

const struct number_steps doubling_steps = {2, {1}}, decimal_steps = {10, {1, 2, 5}};
static const struct number_steps size_steps = {2, {1, 3}};

static void list_workloads(const struct pane *pane, struct choices *choices)
{
    const enum device device = pane->form.options.plan.device;
    for (; choices->count < catalog_count(device); choices->count++) {
        choices->names[choices->count] = catalog_at(device, choices->count)->name;
        choices->summaries[choices->count] = catalog_at(device, choices->count)->summary;
    }
}

static void list_dtypes(const struct pane *pane, struct choices *choices)
{
    const struct workload *const workload = axis_workload(&pane->form.options.plan, 0);
    const bool has_model = pane->form.options.model.layer_count > 0;
    for (size_t i = 0; i < DTYPE_CHOICE_COUNT; i++) {
        const size_t choice = dtypes_by_size[i];
        if ((has_model || !dtype_choice_is_mix(choice)) &&
            (!workload_has_dtypes(workload) || workload->dtypes & 1u << dtype_of_choice(choice)))
            choices->names[choices->count++] = dtype_names[choice];
    }
}

static bool has_spare_cpus(const struct pane *pane)
{
    return pane->ui->cpus > 1;
}

/* Elsewhere the row of fields is full, and the options dialog has it. */
static bool shows_adapter_dtype(const struct pane *pane)
{
    return pane->form.command == FOR_MODEL || pane_option(pane, "--adapter-dtype") ||
           pane->form.options.plan.axes[AXIS_ADAPTER_DTYPE].values[0] != ADAPTER_F32;
}

/* A workload has an input size exactly if it has a rank. */
static bool has_inputs(const struct pane *pane)
{
    return axis_affects_plan(AXIS_RANK, &pane->form.options.plan);
}

static bool has_decisions(const struct pane *pane)
{
    const struct plan *const plan = &pane->form.options.plan;
    for (size_t i = 0; i < plan->axes[AXIS_WORKLOAD].count; i++) {
        struct case_spec spec = {.workload = axis_workload(plan, i)};
        struct case_result result;
        selection_apply(&plan->selection, &spec);
        result_init(&result, &spec);
        if (decision_applies(&result))
            return true;
    }
    return false;
}

const struct field workload_field = {"workload", "workload", "--workload", .list = list_workloads};
const struct field dim_field = {"dim", "layer sizes", "--dim", .steps = &size_steps};
const struct field in_field = {"in",        "input size",          "--dim",
                               &size_steps, .applies = has_inputs, .side = SIDE_IN};
const struct field out_field = {"out", "output size", "--dim", &size_steps, .side = SIDE_OUT};
const struct field rank_field = {"rank", "rank", "--rank", .steps = &doubling_steps};
const struct field batch_field = {"batch", "batch", "--batch", .steps = &doubling_steps};
const struct field adapters_field = {"adapters", "adapters", "--adapters",
                                     .steps = &doubling_steps};
const struct field dtype_field = {"type", "number type", "--dtype", .list = list_dtypes};
const struct field adapter_dtype_field = {"adapter type", "adapter type", "--adapter-dtype",
                                          .applies = shows_adapter_dtype};
const struct field cache_field = {"cache", "cache mode", .option = "--cache"};
const struct field threads_field = {"threads", "threads", "--threads", &size_steps,
                                    .applies = has_spare_cpus};
const struct field launch_field = {"launch", "launch mode", .option = "--launch"};
const struct field calls_field = {"calls", "calls per adapter", "--calls", &decimal_steps,
                                  .applies = has_decisions};
