/* The selected decision in words, and what speaks for or against a merge. */
#include <string.h>

#include "base/text.h"
#include "report/wording.h"
#include "tui/format.h"
#include "tui/views/fusion/fusion.h"
#include "tui/widgets/box.h"
#include "tui/widgets/interval.h"
#include "tui/widgets/paragraph.h"

enum { NAME_WIDTH = 12, SHORT_HEIGHT = 8 };

static int draw_fact(const struct canvas *inside, int y, const char *name, unsigned style,
                     const char *text)
{
    return paragraph_labelled(inside, y, NAME_WIDTH, (struct styled){STYLE_FAINT, name},
                              (struct styled){style, text});
}

static int draw_merging(const struct canvas *inside, int y, const struct fusion *fusion)
{
    const struct estimate calls = fusion->decision.break_even;
    const struct merge_loss *const loss = &fusion->decision.loss;
    const enum dtype dtype = fusion->problem.dtype;
    char text[128] = "never: a merge saves no time";
    if (isnan(calls.low))
        return y;
    if (isfinite(calls.high))
        text_format(text, sizeof text, "%s calls (%s to %s)%s", units_count(ceil(calls.value)).text,
                    units_count(floor(calls.low)).text, units_count(ceil(calls.high)).text,
                    fusion->decision.saving_is_estimate ? ", estimated" : "");
    else if (isfinite(calls.low))
        text_format(text, sizeof text, "%s calls, or never", units_count(floor(calls.low)).text);
    y = draw_fact(inside, y, "break-even", STYLE_TEXT, text);
    if (isnan(loss->worst.survival))
        return y;
    const struct remark advice = loss_say(loss, dtype, LOSS_ADVICE);
    if (dtype_is_quantised(dtype) && !strstr(fusion->reason, advice.text))
        y = draw_fact(inside, y, "merge first",
                      fusion->decision.costs.way == WAY_16_FIRST ? STYLE_GOOD : STYLE_BAD,
                      advice.text);
    char name[NAME_WIDTH];
    text_format(name, sizeof name, "into %s", dtype_name(dtype));
    text_format(text, sizeof text, "keeps %s, KL %.2g (limit %g)",
                loss_share_text(loss->worst.survival).text, loss->worst.kl,
                dtype_traits[dtype].merge_kl_limit);
    return draw_fact(inside, y, name, loss_allows_in_place(loss, dtype) ? STYLE_GOOD : STYLE_BAD,
                     text);
}

static int draw_figures(const struct canvas *inside, int y, const struct fusion *fusion)
{
    const struct estimate benefit = fusion->benefit;
    const size_t records = fusion->prediction.records;
    char text[128];
    /* Without a merge to weigh, the reason itself gives the benefit. */
    if (!isnan(benefit.low) && fusion->weighs_merging)
        y = draw_fact(inside, y, "benefit", interval_style(benefit, fusion->threshold),
                      change_with_interval(benefit).text);
    text_copy(text, sizeof text, format_change(fusion->prediction.benefit).text);
    if (records == 0)
        text_append(text, sizeof text, ", a guess");
    else
        text_append(text, sizeof text, ", from %zu record%s", records, plural(records));
    y = draw_fact(inside, y, "predicted", STYLE_TEXT, text);
    text_format(text, sizeof text, "%s; fusing saves %u passes",
                units_percent(fusion->threshold).text, fusion->passes_saved);
    return draw_fact(inside, y, "threshold", STYLE_TEXT, text);
}

/* Draws the reasons that fit whole. */
static void draw_evidence(const struct canvas *inside, int y, const struct fusion *fusion)
{
    for (size_t i = 0; i < fusion->decision.reason_count; i++) {
        const char *const reason = fusion->decision.reasons[i];
        if (!strstr(fusion->reason, reason) &&
            y + paragraph_height(reason, inside->width) <= inside->height)
            y = paragraph_draw(inside, y, STYLE_FAINT, reason);
    }
}

static struct case_title title_of(const struct fusion_row *row)
{
    static const char *const words[] = {"Fuse", "Keep separate", "Merge", "Undecided"};
    const struct fusion *const fusion = &row->fusion;
    struct case_title title = {"Not measured"};
    if (fusion->weighs_merging)
        text_copy(title.text, sizeof title.text, fusion->decision.headline);
    else if (!isnan(fusion->benefit.low))
        text_copy(title.text, sizeof title.text, words[fusion->choice]);
    return title;
}

void fusion_draw_reason(const struct canvas *canvas, const struct pane *pane)
{
    const struct fusion_row row = fusion_row_at(pane, fusion_of(pane)->table.selected);
    const struct fusion *const fusion = &row.fusion;
    const struct case_title subject = case_title(fusion->workload, &fusion->problem);
    const struct canvas inside = box_draw(canvas, title_of(&row).text, "");
    const int gap = inside.height >= SHORT_HEIGHT;
    box_footnote(canvas, STYLE_FAINT, subject.text);
    int y = paragraph_draw(&inside, 0, row.has_failed ? STYLE_BAD : STYLE_BOLD, fusion->reason);
    y += gap;
    if (fusion->weighs_merging)
        y = draw_merging(&inside, y, fusion);
    if (row.disturbances)
        y = draw_fact(&inside, y, "! disturbed", STYLE_WARNING,
                      remark_on_causes(row.disturbances).text);
    y = draw_figures(&inside, y, fusion) + gap;
    if (fusion->weighs_merging)
        draw_evidence(&inside, y, fusion);
    else if (y < inside.height)
        draw_fact(&inside, y, "computes", STYLE_FAINT, fusion->workload->summary);
}
