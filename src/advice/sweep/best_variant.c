#include "advice/sweep/best_variant.h"

#include "advice/winner.h"

static struct estimate widen(struct survey_estimate narrow)
{
    return (struct estimate){(double)narrow.value, (double)narrow.low, (double)narrow.high};
}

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
    const double lead = runner_up_ns / total_ns[winner] - 1;
    return winner == CHOICE_SEPARATE || lead <= 0 ? (double)NAN : lead;
}

static struct best_variant by_decision(struct survey_case measured, uint64_t calls)
{
    const struct survey_cell *const cell = measured.cell;
    const enum merging merging =
        decision_judge_merging(widen(cell->break_even), calls, cell->merging_harms);
    if (merging == MERGING_MAY_PAY)
        return without_winner(RULING_OPEN);
    const enum choice choice = merging == MERGING_LOSES ? cell->unmerged : CHOICE_MERGE;
    if (choice == CHOICE_UNDECIDED)
        return without_winner(RULING_UNMERGED);
    return (struct best_variant){merging == MERGING_HARMS ? RULING_LOSSY : RULING_WIN,
                                 measured.survey->choice_names[choice],
                                 lead_of(cell, choice, (double)calls)};
}

enum verdict best_variant_verdict(const struct survey_row *row)
{
    return paired_verdict(widen(row->speedup));
}

/* Of two names, from the speedup of the first over the second. */
static struct best_variant by_verdict(struct estimate speedup, size_t name, size_t other_name)
{
    const enum verdict verdict = paired_verdict(speedup);
    if (isnan(speedup.low))
        return without_winner(RULING_NONE);
    if (verdict == VERDICT_FASTER)
        return (struct best_variant){RULING_WIN, name, speedup.value - 1};
    if (verdict == VERDICT_SLOWER)
        return (struct best_variant){RULING_WIN, other_name, 1 / speedup.value - 1};
    return without_winner(verdict == VERDICT_SAME ? RULING_TIE : RULING_OPEN);
}

static struct best_variant by_speedups(struct survey_case measured)
{
    const struct survey_lineup *const lineup = measured.lineup;
    struct estimate speedups[MAX_VARIANTS] = {UNKNOWN_ESTIMATE};
    for (size_t row = 1; row < lineup->row_count; row++)
        speedups[row] =
            measured.rows[row].is_rival ? widen(measured.rows[row].speedup) : UNKNOWN_ESTIMATE;
    const struct lead lead = winner_lead(speedups, lineup->row_count);
    const struct estimate best = speedups[lead.best];
    if (paired_verdict(best) != VERDICT_FASTER)
        return by_verdict(best, lineup->names[lead.best], lineup->names[0]);
    if (!lead.is_clear)
        return without_winner(RULING_OPEN);
    return (struct best_variant){RULING_WIN, lineup->names[lead.best],
                                 best.value / fmax(1, speedups[lead.second].value) - 1};
}

static struct estimate speedup_of(struct survey_case measured, size_t row)
{
    return row == 0 ? (struct estimate){1, 1, 1} : widen(measured.rows[row].speedup);
}

/* An export has each row only against the baseline, so this is the widest interval they allow. */
static struct best_variant by_fusing(struct survey_case measured)
{
    const struct survey_lineup *const lineup = measured.lineup;
    const struct estimate fused = speedup_of(measured, lineup->primary_row),
                          unfused = speedup_of(measured, lineup->unfused_row);
    const struct estimate gain = {fused.value / unfused.value, fused.low / unfused.high,
                                  fused.high / unfused.low};
    return by_verdict(gain, lineup->names[lineup->primary_row], lineup->names[lineup->unfused_row]);
}

struct best_variant best_variant_of(struct survey_case measured, uint64_t calls)
{
    if (!measured.cell->is_measured)
        return without_winner(RULING_NONE);
    if (measured.lineup->weighs_fusing)
        return by_fusing(measured);
    return measured.cell->is_decided ? by_decision(measured, calls) : by_speedups(measured);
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
