#include "features/choose/choose.h"

#include <string.h>

#include "features/train/report.h"

static bool trains(const struct chooser *chooser)
{
    return chooser->request.training->trains;
}

struct train_step chooser_step(const struct chooser *chooser, const struct adapter_choice *choice)
{
    struct train_step step = chooser->steps[choice->set - chooser->sets.list];
    step.rank = choice->rank;
    return step;
}

static bool adapts(const struct target_set *set, const struct cost_line *line)
{
    for (size_t i = 0; line->adapted && i < set->adapter.module_count; i++)
        if (strcmp(set->adapter.modules[i].module, line->module) == 0)
            return true;
    return false;
}

/* Every layer was timed with an adapter, and the set takes the overheads of its own. */
static struct step_cost serving_cost(const struct model_cost *cost, size_t group,
                                     const struct target_set *set)
{
    struct step_cost total = {0};
    EACH_COST_LINE (line, cost, group) {
        const struct step_cost step = model_line_cost(cost, group, line, cost->leading);
        total.base_ns += step.base_ns;
        if (!adapts(set, line))
            continue;
        total.overhead = estimate_plus(total.overhead, estimate_times(step.overhead, step.base_ns));
        total.is_estimate |= step.is_estimate;
    }
    total.overhead = estimate_times(total.overhead, 1 / total.base_ns);
    total.adapted_ns = total.base_ns * (1 + total.overhead.value);
    return total;
}

static struct check check_one(const struct chooser *chooser, const struct adapter_choice *choice,
                              struct budget budget)
{
    const struct serving_memory *const memory = &chooser->memory;
    if (budget.metric == METRIC_OVERHEAD)
        return budget_check(budget, choice->serving.overhead.value, "a layer was not measured");
    if (trains(chooser))
        return train_check(budget, choice->step_ns, choice->peak_bytes);
    if (budget.metric == METRIC_MEDIAN)
        return budget_check(budget, choice->serving.adapted_ns, "a layer was not measured");
    if (budget.metric == METRIC_MEMORY)
        return budget_check(budget, memory->weight_bytes + memory->cache_bytes + choice->file_bytes,
                            NULL);
    return budget_check_unmeasurable(budget,
                                     "a choice has only an overhead, a median and a memory");
}

size_t chooser_check(const struct chooser *chooser, const struct adapter_choice *choice,
                     struct check *checks)
{
    for (size_t i = 0; i < chooser->budgets.count; i++)
        checks[i] = check_one(chooser, choice, chooser->budgets.list[i]);
    return chooser->budgets.count;
}

static enum grade grade_of(const struct chooser *chooser, const struct adapter_choice *choice)
{
    const double limit = chooser->request.training->memory_bytes;
    struct check checks[MAX_CHECKS];
    if (limit > 0 && (trains(chooser) ? choice->peak_bytes > limit : choice->served_adapters == 0))
        return GRADE_FAILED;
    const size_t count = chooser_check(chooser, choice, checks);
    return count > 0 ? checks_grade(checks, count) : GRADE_PASSED;
}

/* None is marked while another waits for its time. */
static void mark_largest(struct adapter_choice *choices, size_t count, bool is_measured)
{
    struct adapter_choice *largest = NULL;
    bool is_known = true;
    for (struct adapter_choice *choice = choices; choice < choices + count; choice++) {
        choice->is_largest = false;
        is_known &= is_measured || choice->grade != GRADE_UNMEASURABLE;
        if (choice->grade == GRADE_PASSED && (!largest || choice->rank > largest->rank))
            largest = choice;
    }
    if (largest)
        largest->is_largest = is_known;
}

static void update(struct chooser *chooser)
{
    const size_t ranks = chooser->cost.group_count;
    for (size_t i = 0; i < chooser->count; i++) {
        struct adapter_choice *const choice = &chooser->choices[i];
        choice->serving = serving_cost(&chooser->cost, i % ranks, choice->set);
        if (trains(chooser)) {
            const struct train_step step = chooser_step(chooser, choice);
            choice->step_ns = train_time_of(&chooser->timings, &step, 0).total;
        }
        choice->grade = grade_of(chooser, choice);
    }
    for (size_t i = 0; i < chooser->count; i += ranks)
        mark_largest(&chooser->choices[i], ranks, chooser->is_measured);
}

static bool add_choice(struct chooser *chooser, const struct target_set *set, size_t rank,
                       struct error *error)
{
    const struct choose_request *const request = &chooser->request;
    const double limit = request->training->memory_bytes;
    struct adapter_choice *const choice = &chooser->choices[chooser->count++];
    *choice = (struct adapter_choice){set, rank, .step_ns = NAN, .peak_bytes = NAN};
    for (size_t i = 0; i < set->adapter.module_count; i++)
        choice->parameters += (double)adapter_module_parameters_at(&set->adapter.modules[i], rank);
    choice->file_bytes =
        choice->parameters *
        (double)adapter_dtype_bytes(model_cost_group(&chooser->cost, 0).adapter_dtype);
    choice->served_adapters =
        limit > 0 ? serving_memory_adapters(&chooser->memory, limit, choice->file_bytes)
                  : (double)NAN;
    if (!trains(chooser))
        return true;
    const struct train_step step = chooser_step(chooser, choice);
    choice->peak_bytes = train_memory_of(&step).peak;
    return train_timings_add(&chooser->timings, &step, error);
}

