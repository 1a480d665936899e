#include <string.h>

#include "base/text.h"
#include "tui/format.h"
#include "tui/views/tune/tune.h"
#include "tui/widgets/box.h"
#include "tui/widgets/interval.h"
#include "tui/widgets/paragraph.h"

enum { NUMBER, CHANGE, GAIN, INTERVAL, STATUS, OUTCOME, COLUMNS };

static const struct table_column columns[COLUMNS] = {
    [NUMBER] = {"#", 3, 4, false, NULL},
    [CHANGE] = {"change", 19, 0, true, NULL},
    [GAIN] = {"gain", 7, 0, false, format_change},
    [INTERVAL] = {"95% interval", 16, 3, false, NULL},
    [STATUS] = {"status", 11, 0, true, NULL},
    [OUTCOME] = {"why", 18, 2, true, NULL},
};

static struct table_entry status_entry(const struct tuner_step *step)
{
    static const struct table_entry entries[] = {
        [STEP_TESTING] = {0, STYLE_ACCENT, "testing"},
        [STEP_KEPT] = {0, STYLE_GOOD | STYLE_BOLD, "kept"},
        [STEP_ROLLED_BACK] = {0, STYLE_FAINT, "rolled back"},
        [STEP_FAILED] = {0, STYLE_BAD, "failed"},
    };
    return step->is_undone ? (struct table_entry){0, STYLE_WARNING, "was kept"}
                           : entries[step->status];
}

static struct table_entry entry_of(const void *context, size_t row, size_t column)
{
    const struct tuner *const tuner = context;
    const struct tuner_step *const step = &tuner->log[row];
    const struct estimate gain = step->gain;
    struct table_entry entry = {0, STYLE_FAINT, ""};
    if (column == STATUS)
        return status_entry(step);
    if (column == GAIN)
        return interval_entry(gain, tuner->rules.min_gain);
    if (column == NUMBER) {
        entry.value = (double)row;
        text_format(entry.text, sizeof entry.text, "%zu", tuner->forgotten + row + 1);
    } else if (column == CHANGE) {
        entry.style = step->status == STEP_KEPT ? STYLE_BOLD : STYLE_TEXT;
        text_copy(entry.text, sizeof entry.text, step->reason ? step->knob : "all changes");
        if (step->reason && !strchr(step->to, '='))
            text_append(entry.text, sizeof entry.text, " %s", step->to);
    } else if (column == INTERVAL) {
        entry.value = gain.low;
        if (!isnan(gain.low))
            text_format(entry.text, sizeof entry.text, "%+.1f to %+.1f", 100 * gain.low,
                        100 * gain.high);
    } else {
        if (!isnan(step->stability))
            text_format(entry.text, sizeof entry.text, "stability %.2f; ", step->stability);
        text_append(entry.text, sizeof entry.text, "%s", step->outcome);
    }
    return entry;
}

struct table_source tune_log_source(const struct pane *pane)
{
    const struct tuner *const tuner = &tune_of(pane)->tuner;
    return (struct table_source){columns, COLUMNS, tuner->log_count, entry_of, tuner};
}

void tune_follow_log(struct pane *pane)
{
    struct tune_state *const tune = tune_of(pane);
    const struct table_source source = tune_log_source(pane);
    struct error error;
    if (!tune->is_steered && source.row_count > 0)
        tune->table.selected = source.row_count - 1;
    if (!table_arrange(&tune->table, &source, &error))
        ui_warn(pane->ui, "%s", error.message);
}

/* The edges tell of the selected step what the columns have no room for. */
void tune_draw_log(const struct canvas *canvas, const struct pane *pane)
{
    const struct tune_state *const tune = tune_of(pane);
    if (tune->table.count == 0) {
        const struct canvas inside = box_draw(canvas, "Log", "");
        paragraph_placeholder(&inside, "no change has been tried yet");
        return;
    }
    const struct tuner_step *const step = &tune->tuner.log[tune->table.selected];
    const struct table_source source = tune_log_source(pane);
    box_draw(canvas, "Log", case_title(step->workload, &step->problem).text);
    table_draw_in_box(canvas, &tune->table, &source);
    char text[sizeof *step];
    text_copy(text, sizeof text, entry_of(&tune->tuner, tune->table.selected, OUTCOME).text);
    if (*step->to)
        text_append(text, sizeof text, " · from %s to %s", step->from, step->to);
    box_footnote(canvas, STYLE_TEXT, text);
}
