#include "advice/model/report.h"

#include <string.h>

#include "advice/fusion/loss.h"
#include "advice/wording.h"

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
    report->can_merge &= loss_is_acceptable(&shape->loss, report->group.dtype);
    if (isnan(report->loss.survival) || shape->loss.survival < report->loss.survival)
        report->loss = shape->loss;
    return (step.adapted_ns - step.base_ns) / (double)rank;
}

struct model_report model_report(const struct model_cost *cost, size_t group,
                                 const struct budgets *budgets)
{
    struct model_report report = {model_cost_group(cost, group), .loss = UNKNOWN_MERGE_LOSS,
                                  .can_merge = true,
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
    report.adapter_bytes = report.parameters * sizeof(float);
    report.break_even_tokens = decision_break_even(
        report.merge_ns,
        estimate_times(ours->overhead, ours->base_ns / (double)report.group.batch));
    report.overhead_limit = isnan(limit) ? USUAL_OVERHEAD_LIMIT : limit;
    report.largest_rank =
        ns_per_rank > 0 ? fmin(MAX_RANK, floor(report.overhead_limit * ours->base_ns / ns_per_rank))
                        : (double)NAN;
    return report;
}

size_t model_report_check(const struct model_report *report, const struct budgets *budgets,
                          struct check *checks)
{
    const struct step_cost *const ours = &report->totals[SIDE_OURS];
    for (size_t i = 0; i < budgets->count; i++) {
        const struct budget budget = budgets->list[i];
        if (budget.metric == METRIC_OVERHEAD && !isnan(ours->overhead.value))
            checks[i] = budget_check_overhead(budget, ours->overhead);
        else if (!report->is_whole_model)
            checks[i] = budget_check(budget, NAN, "only the adapted layers are known: add --model");
        else if (budget.metric == METRIC_MEMORY)
            checks[i] = budget_check(budget, report->base_bytes + report->adapter_bytes, NULL);
        else if (budget.metric == METRIC_MEDIAN || budget.metric == METRIC_OVERHEAD)
            checks[i] = budget_check(budget, ours->adapted_ns, "a layer was not measured");
        else
            checks[i] = budget_check(budget, NAN, "a sum of layers has none: see `loraprof load`");
    }
    return budgets->count;
}

static void say_overhead(const struct model_report *report, struct remark *remark)
{
    const struct step_cost *const ours = &report->totals[SIDE_OURS],
                                  *const theirs = &report->totals[SIDE_OPENBLAS];
    SAY(remark, "The adapter adds %s%.1f%% (%.1f to %.1f) on our kernels",
        ours->is_estimate ? "an estimated " : "", 100 * ours->overhead.value,
        100 * ours->overhead.low, 100 * ours->overhead.high);
    if (!isnan(theirs->overhead.value))
        SAY(remark, " and %s%.1f%% on OpenBLAS%s", theirs->is_estimate ? "an estimated " : "",
            100 * theirs->overhead.value, report->group.dtype == DTYPE_F32 ? "" : " in f32");
    SAY(remark, ", for %.2f%% more arithmetic.", 100 * ours->arithmetic);
    if (report->is_whole_model)
        SAY(remark, " A step of %s is in the class \"%s\".", units_duration(ours->adapted_ns).text,
            latency_class_name(ours->adapted_ns));
}

static void say_breakdown(const struct model_report *report, struct remark *remark)
{
    const struct step_cost *const ours = &report->totals[SIDE_OURS];
    const double bytes =
        report->group.dtype == DTYPE_F32 ? 0 : fmax(0, ours->reading - ours->arithmetic);
    const double expected = ours->arithmetic + bytes,
                 rest = 100 * (ours->overhead.value - expected);
    SAY(remark, "Of those points, an estimated %.1f are arithmetic", 100 * ours->arithmetic);
    if (bytes > 0)
        SAY(remark, ", %.1f more come from reading an f32 adapter beside %s weights", 100 * bytes,
            dtype_names[report->group.dtype]);
    if (ours->overhead.low > expected)
        SAY(remark, ", and %.1f from thin products, which run slower than W's.", rest);
    else if (ours->overhead.high < expected)
        SAY(remark, "; but its products run faster than W's, which takes off %.1f.", -rest);
    else
        SAY(remark, ", and the other %+.1f is within the noise.", rest);
}

static void say_merge(const struct model_report *report, struct remark *remark)
{
    const struct estimate tokens = report->break_even_tokens;
    SAY(remark, "Merging takes an estimated %s, and ", units_duration(report->merge_ns.value).text);
    if (isinf(tokens.low))
        SAY(remark, "saves no time that can be measured.");
    else if (isinf(tokens.high))
        SAY(remark, "needs at least %s tokens to pay off, if it ever does.",
            units_count(floor(tokens.low)).text);
    else
        SAY(remark, "pays off%s after about %s tokens (%s to %s).",
            report->can_merge ? "" : " in time", units_count(ceil(tokens.value)).text,
            units_count(floor(tokens.low)).text, units_count(ceil(tokens.high)).text);
}

static void say_loss(const struct model_report *report, struct remark *remark)
{
    if (!isnan(report->loss.survival))
        SAY(remark, "%s%s %s", report->can_merge ? "" : "Do not merge. ",
            loss_describe(&report->loss, report->group.dtype).text,
            loss_describe_assumptions(&report->loss).text);
}

static void say_switch(const struct model_report *report, struct remark *remark)
{
    SAY(remark,
        "Switching between loaded adapters moves no weights; packing a new one takes about %s. "
        "Once merged, a switch is two merges: %s.",
        units_duration(report->pack_ns).text, units_duration(2 * report->merge_ns.value).text);
}

static void say_memory(const struct model_report *report, struct remark *remark)
{
    SAY(remark,
        "Each adapter takes %s in f32, for %s parameters, beside %s of these layers' weights.",
        units_bytes(report->adapter_bytes).text, units_count(report->parameters).text,
        units_bytes(report->base_bytes).text);
}

static void say_rank(const struct model_report *report, struct remark *remark)
{
    if (report->largest_rank >= 1)
        SAY(remark, "The largest rank under %g%% overhead is an estimated %.0f.",
            100 * report->overhead_limit, report->largest_rank);
    else if (!isnan(report->largest_rank))
        SAY(remark, "No rank is likely to stay under %g%% overhead.", 100 * report->overhead_limit);
}

static void say_disturbance(const struct model_report *report, struct remark *remark)
{
    if (report->provenance.disturbances)
        SAY(remark, "Some layers were disturbed (%s): see `loraprof doctor`.",
            remark_on_causes(report->provenance.disturbances).text);
}

struct remark model_report_say(const struct model_report *report, enum model_topic topic)
{
    static void (*const speakers[TOPIC_COUNT])(const struct model_report *, struct remark *) = {
        say_overhead, say_breakdown, say_merge, say_loss,
        say_switch,   say_memory,    say_rank,  say_disturbance};
    struct remark remark = {""};
    if (topic == TOPIC_MEMORY ||
        !isnan(report->totals[SIDE_OURS].adapted_ns + report->merge_ns.value))
        speakers[topic](report, &remark);
    return remark;
}

struct remark model_cost_subject(const struct model_cost *cost)
{
    struct remark subject = {""}, *const remark = &subject;
    const struct adapter *const adapter = cost->adapter;
    if (cost->model->layer_count > 0)
        SAY(remark, "%s (%s), with ", cost->model->name, cost->model->type);
    SAY(remark, "the %s adapter %s on %zu modules", adapter->format, adapter->name,
        adapter_totals(adapter).modules);
    return subject;
}

struct remark model_cost_title(const struct model_cost *cost, size_t group)
{
    struct remark title = {""}, *const remark = &title;
    const struct cost_group values = model_cost_group(cost, group);
    SAY(remark, "batch %zu, %s, %s", values.batch, dtype_names[values.dtype],
        cache_mode_names[model_cost_cache(cost)]);
    if (values.threads > 1)
        SAY(remark, ", %zu threads", values.threads);
    if (values.rank > 0)
        SAY(remark, ", rank %zu", values.rank);
    return title;
}

static bool names_another(const struct model_cost *cost, const struct cost_line *line,
                          const char *end)
{
    for (const struct cost_line *other = cost->lines; other < cost->lines + cost->line_count;
         other++) {
        const size_t length = strlen(other->module);
        if (length >= strlen(end) && strcmp(other->module + length - strlen(end), end) == 0 &&
            strcmp(other->module, line->module) != 0)
            return true;
    }
    return false;
}

const char *model_cost_short_name(const struct model_cost *cost, const struct cost_line *line)
{
    for (const char *end = line->module + strlen(line->module); end > line->module; end--)
        if (*end == '.' && end[1] > '9' && !names_another(cost, line, end))
            return end + 1;
    return line->module;
}

struct remark model_cost_caveats(const struct model_cost *cost)
{
    struct remark caveats = {
        "Attention, norms and sampling are left out, and the base weights are random."};
    struct remark *const remark = &caveats;
    bool is_sliced = false, has_experts = false;
    for (size_t i = 0; i < cost->shape_count; i++) {
        is_sliced |= cost->shapes[i].timed_out < cost->shapes[i].line->out;
        has_experts |= cost->shapes[i].line->role == ROLE_EXPERT;
    }
    struct provenance all = {.disturbances = 0};
    for (size_t i = 0; i < cost->group_count * cost->shape_count; i++)
        provenance_add(&all, cost->costs[i].provenance);
    if (all.has_real_adapter)
        SAY(remark, " Each shape ran on the adapter's own tensors for one of its modules.");
    if (all.is_tuned)
        SAY(remark, " Our kernels ran on tuned settings (see --untuned).");
    if (cost->model->layer_count == 0)
        SAY(remark,
            " Without --model only the adapted layers count, which overstates the overhead.");
    if (is_sliced)
        SAY(remark, " The head is timed on a slice, and scaled.");
    if (has_experts)
        SAY(remark, " Tokens are taken to choose their experts evenly.");
    return caveats;
}
