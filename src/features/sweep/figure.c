#include "features/sweep/figure.h"

#include "features/fusion/winner.h"
#include "report/wording.h"

static struct best_variant without_winner(enum best_kind kind)
{
    return (struct best_variant){kind, 0, NAN};
}

/* A lead under the practical margin is a tie, however narrow its interval. */
static struct best_variant with_lead(enum best_kind kind, size_t winner, double lead)
{
    return lead >= PRACTICAL_MARGIN ? (struct best_variant){kind, winner, lead}
                                    : without_winner(BEST_TIE);
}

static struct best_variant by_fusing_alone(struct sweep_case measured)
{
    const struct sweep_cell *const cell = measured.cell;
    const enum choice winner = cell->unmerged,
                      other = winner == CHOICE_FUSE ? CHOICE_SEPARATE : CHOICE_FUSE;
    /* The decision picks separate when fusing gains too little, but that is not a win. */
    if (winner != CHOICE_FUSE && !(winner == CHOICE_SEPARATE && cell->benefit.high < 0))
        return without_winner(BEST_TIE);
    return with_lead(BEST_WIN, measured.results->choice_names[winner],
                     (double)(cell->call_ns[other] / cell->call_ns[winner]) - 1);
}

static struct best_variant by_decision(struct sweep_case measured, uint64_t calls)
{
    const struct sweep_cell *const cell = measured.cell;
    const struct merge_costs costs = {sweep_estimate_unpack(cell->merge_ns),
                                      sweep_estimate_unpack(cell->saving_ns),
                                      (double)cell->call_ns[CHOICE_MERGE], cell->way};
    const enum merging merging = decision_judge_merging(&costs, calls);
    const double gain = decision_merge_gain(&costs, calls).value;
    if (merging == MERGING_MAY_PAY)
        return without_winner(BEST_TOO_CLOSE);
    if (merging == MERGING_PAYS || (merging == MERGING_HARMS && gain >= PRACTICAL_MARGIN))
        return with_lead(merging == MERGING_PAYS ? BEST_WIN : BEST_LOSSY_MERGE,
                         measured.results->choice_names[CHOICE_MERGE], gain / (1 - gain));
    const struct best_variant best = by_fusing_alone(measured);
    return best.kind == BEST_WIN || merging == MERGING_TIES ? best : without_winner(BEST_NO_MERGE);
}

enum verdict best_variant_verdict(const struct sweep_row *row)
{
    return paired_verdict(sweep_estimate_unpack(row->speedup));
}

/* Chooses between two variants, given the speedup of the first over the second. */
static struct best_variant by_verdict(struct estimate speedup, size_t name, size_t other_name)
{
    const enum verdict verdict = paired_verdict(speedup);
    if (isnan(speedup.low))
        return without_winner(BEST_UNKNOWN);
    if (verdict == VERDICT_FASTER)
        return (struct best_variant){BEST_WIN, name, speedup.value - 1};
    if (verdict == VERDICT_SLOWER)
        return (struct best_variant){BEST_WIN, other_name, 1 / speedup.value - 1};
    return without_winner(verdict == VERDICT_SAME ? BEST_TIE : BEST_TOO_CLOSE);
}

static struct best_variant by_speedups(struct sweep_case measured)
{
    const struct sweep_selection *const selection = measured.selection;
    struct estimate speedups[MAX_VARIANTS] = {UNKNOWN_ESTIMATE};
    for (size_t row = 1; row < selection->row_count; row++)
        speedups[row] = measured.rows[row].is_candidate
                            ? sweep_estimate_unpack(measured.rows[row].speedup)
                            : UNKNOWN_ESTIMATE;
    const struct lead lead = winner_lead(speedups, selection->row_count);
    const struct estimate best = speedups[lead.best];
    if (paired_verdict(best) != VERDICT_FASTER)
        return by_verdict(best, selection->names[lead.best], selection->names[0]);
    if (!lead.is_clear && !measured.cell->has_clear_lead)
        return without_winner(BEST_TOO_CLOSE);
    return with_lead(BEST_WIN, selection->names[lead.best],
                     best.value / fmax(1, speedups[lead.second].value) - 1);
}

static struct estimate speedup_of(struct sweep_case measured, size_t row)
{
    return row == 0 ? (struct estimate){1, 1, 1}
                    : sweep_estimate_unpack(measured.rows[row].speedup);
}

/* An export compares rows only with the baseline, so this takes the widest interval they allow. */
static struct best_variant by_fusing(struct sweep_case measured)
{
    const struct sweep_selection *const selection = measured.selection;
    const struct estimate fused = speedup_of(measured, selection->primary_row),
                          unfused = speedup_of(measured, selection->unfused_row);
    const struct estimate gain = {fused.value / unfused.value, fused.low / unfused.high,
                                  fused.high / unfused.low};
    return by_verdict(gain, selection->names[selection->primary_row],
                      selection->names[selection->unfused_row]);
}

