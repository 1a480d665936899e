#include "features/fusion/report.h"

#include "report/print.h"
#include "report/wording.h"

void fusion_print(FILE *stream, const struct fusion *fusion)
{
    const struct prediction prediction = fusion->prediction;
    fprintf(stream, "\n%s: %s\n  predicted %+.1f%%",
            case_title(fusion->workload, &fusion->problem).text, choice_name(fusion->choice),
            100 * prediction.benefit);
    if (prediction.records == 0)
        fputs(" (a guess)", stream);
    else
        fprintf(stream, " (%zu record%s)", prediction.records, plural(prediction.records));
    if (!isnan(fusion->benefit.low))
        fprintf(stream, ", measured %s", change_text(fusion->benefit).text);
    fprintf(stream, ", threshold %.2g%%, %u passes saved\n", 100 * fusion->threshold,
            fusion->passes_saved);

    print_sentences(stream, fusion->weighs_merging ? fusion->decision.headline : fusion->reason);
    for (size_t i = 0; fusion->weighs_merging && i < fusion->decision.reason_count; i++)
        print_sentences(stream, fusion->decision.reasons[i]);
    print_sentences(stream, remark_on_provenance(fusion->provenance).text);
}

void fusion_print_history(FILE *stream, const struct fusion_history *history)
{
    const struct prediction_accuracy accuracy = fusion_history_accuracy(history);
    fprintf(stream, "\nThe history holds %zu measurement%s.\n", history->count,
            plural(history->count));
    if (accuracy.predictions > 0)
        fprintf(stream,
                "The median error of the last %zu prediction%s is %.1f percentage points.\n",
                accuracy.predictions, plural(accuracy.predictions), 100 * accuracy.median_error);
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
}

struct records fusion_columns_of(const struct fusion_rows *rows)
{
    return (struct records){1, fill_fusion, rows};
}
