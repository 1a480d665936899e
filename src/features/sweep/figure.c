#include "features/sweep/figure.h"

#include "features/sweep/best_variant.h"
#include "report/wording.h"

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
    [FIGURE_WINNER] = {"winner", "Winner, and its lead", units_percent, false, 0},
    [FIGURE_LATENCY] = {"latency", "Median latency", units_duration, OF_VARIANT(median_ns)},
    [FIGURE_P99] = {"p99", "p99 latency", units_duration, OF_VARIANT(p99_ns)},
    [FIGURE_THROUGHPUT] = {"throughput", "Rows a second", units_count, OF_VARIANT(rows_per_s)},
    [FIGURE_GFLOPS] = {"GFLOP/s", "GFLOP/s", units_number, OF_VARIANT(gflops)},
    [FIGURE_SPEEDUP] = {"speedup", "Speedup", format_times, OF_VARIANT(speedup.value)},
    [FIGURE_OVERHEAD] = {"overhead", "Overhead", units_percent, OF_VARIANT(overhead)},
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

bool figure_may_be_noise(enum figure figure, struct sweep_case measured, struct figure_basis basis)
{
    const struct sweep_row *const row =
        &measured.rows[sweep_row_named(measured.selection, basis.variant)];
    if (isnan(figure_value(figure, measured, basis)))
        return false;
    if (figure == FIGURE_BREAK_EVEN)
        return isinf(measured.cell->break_even.high);
    if (figure == FIGURE_SPEEDUP)
        return estimate_may_be(sweep_estimate_unpack(row->speedup), 1);
    return figure == FIGURE_OVERHEAD && !row->is_overhead_sure;
}

struct quantity figure_text(enum figure figure, struct sweep_case measured,
                            struct figure_basis basis)
{
    const double value = figure_value(figure, measured, basis);
    struct quantity text = figures[figure].format(value);
    if (isfinite(value) && figure_may_be_noise(figure, measured, basis))
        SAY(&text, UNSURE_MARK);
    return text;
}

double figure_value(enum figure figure, struct sweep_case measured, struct figure_basis basis)
{
    if (figure == FIGURE_WINNER)
        return best_variant_of(measured, basis.calls).lead;
    if (figure == FIGURE_BREAK_EVEN)
        return measured.cell->is_decided ? (double)measured.cell->break_even.value : (double)NAN;
    return figure_of_row(figure, measured, sweep_row_named(measured.selection, basis.variant));
}
