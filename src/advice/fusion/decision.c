#include "advice/fusion/decision.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "advice/fusion/loss.h"
#include "advice/wording.h"
#include "base/sizes.h"

/* A paired saving is used once its interval is this narrow: high / low. */
#define CLEAR_SAVING 2.0

static const char *const needed[] = {"base", "separate", "fused", "adapter", "merge"};

struct timed_rows {
    const struct variant_result *base, *separate, *fused;
    const struct variant_result *adapter, *merge; /* the probes */
};

static struct timed_rows gather(const struct case_result *result)
{
    return (struct timed_rows){result_find(result, "base"), result_find(result, "separate"),
                               result_find(result, "fused"), result_find(result, "adapter"),
                               result_find(result, "merge")};
}

bool decision_applies(const struct case_result *result)
{
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (!result_listed(result, needed[i]))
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

static void explain_lack(const struct case_result *result, struct decision *decision)
{
    for (size_t i = 0; i < COUNT_OF(needed); i++) {
        const struct variant_result *const row = result_listed(result, needed[i]);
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

struct adapter_cost decision_adapter_cost(const struct variant_result *bare,
                                          const struct variant_result *adapted,
                                          const struct variant_result *alone)
{
    const struct estimate paired = estimate_times(adapted->overhead, bare->ns.round.value);
    const bool clear = paired.low > 0 && paired.high <= CLEAR_SAVING * paired.low;
    const bool contradicts = paired.low > alone->ns.round.high || paired.high < alone->ns.round.low;
    return clear || contradicts ? (struct adapter_cost){paired, false}
                                : (struct adapter_cost){alone->ns.round, true};
}

static double calls_to_repay(double merge_ns, double saving_ns)
{
    return saving_ns <= 0 ? HUGE_VAL : merge_ns / saving_ns;
}

struct estimate decision_break_even(struct estimate merge_ns, struct estimate saving_ns)
{
    return (struct estimate){calls_to_repay(merge_ns.value, saving_ns.value),
                             calls_to_repay(merge_ns.low, saving_ns.high),
                             calls_to_repay(merge_ns.high, saving_ns.low)};
}

enum merging decision_judge_merging(struct estimate break_even, uint64_t calls, bool is_harmful)
{
    if (!((double)calls >= break_even.low))
        return MERGING_LOSES;
    if (is_harmful)
        return MERGING_HARMS;
    return (double)calls > break_even.high ? MERGING_PAYS : MERGING_MAY_PAY;
}

static void explain_merging(struct decision *decision)
{
    const struct estimate calls = decision->break_even;
    const struct quantity merge = units_duration(decision->merge_ns.value);
    if (isinf(calls.low))
        explain(decision, "The %s merge saves no time that can be measured.", merge.text);
    else if (isinf(calls.high))
        explain(decision, "The %s merge takes at least %s calls to pay off, and may never.",
                merge.text, units_count(floor(calls.low)).text);
    else
        explain(decision, "The %s merge pays off after about %s calls (%s to %s).", merge.text,
                units_count(ceil(calls.value)).text, units_count(floor(calls.low)).text,
                units_count(ceil(calls.high)).text);
}

struct estimate decision_benefit(struct estimate speedup)
{
    return (struct estimate){1 - 1 / speedup.value, 1 - 1 / speedup.low, 1 - 1 / speedup.high};
}

void decision_explain_fusing(struct estimate benefit, double threshold, char *text, size_t size)
{
    static const struct {
        const char *answer, *place;
    } words[] = {
        [CHOICE_FUSE] = {"pays", "clear of"},
        [CHOICE_SEPARATE] = {"does not pay", "short of"},
        [CHOICE_UNDECIDED] = {"may pay", "astride"},
    };
    const enum choice choice = decision_choose_unmerged(benefit, threshold);
    text_format(text, size, "Fusing %s: %+.1f%% (%+.1f to %+.1f) is %s the %.2g%% threshold.",
                words[choice].answer, 100 * benefit.value, 100 * benefit.low, 100 * benefit.high,
                words[choice].place, 100 * threshold);
}

static void explain_saving_and_size(const struct timed_rows *rows, struct decision *decision)
{
    const struct estimate saving = decision->saving_ns;
    if (decision->saving_is_estimate)
        explain(decision, "Merging saves an estimated %s a call: the adapter timed alone.",
                units_duration(saving.value).text);
    else if (saving.low > 0)
        explain(decision, "Merging saves %s a call, measured in pairs.",
                units_duration(saving.value).text);
    else
        explain(decision, "Merging saves at most %s a call, measured in pairs.",
                units_duration(fmax(saving.high, 0)).text);
    const double merged_bytes = rows->base->facts.weight_bytes;
    const struct variant_facts *const fused = &rows->fused->facts;
    explain(decision, "A merged copy needs %s; the adapter %s, for %s parameters.",
            units_bytes(merged_bytes).text, units_bytes(fused->weight_bytes - merged_bytes).text,
            units_count(fused->parameters).text);
}

/* A merge that loses too much is never advised, however fast. */
static void conclude(enum choice unmerged, uint64_t calls, struct decision *decision)
{
    static const char *const headlines[] = {
        [CHOICE_FUSE] = "FUSE",
        [CHOICE_SEPARATE] = "KEEP SEPARATE",
        [CHOICE_MERGE] = "MERGE",
        [CHOICE_UNDECIDED] = "DO NOT MERGE",
    };
    const struct {
        enum choice choice;
        const char *headline;
    } outcomes[] = {
        [MERGING_LOSES] = {unmerged, headlines[unmerged]},
        [MERGING_MAY_PAY] = {CHOICE_UNDECIDED, "TOO CLOSE TO CALL"},
        [MERGING_PAYS] = {CHOICE_MERGE, headlines[CHOICE_MERGE]},
        [MERGING_HARMS] = {unmerged, "DO NOT MERGE (LOSSY)"},
    };
    decision->choice = outcomes[decision->merging].choice;
    text_format(decision->headline, sizeof decision->headline,
                "%s at %" PRIu64 " call%s per adapter", outcomes[decision->merging].headline, calls,
                plural(calls));
}

void decision_make(const struct case_result *result, uint64_t calls, struct decision *decision)
{
    decision_make_over(result, calls, MARGIN_BENEFIT, decision);
}

static void explain_loss(enum dtype dtype, struct decision *decision)
{
    const struct merge_loss *const loss = &decision->loss;
    if (isnan(loss->survival)) {
        text_format(decision->caveat, sizeof decision->caveat,
                    "Merging also rounds the adapter to %s.", dtype_names[dtype]);
        return;
    }
    text_format(decision->caveat, sizeof decision->caveat,
                "Merging into %s keeps %.0f%% of the adapter.", dtype_names[dtype],
                fmax(0, 100 * loss->survival));
    explain(decision, "%s", loss_describe(loss, dtype).text);
    explain(decision, "%s", loss_describe_assumptions(loss).text);
}

void decision_make_over(const struct case_result *result, uint64_t calls, double threshold,
                        struct decision *decision)
{
    const struct timed_rows rows = gather(result);
    *decision = (struct decision){
        .choice = CHOICE_UNDECIDED,
        .headline = "UNDECIDED",
        .benefit = UNKNOWN_ESTIMATE,
        .merge_ns = UNKNOWN_ESTIMATE,
        .saving_ns = UNKNOWN_ESTIMATE,
        .break_even = UNKNOWN_ESTIMATE,
        .loss = UNKNOWN_MERGE_LOSS,
        .total_ns = {NAN, NAN, NAN},
    };
    if (!rows.base || !rows.separate || !rows.fused || !rows.adapter || !rows.merge ||
        result->rounds < PAIRED_MIN_ROUNDS) {
        explain_lack(result, decision);
        return;
    }

    const struct estimate speedup = rows.fused->versus[VERSUS_UNFUSED].speedup;
    decision->benefit = decision_benefit(speedup);
    const enum choice unmerged = decision_choose_unmerged(decision->benefit, threshold);
    /* A merge must beat the faster of the two, even where fusing gains too little to be advised. */
    const bool fused_leads = speedup.value > 1;
    /* `base` stands in for the merged layer: it shares its weights, so their place cancels out. */
    const struct adapter_cost cost =
        decision_adapter_cost(rows.base, fused_leads ? rows.fused : rows.separate, rows.adapter);
    const struct estimate merge = rows.merge->ns.round, saving = cost.ns;
    decision->saving_ns = saving;
    decision->saving_is_estimate = cost.is_estimate;
    decision->merge_ns = merge;
    decision->break_even = decision_break_even(merge, saving);
    decision->loss = rows.merge->facts.loss;

    /* All three hang on one time, so that they differ only by what the pairs show. */
    const double merged_ns = rows.base->ns.round.value * (double)calls;
    const double leader_ns = merged_ns + saving.value * (double)calls;
    decision->total_ns[CHOICE_FUSE] = fused_leads ? leader_ns : leader_ns / speedup.value;
    decision->total_ns[CHOICE_SEPARATE] = fused_leads ? leader_ns * speedup.value : leader_ns;
    decision->total_ns[CHOICE_MERGE] = merged_ns + merge.value;

    const enum dtype dtype = result->problem.dtype;
    decision->merging = decision_judge_merging(decision->break_even, calls,
                                               !loss_is_acceptable(&decision->loss, dtype));
    conclude(unmerged, calls, decision);
    explain_merging(decision);
    if (dtype != DTYPE_F32)
        explain_loss(dtype, decision);
    decision_explain_fusing(decision->benefit, threshold,
                            decision->reasons[decision->reason_count++],
                            sizeof decision->reasons[0]);
    explain_saving_and_size(&rows, decision);
}
