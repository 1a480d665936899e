#include "features/fusion/fusion.h"

#include "base/text.h"
#include "workloads/catalog.h"
#include "workloads/ops/pointwise.h"

#define LARGE_ELEMENTS 10000

bool fusion_weighs_merging(const struct workload *workload)
{
    return workload == &layer_workload || workload == &gpu_layer_workload;
}

bool fusion_applies(const struct workload *workload)
{
    return fusion_weighs_merging(workload) || workload == &multi_workload ||
           pointwise_fusion_of(workload);
}

bool fusion_check(const struct plan *plan, struct error *error)
{
    const struct axis *const workloads = &plan->axes[AXIS_WORKLOAD];
    for (size_t i = 0; i < workloads->count; i++) {
        const struct workload *const workload = catalog_at(plan->device, workloads->values[i]);
        if (!fusion_applies(workload))
            return FAIL(error, "%s has nothing to fuse: choose layer%s", workload->name,
                        plan->device == DEVICE_CPU
                            ? ", multi or an element-wise workload such as relu-add"
                            : "");
    }
    return true;
}

void fusion_case(const struct plan *plan, size_t index, struct case_spec *spec)
{
    static const char *const names[] = {"separate", "fused", "base", "adapter", "merge", NULL};
    plan_case(plan, index, spec);
    spec->variant_count = 0;
    spec->rules.skips_roofline = true;
    for (const char *const *name = names; *name; name++)
        case_add_named(spec, *name, plan->selection.isa);
}

double fusion_threshold(const struct workload *workload, const struct problem *problem)
{
    const struct pointwise_fusion *const pointwise = pointwise_fusion_of(workload);
    return pointwise
               ? pointwise->threshold * (pointwise_elements(problem) > LARGE_ELEMENTS ? 0.8 : 1.2)
               : MARGIN_BENEFIT;
}

/* Fusing a layer saves a read and a write of y. Fusing four adapters saves three reads of x. */
static unsigned passes_saved(const struct workload *workload)
{
    const struct pointwise_fusion *const pointwise = pointwise_fusion_of(workload);
    if (pointwise)
        return pointwise->separate_passes - pointwise->fused_passes;
    return fusion_weighs_merging(workload) ? 2 : 3;
}

struct fusion fusion_predict(const struct workload *workload, const struct problem *problem,
                             const struct fusion_rules *rules, const struct fusion_history *history)
{
    const struct fusion_key key = fusion_key_of(workload, problem, rules->isa_cap);
    const double size = (double)pointwise_elements(problem);
    struct fusion fusion = {workload,
                            *problem,
                            size,
                            fusion_history_predict(history, &key, size, rules->learning_rate),
                            isnan(rules->threshold) ? fusion_threshold(workload, problem)
                                                    : rules->threshold,
                            passes_saved(workload),
                            UNKNOWN_ESTIMATE,
                            CHOICE_UNDECIDED,
                            .key = key,
                            .reason = "Nothing of about this size has been measured precisely "
                                      "here, so the prediction is a guess."};
    const size_t records = fusion.prediction.records;
    if (records == 0)
        return fusion;
    fusion.choice = fusion.prediction.benefit > fusion.threshold ? CHOICE_FUSE : CHOICE_SEPARATE;
    text_format(fusion.reason, sizeof fusion.reason,
                "%zu earlier measurement%s a benefit of %+.1f%%, which is %s the %.2g%% threshold.",
                records, records == 1 ? " predicts" : "s predict", 100 * fusion.prediction.benefit,
                fusion.choice == CHOICE_FUSE ? "over" : "under", 100 * fusion.threshold);
    return fusion;
}

static void weigh_merging(struct fusion *fusion, const struct case_result *result, uint64_t calls)
{
    struct decision *const decision = &fusion->decision;
    decision_make_over(result, calls, fusion->threshold, decision);
    fusion->weighs_merging = true;
    fusion->choice = decision->choice;
    const struct remark advice = loss_say(&decision->loss, result->problem.dtype, LOSS_ADVICE);
    if (decision->merging == MERGING_HARMS || decision->costs.way == WAY_IMPOSSIBLE)
        text_copy(fusion->reason, sizeof fusion->reason, advice.text);
    else if (decision->merging != MERGING_LOSES || isnan(decision->costs.merge_ns.value))
        text_copy(fusion->reason, sizeof fusion->reason, decision->reasons[0]);
    const bool may_merge =
        decision->merging == MERGING_PAYS || decision->merging == MERGING_MAY_PAY;
    if (may_merge && decision->costs.way != WAY_DIRECT)
        text_append(fusion->reason, sizeof fusion->reason, " %s", advice.text);
}

void fusion_judge(struct fusion *fusion, const struct case_result *result,
                  const struct fusion_rules *rules)
{
    const struct variant_result *const separate = &result->variants[0], *const fused = separate + 1;
    fusion->benefit = decision_benefit(fused->versus[VERSUS_UNFUSED].speedup);
    fusion->provenance = provenance_of(result);
    fusion->choice = decision_choose_unmerged(fusion->benefit, fusion->threshold);
    if (separate->failed || fused->failed) {
        text_format(fusion->reason, sizeof fusion->reason, "Not measured: %.170s.",
                    (fused->failed ? fused : separate)->error.message);
    } else if (isnan(fusion->benefit.low)) {
        text_format(fusion->reason, sizeof fusion->reason, "A decision takes %d rounds.",
                    PAIRED_MIN_ROUNDS);
    } else {
        decision_explain_fusing(fusion->benefit, fusion->threshold, fusion->reason,
                                sizeof fusion->reason);
        if (decision_applies(result))
            weigh_merging(fusion, result, rules->calls);
    }
}

struct remark remark_on_fusing(const struct case_result *result)
{
    struct remark remark = {""};
    for (size_t i = 0; i < result->row_count && !*remark.text; i++) {
        const struct variant_result *const row = &result->variants[i];
        const struct comparison *const versus = &row->versus[VERSUS_UNFUSED];
        if (versus->exists && !isnan(versus->speedup.low) && !row->variant.base)
            decision_explain_fusing(decision_benefit(versus->speedup),
                                    fusion_threshold(result->workload, &result->problem),
                                    remark.text, sizeof remark.text);
    }
    return remark;
}

static size_t count_cases(const void *context)
{
    return plan_count(((const struct fusion_run *)context)->plan);
}

static void give_case(void *context, size_t index, struct case_spec *spec)
{
    fusion_case(((const struct fusion_run *)context)->plan, index, spec);
}

static void take_result(void *context, const struct case_result *result)
{
    struct fusion_run *const run = context;
    struct fusion *const fusion = &run->last;
    *fusion = fusion_predict(result->workload, &result->problem, &run->rules, run->history);
    fusion_judge(fusion, result, &run->rules);
    if (isnan(fusion->benefit.low))
        return;
    const struct fusion_record record = {fusion->key, fusion->size, fusion->benefit.value,
                                         fusion->prediction.records > 0 ? fusion->prediction.benefit
                                                                        : (double)NAN,
                                         (fusion->benefit.high - fusion->benefit.low) / 2};
    /* If memory runs out, later predictions only miss this record. */
    fusion_history_add(run->history, &record, &(struct error){""});
    if (run->store)
        run->store(run->context, &record);
}

struct case_source fusion_run_cases(struct fusion_run *run)
{
    return (struct case_source){run, count_cases, give_case, take_result};
}
