/* The selected decision in words, and what speaks for or against a merge. */
#include <string.h>

#include "report/wording.h"
#include "tui/views/fusion/fusion.h"
#include "tui/widgets/box.h"
#include "tui/widgets/interval.h"
#include "tui/widgets/notes.h"

enum { NAME_WIDTH = 12 };

static struct formatted break_even_of(const struct decision *decision)
{
    const struct estimate calls = decision->break_even;
    if (isfinite(calls.high))
        return formatted("%s%s", decision_break_even_text(calls).text,
                         decision->saving_is_estimate ? ", estimated" : "");
    return isfinite(calls.low)
               ? formatted("unclear: from %s calls to never", units_count(floor(calls.low)).text)
               : formatted("never: a merge saves no time");
}

/* `into` labels what a merge in place keeps. */
static void add_merging(struct notes *notes, const struct fusion *fusion, const char *into)
{
    const struct merge_loss *const loss = &fusion->decision.loss;
    const enum dtype dtype = fusion->problem.dtype;
    notes_add(notes, "break-even", STYLE_TEXT, break_even_of(&fusion->decision).text);
    if (isnan(loss->worst.survival))
        return;
    const struct remark advice = loss_say(loss, dtype, LOSS_ADVICE);
    if (dtype_is_quantised(dtype) && !strstr(fusion->reason, advice.text))
        notes_add(notes, "merge first",
                  fusion->decision.costs.way == WAY_16_FIRST ? STYLE_GOOD : STYLE_BAD, advice.text);
    notes_add(
        notes, into, loss_allows_in_place(loss, dtype) ? STYLE_GOOD : STYLE_BAD,
        formatted("A direct merge keeps %s of the adapter. Output error (KL): %.2g, limit %g.",
                  loss_share_text(loss->worst.survival).text, loss->worst.kl,
                  dtype_traits[dtype].merge_kl_limit)
            .text);
}

static void add_figures(struct notes *notes, const struct fusion *fusion)
{
    const struct estimate benefit = fusion->benefit;
    const size_t records = fusion->prediction.records;
    /* Without a merge to weigh, the reason itself gives the benefit. */
    if (!isnan(benefit.low) && fusion->weighs_merging)
        notes_add(notes, "fuse saves", interval_style(benefit, fusion->threshold),
                  change_with_interval(benefit).text);
    const struct quantity basis =
        records == 0 ? quantity_format("a guess")
                     : quantity_format("from %zu record%s", records, plural(records));
    notes_add(notes, "predicted", STYLE_TEXT,
              formatted("%s, %s", format_change(fusion->prediction.benefit).text, basis.text).text);
    notes_add(notes, "must save", STYLE_TEXT,
              formatted("%s to be worth fusing, which avoids %u passes over memory",
                        units_percent(fusion->threshold).text, fusion->passes_saved)
                  .text);
}

static const char *title_of(const struct fusion *fusion)
{
    static const char *const words[] = {"Fuse", "Keep separate", "Merge", "Undecided"};
    if (fusion->weighs_merging)
        return fusion->decision.headline;
    return isnan(fusion->benefit.low) ? "Not measured" : words[fusion->choice];
}

void fusion_draw_reason(struct canvas canvas, const struct pane *pane)
{
    const struct fusion_row row = fusion_row_at(pane, fusion_of(pane)->table.selected);
    const struct fusion *const fusion = &row.fusion;
    const struct quantity into = quantity_format("into %s", dtype_name(fusion->problem.dtype));
    struct notes notes = {.indent = NAME_WIDTH};
    notes_add(&notes, "", row.has_failed ? STYLE_BAD : STYLE_BOLD, fusion->reason);
    if (fusion->weighs_merging && !isnan(fusion->decision.break_even.low))
        add_merging(&notes, fusion, into.text);
    if (row.disturbances)
        notes_add(&notes, "! disturbed", STYLE_WARNING, remark_on_causes(row.disturbances).text);
    add_figures(&notes, fusion);
    for (size_t i = 0; fusion->weighs_merging && i < fusion->decision.reason_count; i++)
        if (!strstr(fusion->reason, fusion->decision.reasons[i]))
            notes_add(&notes, "", STYLE_FAINT, fusion->decision.reasons[i]);
    if (!fusion->weighs_merging)
        notes_add(&notes, "computes", STYLE_FAINT, fusion->workload->summary);
    notes_write(box_draw(canvas, title_of(fusion), ""), &notes, 0);
    box_footnote(canvas, STYLE_FAINT, case_title(fusion->workload, &fusion->problem).text);
}
