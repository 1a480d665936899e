#include "tui/views/tune/tune.h"
#include "tui/widgets/box.h"
#include "tui/widgets/interval.h"

enum { NUMBER, CHANGE, GAIN, INTERVAL, STATUS, OUTCOME, COLUMNS };

static const struct table_column columns[COLUMNS] = {
    [NUMBER] = {"#", 3, 4, .format = format_whole},
    [CHANGE] = {"change", 19, 0, .is_text = true},
    [GAIN] = {"gain", 7, 0, .format = format_change},
    [INTERVAL] = {"95% interval", 16, 3, .is_text = false},
    [STATUS] = {"status", 8, 0, .is_text = true},
    [OUTCOME] = {"why", 18, 2, .is_text = true},
};

static struct table_cell status_cell(const struct tuner_step *step)
{
    static const struct table_cell cells[] = {
        [STEP_TESTING] = {0, STYLE_ACCENT, "testing"},
        [STEP_KEPT] = {0, STYLE_GOOD | STYLE_BOLD, "kept"},
        [STEP_ROLLED_BACK] = {0, STYLE_FAINT, "not kept"},
        [STEP_FAILED] = {0, STYLE_BAD, "failed"},
    };
    return step->is_undone ? (struct table_cell){0, STYLE_WARNING, "was kept"}
                           : cells[step->status];
}

static struct table_cell cell_of(const void *context, size_t row, size_t column)
{
    const struct tuner *const tuner = context;
    const struct tuner_step *const step = &tuner->log[row];
    const struct estimate gain = step->gain;
    const bool names_value = step->reason && !tuner_step_lists_knobs(step);
    switch (column) {
    case NUMBER:
        return cell_styled(cell_number((double)(tuner->dropped_steps + row + 1)), STYLE_FAINT);
    case CHANGE:
        return cell_styled(names_value ? cell_format("%s %s", step->knob, step->to)
                                       : cell_text(step->reason ? step->knob : "all changes"),
                           step->status == STEP_KEPT ? STYLE_BOLD : STYLE_TEXT);
    case GAIN:
        return interval_cell(gain, tuner->rules.min_gain);
    case INTERVAL:
        return isnan(gain.low) ? cell_number(NAN) : cell_styled(cell_interval(gain), STYLE_FAINT);
    case STATUS:
        return status_cell(step);
    default:
        return cell_styled(isnan(step->stability)
                               ? cell_text(step->outcome)
                               : cell_format("stability %.2f; %s", step->stability, step->outcome),
                           STYLE_FAINT);
    }
}

void tune_follow_log(struct pane *pane)
{
    struct tune_state *const tune = tune_of(pane);
    const struct table source = {columns, COLUMNS, tune->tuner.log_count, cell_of,
                                 .context = &tune->tuner};
    struct error error;
    if (!tune->table.user_has_selected && source.row_count > 0)
        tune->table.selected = source.row_count - 1;
    if (!table_open(&tune->table, source, &error))
        ui_warn(pane->ui, "%s", error.message);
}

/* The box's edges show the selected step's details that do not fit in the columns. */
void tune_draw_log(struct canvas canvas, const struct pane *pane)
{
    const struct tune_state *const tune = tune_of(pane);
    if (tune->table.count == 0) {
        box_placeholder(canvas, "Log", "no change has been tried yet");
        return;
    }
    const struct tuner_step *const step = &tune->tuner.log[tune->table.selected];
    box_draw(canvas, "Log", case_title(step->workload, &step->problem).text);
    table_draw_in_box(canvas, 1, &tune->table);
    const struct table_cell why = cell_of(&tune->tuner, tune->table.selected, OUTCOME);
    box_footnote(canvas, STYLE_TEXT,
                 *step->to ? formatted("%s · from %s to %s", why.text, step->from, step->to).text
                           : why.text);
}
