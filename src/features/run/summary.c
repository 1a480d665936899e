#include "features/run/summary.h"

#include <string.h>

#include "features/run/answer.h"
#include "report/remarks.h"
#include "workloads/providers/providers.h"

/* In a narrower terminal, a case's table may lose the column that describes its rows. */
enum { WIDE_TERMINAL = 130 };

static void describe_row(struct remark *legend, const struct case_result *result,
                         const struct variant_result *row)
{
    struct remark entry = {""};
    SAY(&entry, " %s: %s.", row->variant.name, variant_label(result, row).text);
    if (!strstr(legend->text, entry.text) &&
        strlen(legend->text) + strlen(entry.text) < sizeof legend->text)
        SAY(legend, "%s", entry.text);
}

static void range_add(struct figure_range *range, double value, const struct case_result *result)
{
    if (isnan(value))
        return;
    const struct range_end end = {value, case_title(result->workload, &result->problem)};
    if (range->count == 0 || value < range->least.value)
        range->least = end;
    if (range->count == 0 || value > range->most.value)
        range->most = end;
    range->count++;
}

void run_summary_add(struct run_summary *summary, const struct case_result *result)
{
    bool has_failed = result->stop == STOP_ERROR;
    for (size_t i = 0; i < result->row_count && result->stop != STOP_ERROR; i++) {
        has_failed |= result->variants[i].failed;
        describe_row(&summary->legend, result, &result->variants[i]);
        summary->has_own_kernels |=
            result->variants[i].variant.implementation->provider == &our_provider;
    }
    const enum trust trust = case_answer(result, 1).trust;
    summary->cases++;
    summary->failed += has_failed;
    summary->doubtful += trust == TRUST_DOUBTFUL || trust == TRUST_NOT_YET;
    const struct variant_result *const row = &result->variants[case_answer_row(result)];
    if (trust == TRUST_FAILED || result->rounds < PAIRED_MIN_ROUNDS ||
        result_is_reference(result, row))
        return;
    if (leading_versus(row) == VERSUS_BASE)
        range_add(&summary->overheads, row->overhead.value, result);
    else if (row->versus[leading_versus(row)].exists)
        range_add(&summary->speedups, row->versus[leading_versus(row)].speedup.value, result);
}

static struct quantity format_overhead(double fraction)
{
    return quantity_format("%.*f%%", percent_decimals(fraction, 1), 100 * fraction);
}

static struct quantity format_speedup(double ratio)
{
    return quantity_format("%sx", units_ratio(ratio).text);
}

static void say_range(struct remark *text, const struct figure_range *range, const char *subject,
                      struct quantity (*format)(double value))
{
    if (range->count < 2)
        return;
    SAY(text, "Over %zu cases, %s from %s to %s. The least is at %s; the most is at %s. ",
        range->count, subject, format(range->least.value).text, format(range->most.value).text,
        range->least.title.text, range->most.title.text);
}

void run_summary_print(struct printer *printer, const struct run_summary *summary)
{
    struct remark text = {""};
    if (summary->failed > 0)
        SAY(&text, "%zu of %zu cases had an error. ", summary->failed, summary->cases);
    say_range(&text, &summary->overheads, "the adapter adds", format_overhead);
    say_range(&text, &summary->speedups, "the speedup runs", format_speedup);
    if (summary->doubtful > 0)
        SAY(&text, "%zu of %zu answers did not settle or were disturbed.", summary->doubtful,
            summary->cases);
    const bool needs_legend = printer->width < WIDE_TERMINAL && *summary->legend.text;
    if (needs_legend || summary->has_own_kernels)
        print_gap(printer);
    if (needs_legend)
        print_note(printer, summary->legend.text + 1);
    if (summary->has_own_kernels)
        print_note(printer,
                   "The loraprof rows time loraprof's own kernels, and not your runtime's.");
    if (summary->cases > 1)
        print_conclusion(printer, "%s", text_trim(text.text));
}
