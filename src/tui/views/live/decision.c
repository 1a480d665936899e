#include "tui/views/live/live.h"

#include <string.h>

#include "base/sizes.h"
#include "features/fusion/fusion.h"
#include "features/fusion/winner.h"
#include "report/remarks.h"
#include "tui/widgets/bars.h"
#include "tui/widgets/box.h"

enum { TIME_WIDTH = 9, BARS_HEIGHT = 7, AIRY_HEIGHT = 9 };

/* A time, of which the first `setup_ns` are paid once. */
struct bar {
    const char *name;
    unsigned style;
    double ns, setup_ns;
};

static int bar_room(struct canvas canvas, const struct pane *pane)
{
    return canvas.width - live_name_width(pane) - 1 - TIME_WIDTH;
}

static void draw_bars(struct canvas canvas, int y, const struct pane *pane, const struct bar *bars,
                      int count)
{
    const int left = live_name_width(pane) + 1, room = bar_room(canvas, pane);
    double longest = NAN;
    for (int i = 0; i < count; i++)
        longest = fmax(longest, bars[i].ns);
    for (const struct bar *bar = bars; bar < bars + count; bar++, y++) {
        canvas_text(canvas, 0, y, bar->style, bar->name);
        bars_meter(canvas, (struct rect){left, y, room, 1}, bar->ns / longest, bar->style);
        if (bar->ns > 0)
            canvas_repeat(canvas, left, y, (int)lround(room * fmax(bar->setup_ns, 0) / longest),
                          bar->style, U'□');
        canvas_text_right(canvas, canvas.width, y, STYLE_TEXT,
                          isnan(bar->ns) ? "-" : units_duration(bar->ns).text);
    }
}

static struct bar bar_of(const struct case_result *result, const char *implementation, double ns,
                         double setup_ns)
{
    const struct variant_result *const variant = result_timed(result, implementation);
    const size_t row = variant ? (size_t)(variant - result->variants) : SIZE_MAX;
    return (struct bar){implementation,
                        row < result->row_count ? style_of_variant(row) : STYLE_TEXT, ns, setup_ns};
}

/* The first sentence always shows, and the others where they fit whole. */
static int draw_sentence(struct canvas canvas, int y, unsigned style, const char *text,
                         bool is_first)
{
    const bool fits = y + paragraph_height(text, canvas.width) <= canvas.height;
    return is_first || fits ? paragraph_draw(canvas, y, style, text) : y;
}

/* `advice` says how to merge, or is empty. It comes first, since the rest may not fit. */
static void draw_reasons(struct canvas inside, int y, const struct decision *decision,
                         const char *advice)
{
    if (*advice)
        y = paragraph_draw(inside, y, decision->costs.way >= WAY_LOSSY ? STYLE_WARNING : STYLE_TEXT,
                           advice);
    for (size_t i = 0; i < decision->reason_count; i++) {
        if (strcmp(decision->reasons[i], advice) == 0)
            continue;
        const int next =
            draw_sentence(inside, y, STYLE_TEXT, decision->reasons[i], i == 0 && !*advice);
        if (next == y && *advice)
            return; /* the next one may refer to it */
        y = next;
    }
}

