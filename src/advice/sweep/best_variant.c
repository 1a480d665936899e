#include "advice/sweep/best_variant.h"

#define NO_ROW SIZE_MAX

static struct best_variant without_winner(enum ruling ruling)
{
    return (struct best_variant){ruling, 0, NAN};
}

static double lead_of(const struct survey_cell *cell, enum choice winner, double calls)
{
    double total_ns[CHOICE_UNDECIDED], runner_up_ns = NAN;
    for (enum choice choice = 0; choice < CHOICE_UNDECIDED; choice++) {
        total_ns[choice] = (double)cell->call_ns[choice] * calls +
                           (choice == CHOICE_MERGE ? (double)cell->merge_ns : 0);
        runner_up_ns = choice == winner ? runner_up_ns : fmin(runner_up_ns, total_ns[choice]);
    }
    return winner == CHOICE_SEPARATE ? (double)NAN : runner_up_ns / total_ns[winner] - 1;
}

static struct best_variant by_decision(struct survey_case measured, double calls)
{
    const struct survey_cell *const cell = measured.cell;
    const bool may_pay = calls >= (double)cell->break_even.low;
    const bool pays = calls > (double)cell->break_even.high || (may_pay && cell->merging_harms);
    if (!pays && may_pay)
        return without_winner(RULING_OPEN);
    const enum choice choice = pays ? CHOICE_MERGE : cell->unmerged;
    if (choice == CHOICE_UNDECIDED)
        return without_winner(RULING_UNMERGED);
    return (struct best_variant){pays && cell->merging_harms ? RULING_LOSSY : RULING_WIN,
                                 measured.survey->choice_names[choice],
                                 lead_of(cell, choice, calls)};
}

static size_t best_rival(struct survey_case measured, size_t passed_over)
{
    size_t best = NO_ROW;
    for (size_t i = 1; i < measured.lineup->row_count; i++) {
        const struct survey_row *const row = &measured.rows[i];
        if (i != passed_over && row->is_rival && !isnan(row->speedup.low) &&
            (best == NO_ROW || row->speedup.value > measured.rows[best].speedup.value))
            best = i;
    }
    return best;
}

enum verdict best_variant_verdict(const struct survey_row *row)
{
    return paired_verdict((struct estimate){(double)row->speedup.value, (double)row->speedup.low,
                                            (double)row->speedup.high});
}

static struct best_variant by_speedups(struct survey_case measured)
{
    const size_t best = best_rival(measured, NO_ROW);
    if (best == NO_ROW)
        return without_winner(RULING_NONE);
    const struct survey_estimate speedup = measured.rows[best].speedup;
    const enum verdict verdict = best_variant_verdict(&measured.rows[best]);
    if (verdict == VERDICT_SLOWER)
        return (struct best_variant){RULING_WIN, measured.lineup->names[0],
                                     1 / (double)speedup.value - 1};
    if (verdict != VERDICT_FASTER)
        return without_winner(verdict == VERDICT_SAME ? RULING_TIE : RULING_OPEN);
    const size_t second = best_rival(measured, best);
    if (second != NO_ROW && measured.rows[second].speedup.high >= speedup.low)
        return without_winner(RULING_OPEN);
    const float runner_up = second == NO_ROW ? 1 : fmaxf(1, measured.rows[second].speedup.value);
    return (struct best_variant){RULING_WIN, measured.lineup->names[best],
                                 (double)(speedup.value / runner_up) - 1};
}

static struct survey_estimate speedup_of(struct survey_case measured, size_t row)
{
    return row == 0 ? (struct survey_estimate){1, 1, 1} : measured.rows[row].speedup;
}

/* An export has each row only against the baseline, so the interval is the widest that they allow.
 */
static struct best_variant by_fusing(struct survey_case measured)
{
    const struct survey_lineup *const lineup = measured.lineup;
    const struct survey_estimate fused = speedup_of(measured, lineup->primary_row),
                                 unfused = speedup_of(measured, lineup->unfused_row);
    const struct estimate gain = {(double)(fused.value / unfused.value),
                                  (double)(fused.low / unfused.high),
                                  (double)(fused.high / unfused.low)};
    if (isnan(gain.low))
        return without_winner(RULING_NONE);
    const enum verdict verdict = paired_verdict(gain);
    if (verdict == VERDICT_FASTER)
        return (struct best_variant){RULING_WIN, lineup->names[lineup->primary_row],
                                     gain.value - 1};
    if (verdict == VERDICT_SLOWER)
        return (struct best_variant){RULING_WIN, lineup->names[lineup->unfused_row],
                                     1 / gain.value - 1};
    return without_winner(verdict == VERDICT_SAME ? RULING_TIE : RULING_OPEN);
}

struct best_variant best_variant_of(struct survey_case measured, uint64_t calls)
{
    if (!measured.cell->is_measured)
        return without_winner(RULING_NONE);
    if (measured.lineup->weighs_fusing)
        return by_fusing(measured);
    return measured.cell->is_decided ? by_decision(measured, (double)calls) : by_speedups(measured);
}

const char *best_variant_name(const struct survey *survey, struct best_variant leader)
{
    static const char *const names[RULING_COUNT] = {
        [RULING_LOSSY] = "merged, lossy",
        [RULING_UNMERGED] = "unmerged",
        [RULING_TIE] = "tie",
        [RULING_OPEN] = "too close",
        [RULING_NONE] = "",
    };
    return leader.ruling == RULING_WIN ? survey->names[leader.winner] : names[leader.ruling];
}