/* The export's own decision. Only its lead is worked out here. */
static struct best_variant by_saved_decision(struct sweep_case measured)
{
    const struct sweep_cell *const cell = measured.cell;
    const struct sweep_selection *const selection = measured.selection;
    const size_t *const names = measured.results->choice_names;
    if (cell->saved_choice == CHOICE_UNDECIDED)
        return without_winner(BEST_TOO_CLOSE);
    if (cell->saved_choice == CHOICE_MERGE) {
        const struct sweep_row *const row = &measured.rows[sweep_row_of(measured, FASTER_VARIANT)];
        const float base_ns = row->median_ns / (1 + row->overhead.value);
        const float unmerged_ns = base_ns + cell->merge_ns.value / cell->break_even.value;
        const float merged_ns = base_ns + cell->merge_ns.value / cell->saved_calls;
        return (struct best_variant){BEST_WIN, names[CHOICE_MERGE],
                                     (double)(unmerged_ns / merged_ns) - 1};
    }
    if (cell->saved_choice == CHOICE_FUSE)
        return (struct best_variant){
            BEST_WIN, names[CHOICE_FUSE],
            selection->has_unfused ? speedup_of(measured, selection->primary_row).value /
                                             speedup_of(measured, selection->unfused_row).value -
                                         1
                                   : (double)NAN};
    const struct best_variant best =
        selection->has_unfused ? by_fusing(measured) : without_winner(BEST_UNKNOWN);
    return best.kind == BEST_WIN && best.winner == names[CHOICE_SEPARATE]
               ? best
               : without_winner(BEST_NO_MERGE);
}

struct best_variant best_variant_of(struct sweep_case measured, uint64_t calls)
{
    if (!measured.cell->is_measured)
        return without_winner(BEST_UNKNOWN);
    if (measured.cell->saved_calls > 0)
        return by_saved_decision(measured);
    if (measured.results->is_from_export && measured.selection->has_unfused)
        return by_fusing(measured);
    return measured.cell->is_decided ? by_decision(measured, calls) : by_speedups(measured);
}

const char *best_variant_name(const struct sweep_results *results, struct best_variant best)
{
    static const char *const names[BEST_COUNT] = {
        [BEST_LOSSY_MERGE] = "merged, lossy", [BEST_NO_MERGE] = "unmerged", [BEST_TIE] = "tie",
        [BEST_TOO_CLOSE] = "too close",       [BEST_UNKNOWN] = "",
    };
    return best.kind == BEST_WIN ? results->names[best.winner] : names[best.kind];
}

static struct quantity format_times(double ratio)
{
    return quantity_format("%s×", units_number(ratio).text);
}

static struct quantity format_calls(double calls)
{
    return isinf(calls) ? (struct quantity){"never"} : units_count(ceil(calls));
}

#define OF_VARIANT(member) true, offsetof(struct sweep_row, member)

const struct figure_kind figures[FIGURE_COUNT] = {
    [FIGURE_OVERHEAD] = {"overhead", "Overhead", units_percent, OF_VARIANT(overhead.value)},
    [FIGURE_WINNER] = {"winner", "Winner, and its lead", units_percent, false, 0},
    [FIGURE_LATENCY] = {"latency", "Median latency", units_duration, OF_VARIANT(median_ns)},
    [FIGURE_P99] = {"p99", "p99 latency", units_duration, OF_VARIANT(p99_ns)},
    [FIGURE_THROUGHPUT] = {"throughput", "Rows a second", units_count, OF_VARIANT(rows_per_s)},
    [FIGURE_GFLOPS] = {"GFLOP/s", "GFLOP/s", units_number, OF_VARIANT(gflops)},
    [FIGURE_SPEEDUP] = {"speedup", "Speedup", format_times, OF_VARIANT(speedup.value)},
    [FIGURE_ROOFLINE] = {"roofline", "Roofline share", units_percent, OF_VARIANT(roof_share)},
    [FIGURE_CV] = {"CV", "CV", units_percent, OF_VARIANT(cv)},
    [FIGURE_BREAK_EVEN] = {"break-even", "Calls before merging pays", format_calls, false, 0},
};

double figure_of_row(enum figure figure, struct sweep_case measured, size_t row)
{
    const float *const value =
        (const float *)((const char *)&measured.rows[row] + figures[figure].offset);
    return measured.cell->is_measured ? (double)*value : (double)NAN;
}

struct estimate figure_overhead(struct sweep_case measured, struct figure_basis basis)
{
    return measured.cell->is_measured
               ? sweep_estimate_unpack(
                     measured.rows[sweep_row_of(measured, basis.variant)].overhead)
               : UNKNOWN_ESTIMATE;
}

struct quantity format_limit(double limit)
{
    return quantity_format("%.4g%%", 100 * limit);
}

bool figure_may_be_noise(enum figure figure, struct sweep_case measured, struct figure_basis basis)
{
    const struct sweep_row *const row = &measured.rows[sweep_row_of(measured, basis.variant)];
    if (isnan(figure_value(figure, measured, basis)))
        return false;
    if (figure == FIGURE_BREAK_EVEN)
        return isinf(measured.cell->break_even.high);
    if (figure == FIGURE_SPEEDUP)
        return estimate_may_be(sweep_estimate_unpack(row->speedup), 1);
    const struct estimate overhead = sweep_estimate_unpack(row->overhead);
    return figure == FIGURE_OVERHEAD && estimate_may_be(overhead, 0) &&
           !overhead_is_near(overhead, basis.limit);
}

struct quantity figure_text(enum figure figure, struct sweep_case measured,
                            struct figure_basis basis)
{
    const double value = figure_value(figure, measured, basis);
    struct quantity text = figures[figure].format(value);
    if (figure == FIGURE_OVERHEAD &&
        overhead_is_near(figure_overhead(measured, basis), basis.limit))
        return quantity_format(NEAR_MARK "%s", text.text);
    if (isfinite(value) && figure_may_be_noise(figure, measured, basis))
        SAY(&text, UNSURE_MARK);
    return text;
}

double figure_value(enum figure figure, struct sweep_case measured, struct figure_basis basis)
{
    if (figure == FIGURE_WINNER)
        return best_variant_of(measured, basis.calls).lead;
    if (figure == FIGURE_BREAK_EVEN)
        return sweep_has_break_even(measured.cell) ? (double)measured.cell->break_even.value
                                                   : (double)NAN;
    return figure_of_row(figure, measured, sweep_row_of(measured, basis.variant));
}
