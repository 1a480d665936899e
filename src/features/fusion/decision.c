#include "features/fusion/decision.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "report/wording.h"

/* The paired estimate of a saving is used once high / low of its interval is at most this. */
#define PRECISE_RATIO 2.0

/* `adapter` and `merge` are each timed alone. */
enum { BASE, SEPARATE, FUSED, ADAPTER, MERGE, NEEDED_COUNT };
static const char *const needed[NEEDED_COUNT] = {"base", "separate", "fused", "adapter", "merge"};

bool decision_applies(const struct case_result *result)
{
    for (size_t i = 0; i < NEEDED_COUNT; i++)
        if (!result_named(result, needed[i]))
            return false;
    return true;
}

__attribute__((format(printf, 2, 3))) static void explain(struct decision *decision,
                                                          const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(decision->reasons[decision->reason_count++], sizeof decision->reasons[0], format,
              arguments);
    va_end(arguments);
}

static void explain_undecided(const struct case_result *result, struct decision *decision)
{
    for (size_t i = 0; i < NEEDED_COUNT; i++) {
        const struct variant_result *const row = result_named(result, needed[i]);
        if (!row || row->failed) {
            explain(decision, "A decision needs '%s', which was not timed%s%.140s.", needed[i],
                    row ? ": " : "", row ? row->error.message : "");
            return;
        }
    }
    explain(decision, "A decision takes %d rounds; %" PRIu64 " are in.", PAIRED_MIN_ROUNDS,
            result->rounds);
}

const char *choice_name(enum choice choice)
{
    static const char *const names[] = {"fuse", "separate", "merge", "undecided"};
    return names[choice];
}

enum choice decision_choose_unmerged(struct estimate benefit, double threshold)
{
    if (benefit.low > threshold)
        return CHOICE_FUSE;
    return benefit.high <= threshold ? CHOICE_SEPARATE : CHOICE_UNDECIDED;
}

struct adapter_cost decision_adapter_cost(const struct variant_result *base,
                                          const struct variant_result *adapted,
                                          const struct variant_result *alone)
{
    const struct estimate paired = estimate_times(adapted->overhead, base->ns.round.value);
    const bool is_precise = paired.low > 0 && paired.high <= PRECISE_RATIO * paired.low;
    const double alone_ns = alone->ns.round.value;
    return is_precise || !(paired.low <= alone_ns && alone_ns <= paired.high)
               ? (struct adapter_cost){paired, false}
               : (struct adapter_cost){{alone_ns, paired.low, paired.high}, true};
}

static double calls_to_repay(double merge_ns, double saving_ns)
{
    return saving_ns <= 0 && !isnan(merge_ns) ? HUGE_VAL : merge_ns / saving_ns;
}

struct estimate decision_break_even(struct estimate merge_ns, struct estimate saving_ns)
{
    return (struct estimate){calls_to_repay(merge_ns.value, saving_ns.value),
                             calls_to_repay(merge_ns.low, saving_ns.high),
                             calls_to_repay(merge_ns.high, saving_ns.low)};
}

struct remark decision_break_even_text(struct estimate calls)
{
    struct remark text = {""};
    SAY(&text, "%s calls (%s to %s)", units_count(ceil(calls.value)).text,
        units_count(floor(calls.low)).text, units_count(ceil(calls.high)).text);
    return text;
}

static double merge_gain(const struct merge_costs *costs, double merge_ns, double saving_ns,
                         uint64_t calls)
{
    return (saving_ns - merge_ns / (double)calls) / (costs->merged_call_ns + fmax(saving_ns, 0));
}

struct estimate decision_merge_gain(const struct merge_costs *costs, uint64_t calls)
{
    const struct estimate merge = costs->merge_ns, saving = costs->saving_ns;
    return (struct estimate){merge_gain(costs, merge.value, saving.value, calls),
                             merge_gain(costs, merge.high, saving.low, calls),
                             merge_gain(costs, merge.low, saving.high, calls)};
}

enum merging decision_judge_merging(const struct merge_costs *costs, uint64_t calls)
{
    const struct estimate gain = decision_merge_gain(costs, calls);
    if (costs->way == WAY_IMPOSSIBLE || !(gain.high > -PRACTICAL_MARGIN))
        return MERGING_LOSES;
    if (gain.high < PRACTICAL_MARGIN)
        return gain.value > -PRACTICAL_MARGIN && costs->way != WAY_LOSSY ? MERGING_TIES
                                                                         : MERGING_LOSES;
    if (costs->way == WAY_LOSSY)
        return MERGING_HARMS;
    return gain.low > 0 && gain.value >= PRACTICAL_MARGIN ? MERGING_PAYS : MERGING_MAY_PAY;
}