static void draw_decision(struct canvas canvas, struct canvas inside, const struct pane *pane)
{
    const struct case_result *const result = &pane->snapshot.result;
    struct decision decision;
    decision_make(result, pane->form.options.calls, &decision);
    const unsigned style = decision.choice == CHOICE_UNDECIDED ? STYLE_WARNING : STYLE_GOOD;
    const bool is_tie = decision.merging == MERGING_TIES && decision.choice != CHOICE_FUSE;
    canvas_text(inside, 0, 0, STYLE_BOLD | (is_tie ? STYLE_TEXT : style), decision.headline);
    const bool is_advised = decision.costs.way == WAY_IMPOSSIBLE || decision.merging > MERGING_TIES;
    const struct remark advice = is_advised
                                     ? loss_say(&decision.loss, result->problem.dtype, LOSS_ADVICE)
                                     : (struct remark){""};
    int y = 1;
    if (inside.height >= BARS_HEIGHT + paragraph_height(advice.text, inside.width)) {
        const double *const total = decision.total_ns;
        const struct bar bars[] = {
            bar_of(result, "fused", total[CHOICE_FUSE], 0),
            bar_of(result, "separate", total[CHOICE_SEPARATE], 0),
            bar_of(result, "merged", total[CHOICE_MERGE], decision.costs.merge_ns.value),
        };
        const bool shows_merge =
            bars[CHOICE_MERGE].setup_ns * bar_room(inside, pane) >=
            0.5 * fmax(bars[CHOICE_MERGE].ns, fmax(total[CHOICE_FUSE], total[CHOICE_SEPARATE]));
        const char *const caption =
            shows_merge ? "estimated total time, □ the merge" : "estimated total time";
        if (canvas_text_width(decision.headline) + canvas_text_width(caption) < inside.width)
            canvas_text_right(inside, inside.width, 0, STYLE_FAINT, caption);
        else
            canvas_text_right(inside, inside.width, y++, STYLE_FAINT, caption);
        draw_bars(inside, y, pane, bars, CHOICE_UNDECIDED);
        y += CHOICE_UNDECIDED + (inside.height >= AIRY_HEIGHT);
    }
    draw_reasons(inside, y, &decision, advice.text);
    box_footnote(canvas, STYLE_WARNING, decision.caveat);
}

static void draw_medians(struct canvas inside, int y, const struct pane *pane)
{
    const struct case_result *const result = &pane->snapshot.result;
    struct bar bars[MAX_VARIANTS];
    int count = 0;
    for (size_t row = 0; row < result->row_count; row++)
        if (winner_is_candidate(result, row))
            bars[count++] = (struct bar){result->variants[row].variant.name, style_of_variant(row),
                                         result->variants[row].ns.median, 0};
    if (count > 1 && y + 1 + count <= inside.height) {
        canvas_text_right(inside, inside.width, y, STYLE_FAINT, "median time per call");
        draw_bars(inside, y + 1, pane, bars, count);
    }
}

static void draw_winner(struct canvas canvas, struct canvas inside, const struct pane *pane)
{
    const struct case_result *const result = &pane->snapshot.result;
    const struct winner winner = winner_find(result);
    struct remark remarks[] = {remark_on_fusing(result), remark_on_rounding(result),
                               remark_on_sizes(result)};
    char *const sizes = remarks[COUNT_OF(remarks) - 1].text;
    if (canvas_text_width(sizes) + 2 <= inside.width) {
        box_footnote(canvas, STYLE_TEXT, sizes);
        *sizes = '\0';
    }
    int remark_rows = 0;
    for (size_t i = 0; i < COUNT_OF(remarks); i++)
        remark_rows += paragraph_height(remarks[i].text, inside.width);

    canvas_text(inside, 0, 0, STYLE_BOLD | (winner.is_clear ? STYLE_GOOD : STYLE_WARNING),
                winner.headline);
    int y = draw_sentence(inside, 1, STYLE_TEXT, winner.reasons[0], true);
    const struct canvas above_remarks = canvas_rows(inside, 0, inside.height - remark_rows);
    y = draw_sentence(above_remarks, y, STYLE_TEXT, winner.reasons[1], false);
    for (size_t i = 0; i < COUNT_OF(remarks); i++)
        y = draw_sentence(inside, y, STYLE_TEXT, remarks[i].text, false);
    draw_medians(inside, y, pane);
}

void live_decision(struct canvas canvas, const struct pane *pane)
{
    const struct case_result *const result = &pane->snapshot.result;
    const bool is_provisional = result->phase != PHASE_DONE && result->rounds > 0;
    const struct canvas inside = box_draw(canvas, "Decision", is_provisional ? "so far" : "");
    if (result->rounds == 0)
        live_no_samples(inside, pane);
    else if (decision_applies(result))
        draw_decision(canvas, inside, pane);
    else
        draw_winner(canvas, inside, pane);
}
