#include "features/fusion/report.h"

#include "base/sizes.h"
#include "report/wording.h"

enum { PREDICTED, MEASURED, INTERVAL, THRESHOLD, PASSES, COLUMN_COUNT };

static const struct table_column columns[COLUMN_COUNT] = {
    [PREDICTED] = {"fusing saves, predicted", .is_text = true},
    [MEASURED] = {"measured", .width = 9},
    [INTERVAL] = {"95% interval", .width = 15},
    [THRESHOLD] = {"threshold", .width = 10},
    [PASSES] = {"passes saved", 13, .drop_order = 1},
};

static void fill_benefit(const void *source, size_t index, struct table_cell *row)
{
    (void)index;
    const struct fusion *const fusion = source;
    const size_t records = fusion->prediction.records;
    const struct quantity basis = records == 0
                                      ? quantity_format("a guess")
                                      : quantity_format("%zu record%s", records, plural(records));
    row[PREDICTED] = cell_format("%+.1f%% (%s)", 100 * fusion->prediction.benefit, basis.text);
    if (!isnan(fusion->benefit.low)) {
        row[MEASURED] = cell_format("%+.1f%%", 100 * fusion->benefit.value);
        row[INTERVAL] = cell_interval(fusion->benefit);
    }
    row[THRESHOLD] = cell_format("%.3g%%", round(1000 * fusion->threshold) / 10);
    row[PASSES] = cell_format("%u", fusion->passes_saved);
}

void fusion_print(struct printer *printer, const struct fusion *fusion,
                  struct decision_counts *counts)
{
    counts->cases[fusion->choice]++;
    print_title(printer, "%s: %s", case_title(fusion->workload, &fusion->problem).text,
                choice_name(fusion->choice));
    print_answer(printer, fusion->weighs_merging ? fusion->decision.headline : fusion->reason);
    print_table(printer, &(struct table){columns, COLUMN_COUNT, 1, .fill_row = fill_benefit,
                                         .context = fusion});
    for (size_t i = 0; fusion->weighs_merging && i < fusion->decision.reason_count; i++)
        print_sentences(printer, fusion->decision.reasons[i]);
    print_sentences(printer, remark_on_provenance(fusion->provenance).text);
}

static void print_tally(struct printer *printer, const struct decision_counts *counts)
{
    static const char *const advice[COUNT_OF(counts->cases)] = {
        [CHOICE_FUSE] = "to fuse",
        [CHOICE_SEPARATE] = "to keep separate",
        [CHOICE_MERGE] = "to merge",
        [CHOICE_UNDECIDED] = "undecided",
    };
    struct remark tally = {""};
    size_t total = 0;
    for (size_t i = 0; i < COUNT_OF(advice); i++) {
        if (counts->cases[i] > 0)
            SAY(&tally, "%s%zu %s", total > 0 ? ", " : "", counts->cases[i], advice[i]);
        total += counts->cases[i];
    }
    if (total > 1)
        print_conclusion(printer, "Of %zu cases: %s.", total, tally.text);
}

void fusion_print_summary(struct printer *printer, const struct decision_counts *counts,
                          const struct fusion_history *history)
{
    const struct prediction_accuracy accuracy = fusion_history_accuracy(history);
    struct remark note = {""};
    SAY(&note, "The history holds %zu measurement%s.", history->count, plural(history->count));
    if (accuracy.predictions > 0)
        SAY(&note, " The median error of the last %zu prediction%s is %.1f percentage points.",
            accuracy.predictions, plural(accuracy.predictions), 100 * accuracy.median_error);
    print_gap(printer);
    print_note(printer, note.text);
    print_tally(printer, counts);
}

static void fill_fusion(const void *source, size_t row, struct record *record)
{
    (void)row;
    const struct fusion_rows *const rows = source;
    const struct fusion *const fusion = rows->fusion;
    const struct estimate calls =
        fusion->weighs_merging ? fusion->decision.break_even : UNKNOWN_ESTIMATE;
    const struct merge_outcome loss =
        fusion->weighs_merging ? fusion->decision.loss.worst : UNKNOWN_MERGE_OUTCOME;
    columns_add_shape(record, fusion->workload, &fusion->problem);
    record_text(record, "dtype", dtype_name(fusion->problem.dtype));
    record_text(record, "decision", choice_name(fusion->choice));
    record_real(record, "predicted_benefit", fusion->prediction.benefit);
    record_real(record, "benefit", fusion->benefit.value);
    record_real(record, "benefit_low", fusion->benefit.low);
    record_real(record, "benefit_high", fusion->benefit.high);
    record_real(record, "threshold", fusion->threshold);
    record_real(record, "break_even_calls", calls.value);
    record_text(record, "reason", fusion->reason);
    record_count(record, "prediction_records", true, fusion->prediction.records);
    record_count(record, "passes_saved", true, fusion->passes_saved);
    record_real(record, "break_even_low", calls.low);
    record_real(record, "break_even_high", calls.high);
    record_real(record, "survival", loss.survival);
    record_real(record, "requantising_noise", loss.noise);
    record_real(record, "kl_nats", loss.kl);
    record_real(record, "adapter_size", loss.size);
    columns_add_flags(record, "", fusion->provenance);
    columns_add_setting(record, &fusion->problem, rows->facts);
    record_real(record, "survival_merge_first", loss.survival_merge_first);
    columns_add_adapter_dtype(record, fusion->workload, &fusion->problem);
}

struct records fusion_columns_of(const struct fusion_rows *rows)
{
    return (struct records){1, fill_fusion, rows};
}
