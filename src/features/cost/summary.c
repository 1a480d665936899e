#include "features/cost/summary.h"

#include <string.h>

#include "base/sizes.h"

struct step_cost model_line_cost(const struct model_cost *cost, size_t group,
                                 const struct cost_line *line, size_t provider)
{
    const struct shape_cost *const shape = model_cost_of(cost, group, line);
    size_t rows;
    const double calls = model_cost_calls(line, model_cost_group(cost, group).batch, &rows);
    const double base_ns = shape->by_provider[provider].base_ns;
    struct step_cost step = {calls * base_ns, .adapted_ns = calls * base_ns};
    step.base = estimate_times(shape->by_provider[provider].base_range, step.base_ns);
    if (!line->adapted)
        return step;
    step.overhead = estimate_times(shape->by_provider[provider].adapter.ns, 1 / base_ns);
    step.paired_overhead = estimate_times(shape->by_provider[provider].paired_ns, 1 / base_ns);
    step.is_estimate = shape->by_provider[provider].adapter.is_estimate;
    step.adapted_ns *= 1 + step.overhead.value;
    step.arithmetic = (double)(model_cost_rank(cost, group, line) * (line->in + line->out)) /
                      (double)(line->in * line->out);
    step.expected = fmax(step.arithmetic, shape->by_provider[provider].bytes_share);
    return step;
}

static struct step_cost add_up(const struct model_cost *cost, size_t group, size_t provider)
{
    struct step_cost total = {0};
    double products = 0;
    EACH_COST_LINE (line, cost, group) {
        const struct step_cost step = model_line_cost(cost, group, line, provider);
        const double own_products = line->per_token * (double)(line->in * line->out);
        total.base_ns += step.base_ns;
        total.base = estimate_plus(total.base, step.base);
        total.adapted_ns += step.adapted_ns;
        total.overhead = estimate_plus(total.overhead, estimate_times(step.overhead, step.base_ns));
        total.paired_overhead = estimate_plus(total.paired_overhead,
                                              estimate_times(step.paired_overhead, step.base_ns));
        total.is_estimate |= step.is_estimate;
        total.expected += step.expected * step.base_ns;
        total.arithmetic += step.arithmetic * own_products;
        products += own_products;
    }
    total.overhead = estimate_times(total.overhead, 1 / total.base_ns);
    total.paired_overhead = estimate_times(total.paired_overhead, 1 / total.base_ns);
    total.expected /= total.base_ns;
    total.arithmetic /= products;
    return total;
}

/* Returns what one rank more would add to a step, taking cost to be in proportion to rank. */
static double add_adapted(const struct model_cost *cost, size_t group, const struct cost_line *line,
                          struct cost_summary *summary)
{
    const struct shape_cost *const shape = model_cost_of(cost, group, line);
    const struct step_cost step = model_line_cost(cost, group, line, summary->provider);
    const size_t rank = model_cost_rank(cost, group, line);
    const double count = (double)line->count;
    summary->rank = summary->parameters == 0 || summary->rank == rank ? rank : 0;
    summary->parameters +=
        count * (double)(rank * (line->in + line->out) + (line->adapted->is_dora ? line->out : 0));
    summary->merge_ns = estimate_plus(
        summary->merge_ns, estimate_times(shape->by_provider[summary->provider].merge_ns, count));
    summary->pack_ns += count * shape->pack_ns;
    return (step.adapted_ns - step.base_ns) / (double)rank;
}

static void count_adapter_bytes(const struct adapter *adapter, struct cost_summary *summary)
{
    const size_t rank = summary->group.rank;
    bool is_own = true;
    for (size_t i = 0; i < adapter->module_count; i++)
        is_own &= rank == 0 || rank == adapter->modules[i].rank;
    const enum adapter_dtype dtype = summary->group.adapter_dtype;
    is_own &= strcmp(adapter_type_name(adapter), adapter_dtype_names[dtype]) == 0;
    summary->adapter_bytes = summary->untimed_bytes = (double)adapter->other_bytes;
    for (size_t i = 0; i < adapter->module_count; i++) {
        const struct adapter_module *const module = &adapter->modules[i];
        const double bytes =
            is_own
                ? (double)module->bytes
                : (double)(adapter_module_parameters_at(module, rank) * adapter_dtype_bytes(dtype));
        summary->adapter_bytes += bytes;
        summary->untimed_bytes += module->per_token > 0 ? 0 : bytes;
    }
}

/*
 * A short trial often has only the adapter's time alone. After W a runtime's own code is cold too,
 * and the long case at the real rank has measured what that adds.
 */
static double probed_overhead(const struct cost_summary *summary, size_t group, size_t index)
{
    const struct model_cost *const cost = summary->cost;
    double added_ns = 0;
    EACH_COST_LINE (line, cost, group) {
        if (!line->adapted)
            continue;
        const struct shape_cost *const shape = model_cost_of(cost, group, line);
        const struct probe probe = shape->by_provider[summary->provider].probed[index];
        const double beside = shape->by_provider[summary->provider].beside_share;
        added_ns += model_line_cost(cost, group, line, summary->provider).base_ns *
                    (probe.is_alone ? fmin(probe.overhead + beside, probe.most) : probe.overhead);
    }
    return added_ns / summary->totals[summary->provider].base_ns;
}

