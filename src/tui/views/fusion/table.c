#include <string.h>

#include "base/text.h"
#include "report/axes.h"
#include "tui/views/fusion/fusion.h"
#include "tui/widgets/box.h"
#include "tui/widgets/interval.h"

#define LEAST_SHOWN (-0.4) /* a benefit has no lower bound */
#define SCALE_STEP 0.2

enum { FIGURES_WIDTH = 104 }; /* any further width goes to the gauge */

enum { OPERATION, SHAPE, SIZE, DECISION, PREDICTED, MEASURED, THRESHOLD, PASSES, GAUGE, COLUMNS };

static const struct table_column columns[COLUMNS] = {
    [OPERATION] = {"operation", 11, 0, .is_text = true},
    [SHAPE] = {"shape", 1, 3, .is_text = true},
    [SIZE] = {"size", 5, 0, .format = units_count},
    [DECISION] = {"decision", 11, 0, .is_text = true},
    [PREDICTED] = {"predicted", 9, 1, .format = format_change},
    [MEASURED] = {"benefit", 8, 0, .format = format_change},
    [THRESHOLD] = {"needs", 5, 5, .format = units_percent},
    [PASSES] = {"passes", 1, 4, .format = units_count},
    [GAUGE] = {"", 1, 2, .is_text = true},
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
    const struct quantity dim =
        axis_text(AXIS_DIM, DEVICE_CPU, plan_dim(problem->in, problem->out));
    struct table_cell cell =
        fusion->workload->is_pointwise
            ? cell_format("%zu b%zu", problem->out, problem->batch)
            : cell_format("%s r%zu b%zu", dim.text, problem->rank, problem->batch);
    cell.value = (double)problem->out;
    return cell_styled(cell, STYLE_FAINT);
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
    case SIZE:
        return cell_number(fusion->size);
    case DECISION:
        return decision_cell(context, &row, index);
    case PREDICTED:
        return fusion->prediction.records == 0 ? (struct table_cell){NAN, STYLE_FAINT, "a guess"}
                                               : cell_number(fusion->prediction.benefit);
    case MEASURED:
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
    return (struct table){columns, COLUMNS, fusion_of(pane)->count, cell_of, .context = pane};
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
        formatted("%s%s%s", has_prediction ? "? not measured  " : "",
                  has_noise ? "%? may be noise  " : "", has_disturbance ? "! disturbed" : "");
    box_footnote(canvas, STYLE_FAINT, text_trim(marks.text));
}

void fusion_draw_table(struct canvas canvas, const struct pane *pane)
{
    struct table_column fitted[COLUMNS];
    memcpy(fitted, columns, sizeof fitted);
    struct table_view view = fusion_of(pane)->table;
    fitted[OPERATION].width = table_widest(&view.source, OPERATION);
    fitted[SHAPE].width = table_widest(&view.source, SHAPE);
    fitted[GAUGE].width = int_max(canvas.width * 2 / 9, canvas.width - FIGURES_WIDTH);
    view.source.columns = fitted;
    box_draw(canvas, "Decisions", "● benefit, with its 95% interval  ◇ predicted  │ threshold");
    draw_gauges(table_draw_in_box(canvas, 1, &view).columns[GAUGE], pane);
    explain_marks(canvas, fusion_of(pane));
}