static bool check_request(const struct choose_request *request, struct error *error)
{
    static const struct {
        enum axis_name axis;
        const char *option;
    } single[] = {{AXIS_DTYPE, "--dtype"},
                  {AXIS_ADAPTER_DTYPE, "--adapter-dtype"},
                  {AXIS_THREADS, "--threads"},
                  {AXIS_BATCH, "--batch"}};
    if (request->model->layer_count == 0)
        return FAIL(error, "--choose needs a model: add --model, as --model Llama-3.2-1B");
    for (size_t i = 0; i < COUNT_OF(single); i++)
        if (request->plan->axes[single[i].axis].count > 1)
            return FAIL(error, "--choose makes one table: give %s one value", single[i].option);
    return request->plan->axes[AXIS_RANK].count <= MAX_CHOSEN_RANKS ||
           FAIL(error, "--choose takes %d ranks at most: shorten --rank", MAX_CHOSEN_RANKS);
}

bool chooser_open(struct chooser *chooser, struct choose_request request, struct error *error)
{
    const struct plan *const plan = request.plan;
    const struct axis *const ranks = &plan->axes[AXIS_RANK];
    *chooser = (struct chooser){request, .budgets = *request.budgets};
    if (request.budgets->count == 0 && request.training->memory_bytes == 0)
        chooser->budgets = (struct budgets){1, .list = {{METRIC_OVERHEAD, USUAL_OVERHEAD_LIMIT}}};
    if (!check_request(&request, error) ||
        !target_sets_open(&chooser->sets, request.model, request.own_targets, error) ||
        !model_cost_open(&chooser->cost, plan, request.model, request.adapter, RANKS_COMPARED,
                         error) ||
        !train_timings_open(&chooser->timings, plan, false, error))
        return false;
    chooser->memory = serving_memory_of(request.model, chooser->cost.layouts->choice,
                                        plan->axes[AXIS_BATCH].values[0], request.training->tokens);
    for (size_t i = 0; i < chooser->sets.count; i++) {
        const struct target_set *const set = &chooser->sets.list[i];
        if (trains(chooser) && !train_step_open(&chooser->steps[i], plan, request.model,
                                                &set->adapter, request.training, error))
            return false;
        for (size_t j = 0; j < ranks->count; j++)
            if (!add_choice(chooser, set, ranks->values[j], error))
                return false;
    }
    update(chooser);
    return true;
}

void chooser_free(struct chooser *chooser)
{
    target_sets_free(&chooser->sets);
    model_cost_free(&chooser->cost);
    train_timings_free(&chooser->timings);
    chooser->count = 0;
}

/* The training step's cases follow those for serving. */
static size_t serving_cases(const struct chooser *chooser)
{
    return model_cost_case_count(&chooser->cost);
}

static size_t count_cases(const void *context)
{
    const struct chooser *const chooser = context;
    return serving_cases(chooser) + train_timings_case_count(&chooser->timings);
}

static void give_case(void *context, size_t index, struct case_spec *spec)
{
    struct chooser *const chooser = context;
    const bool serves = index < serving_cases(chooser);
    const struct case_source cases =
        serves ? model_cost_cases(&chooser->cost) : train_timings_cases(&chooser->timings);
    cases.give(cases.context, serves ? index : index - serving_cases(chooser), spec);
}

static void take_result(void *context, const struct case_result *result)
{
    struct chooser *const chooser = context;
    if (result->index < serving_cases(chooser))
        model_cost_cases(&chooser->cost).take(&chooser->cost, result);
    else
        train_timings_take(&chooser->timings, result->index - serving_cases(chooser), result);
    chooser->is_measured = result->index + 1 == count_cases(chooser);
    update(chooser);
}

struct case_source chooser_cases(struct chooser *chooser)
{
    return (struct case_source){chooser, count_cases, give_case, take_result};
}

const struct adapter_choice *chooser_best(const struct chooser *chooser)
{
    const struct adapter_choice *best = NULL;
    for (const struct adapter_choice *choice = chooser->choices;
         choice < chooser->choices + chooser->count; choice++)
        if (choice->is_largest && (!best || choice->parameters >= best->parameters))
            best = choice;
    return best;
}

const struct error *chooser_error(const struct chooser *chooser)
{
    return *chooser->cost.error.message ? &chooser->cost.error : &chooser->timings.error;
}
