#include "features/fusion/winner.h"

#include "base/text.h"
#include "base/units.h"
#include "features/fusion/decision.h"

static size_t fastest_except(size_t excluded, const struct estimate *speedups, size_t count)
{
    size_t best = 0;
    for (size_t row = 1; row < count; row++)
        if (row != excluded && !isnan(speedups[row].low) &&
            (best == 0 || speedups[row].value > speedups[best].value))
            best = row;
    return best;
}

struct lead winner_lead(const struct estimate *speedups, size_t count)
{
    const size_t best = fastest_except(0, speedups, count),
                 second = fastest_except(best, speedups, count);
    return (struct lead){best, second, second == 0 || speedups[second].high < speedups[best].low};
}

bool winner_is_candidate(const struct case_result *result, size_t row)
{
    const struct variant_result *const variant = &result->variants[row];
    return !variant->failed && variant->samples > 0 &&
           variant->facts.flops == result->variants[0].facts.flops;
}

struct lead winner_lead_in(const struct case_result *result)
{
    struct estimate speedups[MAX_VARIANTS] = {UNKNOWN_ESTIMATE};
    for (size_t row = 1; row < result->row_count; row++) {
        const struct comparison *const versus = &result->variants[row].versus[VERSUS_BASELINE];
        const bool competes =
            winner_is_candidate(result, row) && versus->exists && versus->other == 0;
        speedups[row] = competes ? versus->speedup : UNKNOWN_ESTIMATE;
    }
    struct lead lead = winner_lead(speedups, result->row_count);
    /* Variation between runs moves two related rows together, so the rounds alone can rank them. */
    const struct variant_result *const best = &result->variants[lead.best],
                                       *const second = &result->variants[lead.second];
    lead.is_clear |=
        variants_are_related(&best->variant, &second->variant) &&
        second->versus[VERSUS_BASELINE].rounds.high < best->versus[VERSUS_BASELINE].rounds.low;
    return lead;
}

static void judge_lead(const struct case_result *result, struct lead lead, struct winner *winner)
{
    const char *const name = result->variants[lead.best].variant.name;
    const struct variant_result *const second = &result->variants[lead.second];
    const double gap = result->variants[lead.best].versus[VERSUS_BASELINE].speedup.value /
                           second->versus[VERSUS_BASELINE].speedup.value -
                       1;
    winner->is_clear = lead.is_clear;
    if (lead.is_clear && gap < PRACTICAL_MARGIN) {
        text_format(winner->headline, sizeof winner->headline, "A TIE between %s and %s", name,
                    second->variant.name);
        text_format(winner->reasons[1], sizeof winner->reasons[1],
                    "They are under %.0f%% apart, which makes no practical difference.",
                    100 * PRACTICAL_MARGIN);
        return;
    }
    text_format(winner->headline, sizeof winner->headline, "%s %s", name,
                winner->is_clear ? "WINS" : "LEADS");
    if (!winner->is_clear)
        text_format(winner->reasons[1], sizeof winner->reasons[1],
                    "Its interval overlaps that of %s.", second->variant.name);
}

struct winner winner_find(const struct case_result *result)
{
    struct winner winner = {0};
    const struct lead lead = winner_lead_in(result);
    if (lead.best == 0) {
        const bool may_come = result->row_count > 1 && result->phase != PHASE_DONE;
        text_copy(winner.headline, sizeof winner.headline,
                  may_come ? "NO WINNER YET" : "NOTHING TO COMPARE");
        text_format(winner.reasons[0], sizeof winner.reasons[0],
                    "A verdict takes %d rounds of the baseline and another variant that does the "
                    "same work.",
                    PAIRED_MIN_ROUNDS);
        return winner;
    }
    const char *const name = result->variants[lead.best].variant.name;
    const char *const baseline = result->variants[0].variant.name;
    const struct comparison *const versus = &result->variants[lead.best].versus[VERSUS_BASELINE];
    text_format(winner.reasons[0], sizeof winner.reasons[0], "%s: %s× %s's speed (%s–%s).", name,
                units_number(versus->speedup.value).text, baseline,
                units_number(versus->speedup.low).text, units_number(versus->speedup.high).text);
    static const char *const places[] = {[VERDICT_INCONCLUSIVE] = "overlaps",
                                         [VERDICT_SAME] = "lies within",
                                         [VERDICT_FASTER] = "lies outside",
                                         [VERDICT_SLOWER] = "lies outside"};
    text_format(winner.reasons[1], sizeof winner.reasons[1],
                "After %s paired rounds, the 95%% interval %s the %.0f%% margin.",
                units_count((double)result->rounds).text, places[versus->verdict],
                100 * PAIRED_MARGIN);
    winner.is_clear = versus->verdict != VERDICT_INCONCLUSIVE;
    if (versus->verdict == VERDICT_FASTER)
        judge_lead(result, lead, &winner);
    else if (versus->verdict == VERDICT_SLOWER)
        text_format(winner.headline, sizeof winner.headline, "%s WINS", baseline);
    else
        text_format(winner.headline, sizeof winner.headline, "%s between %s and %s",
                    winner.is_clear ? "A TIE" : "TOO CLOSE TO CALL", name, baseline);
    return winner;
}
