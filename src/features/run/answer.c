#include "features/run/answer.h"

#include <inttypes.h>

#include "engine/stopping.h"
#include "features/fusion/decision.h"
#include "features/fusion/winner.h"
#include "report/remarks.h"
#include "workloads/providers/providers.h"

/* Fused, unless separate passes are surely faster. */
static size_t faster_unmerged_row(const struct case_result *result, size_t row)
{
    const struct comparison *const unfused = &result->variants[row].versus[VERSUS_UNFUSED];
    return unfused->exists && unfused->speedup.high < 1 ? unfused->other : row;
}

/*
 * The user's kernel; or else a row that they asked about and that has an overhead; or the fastest.
 */
size_t case_answer_row(const struct case_result *result)
{
    const struct variant_result *const rows = result->variants;
    for (size_t row = 0; row < result->row_count; row++)
        if (rows[row].variant.plugin.path && !rows[row].variant.plugin.is_previous)
            return row;
    for (size_t row = 0; row < result->row_count; row++)
        if (rows[row].variant.is_subject && !rows[row].failed &&
            leading_versus(&rows[row]) == VERSUS_BASE)
            return faster_unmerged_row(result, row);
    const size_t fastest = winner_lead_in(result).best;
    return fastest > 0 ? fastest : primary_row(result);
}

static void say_overhead(const struct variant_result *row, struct answer *answer)
{
    const struct provider *const provider = row->variant.implementation->provider;
    SAY(answer, "adapter adds %s", share_with_interval(row->overhead).text);
    if (provider == &our_provider)
        SAY(answer, " on loraprof's %s kernel", row->variant.name);
    else
        SAY(answer, " on %s", provider->title);
}

static void say_advice(const struct case_result *result, uint64_t calls, struct answer *answer)
{
    static const char *const ways[] = {
        [WAY_DIRECT] = "merge it into the weights",
        [WAY_16_FIRST] = "merge it into the 16-bit weights, then quantise",
        [WAY_32_FIRST] = "merge it into f32 weights, then quantise",
    };
    struct decision decision;
    decision_make(result, calls, &decision);
    if (isnan(decision.costs.merge_ns.value))
        return;
    if (decision.costs.way == WAY_IMPOSSIBLE)
        SAY(answer, ", and cannot be merged");
    else if (decision.merging == MERGING_PAYS)
        SAY(answer, ", so %s", ways[decision.costs.way]);
    else if (decision.merging == MERGING_HARMS)
        SAY(answer, ", but do not merge it, as %s would lose too much of it",
            dtype_name(result->problem.dtype));
    else if (decision.merging == MERGING_MAY_PAY)
        SAY(answer, ", and whether to merge it is too close to call");
    else if (decision.merging == MERGING_TIES)
        SAY(answer, ", so there is no need to merge it");
    else
        SAY(answer, ", and merging does not pay for %" PRIu64 " call%s", calls, plural(calls));
}

static void say_speedup(const struct case_result *result, const struct variant_result *row,
                        const struct comparison *versus, struct answer *answer)
{
    static const char *const verdicts[] = {[VERDICT_INCONCLUSIVE] = "cannot be told from",
                                           [VERDICT_SAME] = "is as fast as",
                                           [VERDICT_FASTER] = "is faster than",
                                           [VERDICT_SLOWER] = "is slower than"};
    const struct variant_result *const other = &result->variants[versus->other];
    SAY(answer, "row %s %s %s%s", row->variant.name, verdicts[versus->verdict],
        other->variant.plugin.is_previous ? "its last build" : other->variant.name,
        result_ran_unrounded(result, other) && !result_ran_unrounded(result, row) ? " in f32" : "");
    if (versus->verdict == VERDICT_SAME || versus->verdict == VERDICT_INCONCLUSIVE)
        SAY(answer, " by a margin of %.0f%%", 100 * PAIRED_MARGIN);
    SAY(answer, ", at %sx the speed (%s to %s)", units_ratio(versus->speedup.value).text,
        units_ratio(versus->speedup.low).text, units_ratio(versus->speedup.high).text);
}

static void say_trust(const struct case_result *result, bool has_settled, struct answer *answer)
{
    SAY(answer, "; ");
    if (result->conditions.disturbances)
        answer_end(answer, TRUST_DOUBTFUL, "do not trust it: disturbed by %s.",
                   result->conditions.intruder.pid
                       ? remark_on_neighbour(&result->conditions.intruder).text
                       : remark_on_causes(result->conditions.disturbances).text);
    else if (has_settled)
        answer_end(answer, TRUST_SETTLED, TRUST_WORDS);
    else if (result->stop == STOP_RUNNING)
        answer_end(answer, TRUST_NOT_YET, NOT_YET_WORDS);
    else
        answer_end(answer, TRUST_DOUBTFUL, "trust it only roughly: it did not settle.");
}

struct answer case_answer(const struct case_result *result, uint64_t calls)
{
    struct answer answer = {.text = ""};
    const struct variant_result *const row = &result->variants[case_answer_row(result)];
    const enum versus leading = leading_versus(row);
    const struct comparison *const versus = &row->versus[leading];
    if (result->stop == STOP_ERROR || row->failed) {
        answer_end(&answer, TRUST_FAILED, "%s%s could not be measured.",
                   result->stop == STOP_ERROR ? "This case" : "The row ",
                   result->stop == STOP_ERROR ? "" : row->variant.name);
        return answer;
    }
    if (result->rounds < PAIRED_MIN_ROUNDS) {
        answer_end(&answer, TRUST_NOT_YET, "There is no answer%s: one takes %d rounds of timing.",
                   result->phase == PHASE_DONE ? "" : " yet", PAIRED_MIN_ROUNDS);
        return answer;
    }
    const bool is_compared = versus->exists && !result_is_reference(result, row);
    if (result->window_ns > 0)
        SAY(&answer, "Over the last %.0f s, the ", (double)result->window_ns / NS_PER_S);
    else
        SAY(&answer, "The ");
    if (!is_compared)
        SAY(&answer, "row %s takes %s a call", row->variant.name,
            units_duration(row->ns.median).text);
    else if (leading == VERSUS_BASE)
        say_overhead(row, &answer);
    else
        say_speedup(result, row, versus, &answer);
    if (leading == VERSUS_BASE && row->variant.implementation->provider == &our_provider &&
        decision_applies(result) && !result->conditions.disturbances)
        say_advice(result, calls, &answer);
    say_trust(result, stopping_has_settled(result, row, leading), &answer);
    return answer;
}
