#include "advice/winner.h"

#include "base/text.h"
#include "base/units.h"

#define NO_ROW SIZE_MAX

bool winner_is_candidate(const struct case_result *result, size_t row)
{
    const struct variant_result *const variant = &result->variants[row];
    return !variant->failed && variant->samples > 0 &&
           variant->facts.flops == result->variants[0].facts.flops;
}

static const struct comparison *against_baseline(const struct case_result *result, size_t row)
{
    return &result->variants[row].versus[VERSUS_BASELINE];
}

/* The row with the highest speedup over the baseline, among those that have an interval. */
static size_t best_challenger(const struct case_result *result, size_t passed_over)
{
    size_t best = NO_ROW;
    for (size_t row = 1; row < result->row_count; row++) {
        const struct comparison *const versus = against_baseline(result, row);
        if (row == passed_over || !winner_is_candidate(result, row) || !versus->exists ||
            versus->other != 0 || isnan(versus->speedup.low))
            continue;
        if (best == NO_ROW || versus->speedup.value > against_baseline(result, best)->speedup.value)
            best = row;
    }
    return best;
}

static void judge_lead(const struct case_result *result, size_t best, struct winner *winner)
{
    const char *const name = result->variants[best].variant.name;
    const size_t second = best_challenger(result, best);
    winner->is_clear = second == NO_ROW || against_baseline(result, second)->speedup.high <
                                               against_baseline(result, best)->speedup.low;
    text_format(winner->headline, sizeof winner->headline, "%s %s", name,
                winner->is_clear ? "WINS" : "LEADS");
    if (!winner->is_clear)
        text_format(winner->reasons[1], sizeof winner->reasons[1],
                    "Its interval overlaps that of %s.", result->variants[second].variant.name);
}

struct winner winner_find(const struct case_result *result)
{
    struct winner winner = {0};
    const size_t best = best_challenger(result, NO_ROW);
    if (best == NO_ROW) {
        const bool may_come = result->row_count > 1 && result->phase != PHASE_DONE;
        text_copy(winner.headline, sizeof winner.headline,
                  may_come ? "NO WINNER YET" : "NOTHING TO COMPARE");
        text_format(winner.reasons[0], sizeof winner.reasons[0],
                    "A verdict takes %d rounds of the baseline and another variant that does the "
                    "same work.",
                    PAIRED_MIN_ROUNDS);
        return winner;
    }
    const char *const name = result->variants[best].variant.name;
    const char *const baseline = result->variants[0].variant.name;
    const struct comparison *const versus = against_baseline(result, best);
    text_format(winner.reasons[0], sizeof winner.reasons[0], "%s: %s× %s's speed (%s–%s).", name,
                units_number(versus->speedup.value).text, baseline,
                units_number(versus->speedup.low).text, units_number(versus->speedup.high).text);
    static const char *const places[] = {[VERDICT_INCONCLUSIVE] = "reaches across",
                                         [VERDICT_SAME] = "lies within",
                                         [VERDICT_FASTER] = "is clear of",
                                         [VERDICT_SLOWER] = "is clear of"};
    text_format(winner.reasons[1], sizeof winner.reasons[1],
                "After %s paired rounds, the 95%% interval %s the %.0f%% margin.",
                units_count((double)result->rounds).text, places[versus->verdict],
                100 * PAIRED_MARGIN);
    winner.is_clear = versus->verdict != VERDICT_INCONCLUSIVE;
    if (versus->verdict == VERDICT_FASTER)
        judge_lead(result, best, &winner);
    else if (versus->verdict == VERDICT_SLOWER)
        text_format(winner.headline, sizeof winner.headline, "%s WINS", baseline);
    else
        text_format(winner.headline, sizeof winner.headline, "%s between %s and %s",
                    winner.is_clear ? "A TIE" : "TOO CLOSE TO CALL", name, baseline);
    return winner;
}