/* Between the probes, and past the last, the overhead is taken to be linear in the rank. */
static double largest_probed_rank(const struct cost_summary *summary)
{
    const double *const overheads = summary->probed_overheads, limit = summary->overhead_limit;
    size_t above = PROBED_RANKS;
    for (size_t i = 0; i < PROBED_RANKS; i++)
        if (isnan(overheads[i]))
            return NAN;
    while (above > 0 && overheads[above - 1] > limit)
        above--;
    if (above == 0)
        return 0;
    const size_t high = size_min(above, PROBED_RANKS - 1);
    const double rank = (double)cost_probed_rank(high - 1),
                 rise = overheads[high] - overheads[high - 1];
    if (rise <= 0)
        return (double)cost_probed_rank(high);
    return fmin(MAX_RANK, floor(rank + ((double)cost_probed_rank(high) - rank) *
                                           (limit - overheads[high - 1]) / rise));
}

struct cost_summary cost_summarise_on(const struct model_cost *cost, size_t group, size_t provider,
                                      const struct budgets *budgets)
{
    struct cost_summary summary = {model_cost_group(cost, group), .cost = cost, provider,
                                   .loss = cost->losses[group],
                                   .is_whole_model = cost->model->layer_count > 0};
    for (size_t i = 0; i < cost->provider_count; i++)
        summary.totals[i] = add_up(cost, group, i);
    double ns_per_rank = 0;
    EACH_COST_LINE (line, cost, group) {
        summary.base_bytes += line->bytes;
        summary.lacks_merge |= line->adapted && line->type.foreign;
        provenance_add(&summary.provenance, model_cost_of(cost, group, line)->provenance);
        if (line->adapted)
            ns_per_rank += add_adapted(cost, group, line, &summary);
    }
    const struct step_cost *const own = &summary.totals[provider];
    const double limit = budgets_limit(budgets, METRIC_OVERHEAD);
    count_adapter_bytes(cost->adapter, &summary);
    summary.way = loss_best_way(&summary.loss, summary.group.dtype);
    if (summary.way == WAY_IMPOSSIBLE)
        summary.merge_ns = UNKNOWN_ESTIMATE;
    summary.break_even_tokens = decision_break_even(
        summary.merge_ns,
        estimate_times(own->overhead, own->base_ns / (double)summary.group.batch));
    summary.overhead_limit = isnan(limit) ? USUAL_OVERHEAD_LIMIT : limit;
    summary.largest_rank =
        ns_per_rank > 0 ? fmin(MAX_RANK, floor(summary.overhead_limit * own->base_ns / ns_per_rank))
                        : (double)NAN;
    for (size_t i = 0; i < PROBED_RANKS; i++)
        summary.probed_overheads[i] = probed_overhead(&summary, group, i);
    if (cost->providers[provider]->is_runtime)
        summary.largest_rank = largest_probed_rank(&summary);
    return summary;
}

double cost_summary_tokens_per_s(const struct cost_summary *summary, double step_ns)
{
    return summary->is_whole_model ? 1e9 * (double)summary->group.batch / step_ns : (double)NAN;
}

/* The embedding table is no linear layer, so it is extra unless the head shares it. */
static double memory_bytes(const struct cost_summary *summary)
{
    const struct model *const model = summary->cost->model;
    double embedding = (double)model->sizes[SIZE_VOCABULARY] * (double)model->sizes[SIZE_HIDDEN];
    for (size_t i = 0; i < model->layer_count; i++)
        if (model->layers[i].gives_logits && model->is_tied)
            embedding = 0;
    return summary->base_bytes + embedding * dtype_bytes(summary->group.dtype) +
           summary->adapter_bytes;
}

static struct check check_total(struct budget budget, const struct cost_summary *summary)
{
    const struct step_cost *const own = &summary->totals[summary->provider];
    /* The adapter timed alone leaves out what it does to the layer, so only paired rounds count. */
    if (budget.metric == METRIC_OVERHEAD)
        return budget_check_overhead(budget,
                                     own->is_estimate ? own->paired_overhead : own->overhead);
    if (budget.metric != METRIC_MEDIAN && budget.metric != METRIC_MEMORY)
        return budget_check_unmeasurable(
            budget, "a sum of layers has no such figure: give this budget to `loraprof load`");
    const double value = budget.metric == METRIC_MEMORY ? memory_bytes(summary) : own->adapted_ns;
    if (summary->is_whole_model)
        return budget_check(budget, value, "a layer was not measured");
    return budget_check_at_least(
        budget_check_unmeasurable(budget, "only the adapted layers are known: add --model"), value);
}

size_t cost_summary_check(const struct cost_summary *summary, const struct budgets *budgets,
                          struct check *checks)
{
    for (size_t i = 0; i < budgets->count; i++)
        checks[i] = check_total(budgets->list[i], summary);
    return budgets->count;
}