static void explain_gain(struct decision *decision, uint64_t calls)
{
    const struct estimate gain = decision_merge_gain(&decision->costs, calls);
    if (decision->merging == MERGING_TIES)
        explain(decision,
                "Merging makes no practical difference: it saves under %.0f%% of the total time.",
                100 * PRACTICAL_MARGIN);
    else if (decision->merging != MERGING_LOSES)
        explain(decision, "After its own cost, merging saves %s%s of the total time.",
                decision->saving_is_estimate ? "an estimated " : "",
                share_with_interval(gain).text);
}

static void explain_merging(struct decision *decision, uint64_t count)
{
    explain_gain(decision, count);
    const struct estimate calls = decision->break_even;
    const struct quantity merge = units_duration(decision->costs.merge_ns.value);
    if (isinf(calls.low))
        explain(decision, "A merge in memory takes %s, and saves no time that can be measured.",
                merge.text);
    else if (isinf(calls.high))
        explain(
            decision,
            "A merge in memory takes %s. It needs at least %s call%s to pay off, and may never.",
            merge.text, units_count(floor(calls.low)).text, floor(calls.low) == 1 ? "" : "s");
    else
        explain(decision, "A merge in memory takes %s, and pays off after about %s.", merge.text,
                decision_break_even_text(calls).text);
}

struct estimate decision_benefit(struct estimate speedup)
{
    return (struct estimate){1 - 1 / speedup.value, 1 - 1 / speedup.low, 1 - 1 / speedup.high};
}

void decision_explain_fusing(struct estimate benefit, double threshold, char *text, size_t size)
{
    const enum choice choice = decision_choose_unmerged(benefit, threshold);
    const struct remark saving = share_with_interval(benefit);
    if (choice == CHOICE_FUSE)
        text_format(text, size, "Fusing pays: it saves %s, and %.2g%% is enough.", saving.text,
                    100 * threshold);
    else if (choice == CHOICE_UNDECIDED && benefit.low <= 0)
        text_format(text, size,
                    "Fusing may pay: it saves up to %.1f%% or nothing, and needs to save %.2g%%.",
                    100 * benefit.high, 100 * threshold);
    else if (choice == CHOICE_UNDECIDED)
        text_format(text, size, "Fusing may pay: it saves %s, and needs to save %.2g%%.",
                    saving.text, 100 * threshold);
    else if (benefit.low > 0)
        text_format(text, size, "Fusing gains too little: it saves %s, and needs to save %.2g%%.",
                    saving.text, 100 * threshold);
    else if (benefit.high < 0)
        text_format(
            text, size, "Fusing is slower: it takes %s longer than separate passes.",
            share_with_interval((struct estimate){-benefit.value, -benefit.high, -benefit.low})
                .text);
    else
        text_format(text, size, "Fusing gains nothing that can be measured: %.1f%% at most.",
                    100 * benefit.high);
}

static void explain_saving_and_size(const struct variant_result *const *rows,
                                    struct decision *decision)
{
    const struct estimate saving = decision->costs.saving_ns;
    if (decision->saving_is_estimate)
        explain(decision, "Merging saves an estimated %s a call: the adapter timed alone.",
                units_duration(saving.value).text);
    else if (saving.low > 0)
        explain(decision, "Merging saves %s a call, measured in pairs.",
                units_duration(saving.value).text);
    else
        explain(decision, "Merging saves at most %s a call, measured in pairs.",
                units_duration(fmax(saving.high, 0)).text);
    const double merged_bytes = rows[BASE]->facts.weight_bytes;
    const struct variant_facts *const fused = &rows[FUSED]->facts;
    explain(decision, "A merged copy needs %s; the adapter, as timed, %s for %s parameters.",
            units_bytes(merged_bytes).text, units_bytes(fused->weight_bytes - merged_bytes).text,
            units_count(fused->parameters).text);
}

static const char *headline_of(enum choice unmerged, const struct decision *decision)
{
    static const char *const merges[] = {[WAY_DIRECT] = "MERGE",
                                         [WAY_16_FIRST] = "MERGE, THEN QUANTISE",
                                         [WAY_32_FIRST] = "MERGE IN F32, THEN QUANTISE"};
    const bool separate_wins =
        decision->benefit.high < 0 && decision->benefit.value <= -PRACTICAL_MARGIN;
    if (decision->merging == MERGING_PAYS)
        return merges[decision->costs.way];
    if (decision->merging == MERGING_MAY_PAY)
        return "TOO CLOSE TO CALL";
    if (decision->merging == MERGING_HARMS)
        return "DO NOT MERGE (LOSSY)";
    if (unmerged == CHOICE_FUSE)
        return "FUSE";
    if (decision->merging == MERGING_TIES && !separate_wins)
        return unmerged == CHOICE_SEPARATE ? "NO PRACTICAL DIFFERENCE" : "NO NEED TO MERGE";
    return unmerged == CHOICE_SEPARATE ? "KEEP SEPARATE" : "DO NOT MERGE";
}

