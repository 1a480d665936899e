#include "features/cost/report.h"

struct step_cost model_line_cost(const struct model_cost *cost, size_t group,
                                 const struct cost_line *line, enum side side)
{
    const struct shape_cost *const shape = model_cost_of(cost, group, line);
    size_t rows;
    const double calls = model_cost_calls(line, model_cost_group(cost, group).batch, &rows);
    const double base_ns = shape->sides[side].base_ns;
    struct step_cost step = {calls * base_ns, .adapted_ns = calls * base_ns};
    if (!line->adapted)
        return step;
    step.overhead = estimate_times(shape->sides[side].adapter.ns, 1 / base_ns);
    step.paired_overhead = estimate_times(shape->sides[side].paired_ns, 1 / base_ns);
    step.is_estimate = shape->sides[side].adapter.is_estimate;
    step.adapted_ns *= 1 + step.overhead.value;
    step.arithmetic = (double)(model_cost_rank(cost, group, line) * (line->in + line->out)) /
                      (double)(line->in * line->out);
    step.reading = fmax(step.arithmetic, shape->sides[side].bytes_share);
    return step;
}

static struct step_cost add_up(const struct model_cost *cost, size_t group, enum side side)
{
    struct step_cost total = {0};
    double products = 0;
    for (const struct cost_line *line = cost->lines; line < cost->lines + cost->line_count;
         line++) {
        const struct step_cost step = model_line_cost(cost, group, line, side);
        const double own_products = line->per_token * (double)(line->in * line->out);
        total.base_ns += step.base_ns;
        total.adapted_ns += step.adapted_ns;
        total.overhead = estimate_plus(total.overhead, estimate_times(step.overhead, step.base_ns));
        total.paired_overhead = estimate_plus(total.paired_overhead,
                                              estimate_times(step.paired_overhead, step.base_ns));
        total.is_estimate |= step.is_estimate;
        total.reading += step.reading * step.base_ns;
        total.arithmetic += step.arithmetic * own_products;
        products += own_products;
    }
    total.overhead = estimate_times(total.overhead, 1 / total.base_ns);
    total.paired_overhead = estimate_times(total.paired_overhead, 1 / total.base_ns);
    total.reading /= total.base_ns;
    total.arithmetic /= products;
    return total;
}

/* Returns what one rank more would add to a step, taking cost to be in proportion to rank. */
static double add_adapted(const struct model_cost *cost, size_t group, const struct cost_line *line,
                          struct model_report *report)
{
    const struct shape_cost *const shape = model_cost_of(cost, group, line);
    const struct step_cost step = model_line_cost(cost, group, line, SIDE_OURS);
    const size_t rank = model_cost_rank(cost, group, line);
    const double count = (double)line->count;
    report->rank = report->parameters == 0 || report->rank == rank ? rank : 0;
    report->parameters +=
        count * (double)(rank * (line->in + line->out) + (line->adapted->is_dora ? line->out : 0));
    report->merge_ns = estimate_plus(report->merge_ns, estimate_times(shape->merge_ns, count));
    report->pack_ns += count * shape->pack_ns;
    return (step.adapted_ns - step.base_ns) / (double)rank;
}

static void weigh_adapter(const struct adapter *adapter, struct model_report *report)
{
    const size_t rank = report->group.rank;
    bool is_own = true;
    for (size_t i = 0; i < adapter->module_count; i++)
        is_own &= rank == 0 || rank == adapter->modules[i].rank;
    report->adapter_type = is_own ? adapter_type_name(adapter) : "f32";
    report->adapter_bytes = report->untimed_bytes = (double)adapter->other_bytes;
    for (size_t i = 0; i < adapter->module_count; i++) {
        struct adapter_module module = adapter->modules[i];
        module.rank = is_own ? module.rank : rank;
        const double bytes = is_own ? (double)module.bytes
                                    : (double)adapter_module_parameters(&module) * sizeof(float);
        report->adapter_bytes += bytes;
        report->untimed_bytes += module.per_token > 0 ? 0 : bytes;
    }
}

struct model_report model_report(const struct model_cost *cost, size_t group,
                                 const struct budgets *budgets)
{
    struct model_report report = {model_cost_group(cost, group), .loss = cost->losses[group],
                                  .is_whole_model = cost->model->layer_count > 0};
    for (enum side side = 0; side < SIDE_COUNT; side++)
        report.totals[side] = add_up(cost, group, side);
    double ns_per_rank = 0;
    for (const struct cost_line *line = cost->lines; line < cost->lines + cost->line_count;
         line++) {
        report.base_bytes +=
            (double)line->count * (double)(line->in * line->out) * dtype_bytes(report.group.dtype);
        provenance_add(&report.provenance, model_cost_of(cost, group, line)->provenance);
        if (line->adapted)
            ns_per_rank += add_adapted(cost, group, line, &report);
    }
    const struct step_cost *const ours = &report.totals[SIDE_OURS];
    const double limit = budgets_limit(budgets, METRIC_OVERHEAD);
    weigh_adapter(cost->adapter, &report);
    report.way = loss_best_way(&report.loss, report.group.dtype);
    if (report.way == WAY_IMPOSSIBLE)
        report.merge_ns = UNKNOWN_ESTIMATE;
    report.break_even_tokens = decision_break_even(
        report.merge_ns,
        estimate_times(ours->overhead, ours->base_ns / (double)report.group.batch));
    report.overhead_limit = isnan(limit) ? USUAL_OVERHEAD_LIMIT : limit;
    report.largest_rank =
        ns_per_rank > 0 ? fmin(MAX_RANK, floor(report.overhead_limit * ours->base_ns / ns_per_rank))
                        : (double)NAN;
    return report;
}

static struct check check_total(struct budget budget, const struct model_report *report)
{
    const struct step_cost *const ours = &report->totals[SIDE_OURS];
    /* The adapter timed alone leaves out what it does to the layer, so only the pairs judge. */
    if (budget.metric == METRIC_OVERHEAD)
        return budget_check_overhead(budget,
                                     ours->is_estimate ? ours->paired_overhead : ours->overhead);
    if (budget.metric != METRIC_MEDIAN && budget.metric != METRIC_MEMORY)
        return budget_check_unmeasurable(budget,
                                         "a sum of layers has none: give it to `loraprof load`");
    const double value = budget.metric == METRIC_MEMORY ? report->base_bytes + report->adapter_bytes
                                                        : ours->adapted_ns;
    if (report->is_whole_model)
        return budget_check(budget, value, "a layer was not measured");
    return budget_check_at_least(
        budget_check_unmeasurable(budget, "only the adapted layers are known: add --model"), value);
}

size_t model_report_check(const struct model_report *report, const struct budgets *budgets,
                          struct check *checks)
{
    for (size_t i = 0; i < budgets->count; i++)
        checks[i] = check_total(budgets->list[i], report);
    return budgets->count;
}
