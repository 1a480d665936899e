#include <string.h>

#include "base/text.h"
#include "tui/views/fusion/fusion.h"
#include "tui/widgets/box.h"
#include "tui/widgets/interval.h"

#define LEAST_SHOWN (-0.4) /* a benefit has no lower bound */
#define SCALE_STEP 0.2

enum { FIGURES_WIDTH = 140, LEAST_GAUGE_WIDTH = 16 }; /* any further width goes to the gauge */

enum {
    OPERATION,
    SHAPE,
    BATCH,
    DECISION,
    MERGING,
    BREAK_EVEN,
    FUSING,
    THRESHOLD,
    PREDICTED,
    SIZE,
    PASSES,
    GAUGE,
    COLUMNS
};

static const struct table_column columns[COLUMNS] = {
    [OPERATION] = {"operation", 11, 0, .is_text = true},
    [SHAPE] = {"shape", 1, 0, .is_text = true},
    [BATCH] = {"batch", 1, 0, .format = format_whole},
    [DECISION] = {"decision", 11, 0, .is_text = true},
    [MERGING] = {"merge saves", 8, 0, .format = format_change},
    [BREAK_EVEN] = {"break-even", 11, .drop_order = 1},
    [FUSING] = {"fuse saves", 8, 0, .format = format_change},
    [THRESHOLD] = {"must save", 5, 2, .format = units_percent},
    [PREDICTED] = {"predicted", 9, 4, .format = format_change},
    [SIZE] = {"size", 5, 5, .format = units_count},
    [PASSES] = {"passes", 1, 6, .format = units_count},
    [GAUGE] = {"", 1, 3, .is_text = true},
};

static struct table_cell decision_cell(const struct pane *pane, const struct fusion_row *row,
                                       size_t index)
{
    static const unsigned styles[] = {[CHOICE_FUSE] = STYLE_GOOD,
                                      [CHOICE_SEPARATE] = STYLE_TEXT,
                                      [CHOICE_MERGE] = STYLE_ACCENT,
                                      [CHOICE_UNDECIDED] = STYLE_WARNING};
    const enum choice choice = row->fusion.choice;
    if (case_queue_is_running(&pane->queue, index))
        return (struct table_cell){NAN, STYLE_ACCENT, "measuring"};
    if (row->has_failed)
        return (struct table_cell){NAN, STYLE_BAD, "failed"};
    if (!row->is_measured && choice == CHOICE_UNDECIDED)
        return cell_number(NAN);
    struct table_cell cell = cell_format("%s%s%s", choice_name(choice), row->is_measured ? "" : "?",
                                         row->disturbances ? " !" : "");
    cell.value = choice;
    return cell_styled(cell, row->is_measured ? styles[choice] | STYLE_BOLD : STYLE_FAINT);
}

static struct table_cell shape_cell(const struct fusion *fusion)
{
    const struct problem *const problem = &fusion->problem;
    return fusion->workload->is_pointwise
               ? cell_format("%zu", problem->out)
               : cell_format("%zux%zu r%zu", problem->in, problem->out, problem->rank);
}

static struct table_cell merging_cell(const struct fusion *fusion, uint64_t calls)
{
    static const unsigned styles[] = {[MERGING_LOSES] = STYLE_TEXT,
                                      [MERGING_TIES] = STYLE_TEXT,
                                      [MERGING_MAY_PAY] = STYLE_WARNING,
                                      [MERGING_PAYS] = STYLE_GOOD,
                                      [MERGING_HARMS] = STYLE_BAD};
    const struct decision *const decision = &fusion->decision;
    if (!fusion->weighs_merging)
        return fusion_weighs_merging(fusion->workload) ? cell_number(NAN) : BLANK_CELL;
    if (decision->costs.way == WAY_IMPOSSIBLE)
        return (struct table_cell){NAN, STYLE_BAD, "cannot"};
    if (decision->merging == MERGING_HARMS)
        return (struct table_cell){NAN, STYLE_BAD, "lossy"};
    return cell_styled(interval_cell(decision_merge_gain(&decision->costs, calls), 0),
                       styles[decision->merging]);
}

static struct table_cell break_even_cell(const struct fusion *fusion)
{
    const struct estimate calls = fusion->decision.break_even;
    if (!fusion_weighs_merging(fusion->workload))
        return BLANK_CELL;
    if (!fusion->weighs_merging || isnan(calls.low))
        return cell_number(NAN);
    if (isinf(calls.high))
        return isinf(calls.low) ? (struct table_cell){HUGE_VAL, STYLE_FAINT, "never"}
                                : (struct table_cell){HUGE_VAL, STYLE_FAINT, "unclear"};
    struct table_cell cell = cell_format("%s calls", units_count(ceil(calls.value)).text);
    cell.value = calls.value;
    return cell;
}

static struct table_cell operation_cell(const struct fusion *fusion)
{
    const char *const name = fusion->workload->name;
    const enum dtype dtype = fusion->problem.dtype;
    return cell_styled(dtype == DTYPE_F32 ? cell_text(name)
                                          : cell_format("%s %s", name, dtype_name(dtype)),
                       STYLE_BOLD);
}