static void conclude(enum choice unmerged, uint64_t calls, struct decision *decision)
{
    decision->unmerged = decision->choice = unmerged;
    if (decision->merging == MERGING_PAYS || decision->merging == MERGING_MAY_PAY)
        decision->choice = decision->merging == MERGING_PAYS ? CHOICE_MERGE : CHOICE_UNDECIDED;
    text_format(decision->headline, sizeof decision->headline,
                "%s at %" PRIu64 " call%s per adapter", headline_of(unmerged, decision), calls,
                plural(calls));
}

void decision_make(const struct case_result *result, uint64_t calls, struct decision *decision)
{
    decision_make_over(result, calls, MARGIN_BENEFIT, decision);
}

static void explain_loss(enum dtype dtype, struct decision *decision)
{
    for (enum loss_topic topic = 0; topic < LOSS_TOPICS; topic++) {
        const struct remark remark = loss_say(&decision->loss, dtype, topic);
        if (*remark.text)
            explain(decision, "%s", remark.text);
    }
    text_copy(decision->caveat, sizeof decision->caveat, loss_summary(&decision->loss, dtype).text);
}

void decision_make_over(const struct case_result *result, uint64_t calls, double threshold,
                        struct decision *decision)
{
    *decision = (struct decision){
        .choice = CHOICE_UNDECIDED,
        .unmerged = CHOICE_UNDECIDED,
        .headline = "UNDECIDED",
        .benefit = UNKNOWN_ESTIMATE,
        .costs = {UNKNOWN_ESTIMATE, UNKNOWN_ESTIMATE, NAN, WAY_DIRECT},
        .break_even = UNKNOWN_ESTIMATE,
        .loss = UNKNOWN_MERGE_LOSS,
        .total_ns = {NAN, NAN, NAN},
    };
    const struct variant_result *rows[NEEDED_COUNT];
    for (size_t i = 0; i < NEEDED_COUNT; i++) {
        rows[i] = result_timed(result, needed[i]);
        if (!rows[i] || result->rounds < PAIRED_MIN_ROUNDS) {
            explain_undecided(result, decision);
            return;
        }
    }

    const struct estimate speedup = rows[FUSED]->versus[VERSUS_UNFUSED].speedup;
    decision->benefit = decision_benefit(speedup);
    const enum choice unmerged = decision_choose_unmerged(decision->benefit, threshold);
    /* A merge must beat the faster of the two, even where fusing gains too little to be advised. */
    const bool fused_leads = speedup.value > 1;
    /*
     * `base` is timed in place of the merged layer. It has the same weights as the adapted layer,
     * so their place in memory cancels out.
     */
    const struct adapter_cost cost = decision_adapter_cost(
        rows[BASE], fused_leads ? rows[FUSED] : rows[SEPARATE], rows[ADAPTER]);
    const struct estimate merge = rows[MERGE]->ns.repeats, saving = cost.ns;
    const enum dtype dtype = result->problem.dtype;
    decision->loss = result->merge_loss;
    decision->costs = (struct merge_costs){merge, saving, rows[BASE]->ns.round.value,
                                           loss_best_way(&decision->loss, dtype)};
    decision->saving_is_estimate = cost.is_estimate;
    const bool is_possible = decision->costs.way != WAY_IMPOSSIBLE;
    if (is_possible)
        decision->break_even = decision_break_even(merge, saving);

    /* All three start from the time of `base`, so only the paired differences part them. */
    const double merged_ns = rows[BASE]->ns.round.value * (double)calls;
    const double leader_ns = merged_ns + saving.value * (double)calls;
    decision->total_ns[CHOICE_FUSE] = fused_leads ? leader_ns : leader_ns / speedup.value;
    decision->total_ns[CHOICE_SEPARATE] = fused_leads ? leader_ns * speedup.value : leader_ns;
    decision->total_ns[CHOICE_MERGE] = is_possible ? merged_ns + merge.value : (double)NAN;

    decision->merging = decision_judge_merging(&decision->costs, calls);
    conclude(unmerged, calls, decision);
    if (is_possible)
        explain_merging(decision, calls);
    explain_loss(dtype, decision);
    decision_explain_fusing(decision->benefit, threshold,
                            decision->reasons[decision->reason_count++],
                            sizeof decision->reasons[0]);
    if (is_possible)
        explain_saving_and_size(rows, decision);
}
