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