static struct table_cell cell_of(const void *context, size_t index, size_t column)
{
    const struct fusion_row row = fusion_row_at(context, index);
    const struct fusion *const fusion = &row.fusion;
    switch (column) {
    case OPERATION:
        return operation_cell(fusion);
    case SHAPE:
        return shape_cell(fusion);
    case BATCH:
        return cell_number((double)fusion->problem.batch);
    case MERGING:
        return merging_cell(fusion, fusion_of(context)->run.rules.calls);
    case BREAK_EVEN:
        return break_even_cell(fusion);
    case SIZE:
        return cell_number(fusion->size);
    case DECISION:
        return decision_cell(context, &row, index);
    case PREDICTED:
        return fusion->prediction.records == 0 ? (struct table_cell){NAN, STYLE_FAINT, "a guess"}
                                               : cell_number(fusion->prediction.benefit);
    case FUSING:
        return interval_cell(fusion->benefit, fusion->threshold);
    case THRESHOLD:
        return cell_styled(cell_number(fusion->threshold), STYLE_FAINT);
    case PASSES:
        return cell_styled(cell_number(fusion->passes_saved), STYLE_FAINT);
    default:
        return (struct table_cell){fusion->benefit.low - fusion->threshold, STYLE_TEXT, " "};
    }
}

struct table fusion_table_source(const struct pane *pane)
{
    struct fusion_state *const state = fusion_of(pane);
    struct table_column *const fitted = state->columns;
    const struct table table = {fitted, COLUMNS, state->count, cell_of, .context = pane};
    const bool predicts = pane->form.options.predict;
    memcpy(fitted, columns, sizeof columns);
    fitted[OPERATION].width = table_widest(&table, OPERATION);
    fitted[SHAPE].width = table_widest(&table, SHAPE);
    fitted[MERGING].is_hidden = fitted[BREAK_EVEN].is_hidden =
        predicts || table_widest(&table, MERGING) == 0;
    fitted[FUSING].is_hidden = predicts;
    if (predicts)
        fitted[PREDICTED].drop_order = 0;
    return table;
}

struct estimate fusion_estimate(const struct fusion *fusion)
{
    return isnan(fusion->benefit.value) && fusion->prediction.records > 0
               ? (struct estimate){fusion->prediction.benefit, NAN, NAN}
               : fusion->benefit;
}

static struct scale find_scale(const struct fusion_state *state)
{
    double least = 0, most = 0;
    for (const struct fusion_row *row = state->rows; row < state->rows + state->count; row++) {
        const struct estimate estimate = fusion_estimate(&row->fusion);
        least = fmin(least, estimate.value);
        most = fmax(most, fmax(fmax(estimate.value, estimate.high), row->fusion.threshold));
    }
    return interval_scale(fmax(least, LEAST_SHOWN), most, SCALE_STEP);
}

static void draw_gauges(struct canvas column, const struct pane *pane)
{
    const struct scale scale = find_scale(fusion_of(pane));
    for (int y = 0; y < column.height; y++) {
        const struct canvas line = canvas_rows(column, y, 1);
        const struct hit hit = canvas_hit(line, 0, 0);
        if (hit.kind == HIT_HEADING)
            scale_draw(line, &scale);
        if (hit.kind != HIT_ROW)
            continue;
        const struct fusion fusion = fusion_row_at(pane, hit.index).fusion;
        interval_draw(line, &scale, fusion_estimate(&fusion), fusion.threshold,
                      isnan(fusion.benefit.value)
                          ? STYLE_FAINT
                          : interval_style(fusion.benefit, fusion.threshold));
    }
}

/* Explains only the marks that appear in the table. */
static void explain_marks(struct canvas canvas, const struct fusion_state *state)
{
    bool has_prediction = false, has_noise = false, has_disturbance = false;
    for (const struct fusion_row *row = state->rows; row < state->rows + state->count; row++) {
        has_prediction |= !row->is_measured && row->fusion.choice != CHOICE_UNDECIDED;
        has_noise |= !isnan(row->fusion.benefit.value) && estimate_may_be(row->fusion.benefit, 0);
        has_disturbance |= row->disturbances != 0;
    }
    struct formatted marks =
        formatted("%s%s%s", has_prediction ? "? after a decision: only predicted  " : "",
                  has_noise ? "%? may be noise  " : "", has_disturbance ? "! disturbed" : "");
    box_footnote(canvas, STYLE_FAINT, text_trim(marks.text));
}

void fusion_draw_table(struct canvas canvas, const struct pane *pane)
{
    struct table_column fitted[COLUMNS];
    struct table_view view = fusion_of(pane)->table;
    memcpy(fitted, view.source.columns, sizeof fitted);
    fitted[GAUGE].width = int_max(LEAST_GAUGE_WIDTH, canvas.width - FIGURES_WIDTH);
    view.source.columns = fitted;
    box_draw(canvas, "Decisions", "");
    const struct canvas gauges = table_draw_in_box(canvas, 1, &view).columns[GAUGE];
    if (gauges.width > 0) {
        box_draw(canvas_rows(canvas, 0, 1), "Decisions",
                 "● fuse saves, with its 95% interval  ◇ predicted  │ must save");
        draw_gauges(gauges, pane);
    }
    explain_marks(canvas, fusion_of(pane));
}
