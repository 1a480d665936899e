/* The whole search of one case: each knob, what it is for, and the gain of each of its values. */
#include "tui/views/tune/tune.h"
#include "tui/widgets/box.h"
#include "tui/widgets/interval.h"

#define LEAST_SHOWN (-0.4)

/* The columns at which a value's name starts, its gain ends, and its status and gauge start. */
enum { VALUE_X = 2, GAIN_END = 18, STATUS_X = 20, GAUGE_X = 46, MOST_GAP = 2 };

struct value_row {
    struct quantity name;
    struct estimate gain;
    const char *status;
    unsigned style;
};

struct knob_rows {
    size_t count;
    struct value_row values[MAX_KNOB_VALUES];
};

/* From the store, since undoing after the search leaves the tuner's own copy as it was. */
static const struct tunables *settings_in_use(const struct tuner *tuner)
{
    const struct tuning *const kept = tuner_kept(tuner, tuner->case_index);
    return kept ? &kept->settings : &tuner->origin;
}

/* False for a value that has not been tried, and cannot change the speed. */
static bool describe_value(const struct pane *pane, const struct knob *knob, size_t value,
                           struct value_row *row)
{
    const struct tuner *const tuner = &tune_of(pane)->tuner;
    const struct tunables *const now = settings_in_use(tuner);
    const struct tuner_step *const step = tuner_last_step(tuner, knob, value);
    *row = (struct value_row){knob_format(knob, value), UNKNOWN_ESTIMATE, "not tried", STYLE_FAINT};
    for (size_t i = 0; i < tuner->trial_count && tune_of(pane)->is_on; i++) {
        if (tuner->trials[i].knob == knob->name &&
            knob_get(knob, &tuner->trials[i].after) == value) {
            *row = (struct value_row){row->name, tune_running_gain(pane, 1 + i), "measuring",
                                      STYLE_ACCENT};
            return true;
        }
    }
    if (!step)
        return value != knob_get(knob, now) &&
               knob_is_worth_trying(knob, (struct knob_change){&tuner->spec, now, value});
    *row = (struct value_row){row->name, step->gain, step->outcome, STYLE_TEXT};
    if (step->status == STEP_KEPT && !step->is_undone && value == knob_get(knob, now))
        *row = (struct value_row){row->name, step->gain, "kept", STYLE_GOOD | STYLE_BOLD};
    else if (step->status != STEP_ROLLED_BACK)
        row->status = step->status == STEP_KEPT ? "was kept" : "failed";
    return true;
}

static struct knob_rows rows_of(const struct pane *pane, const struct knob *knob)
{
    struct knob_rows rows = {.count = 0};
    for (size_t i = 0; i < knob->value_count; i++)
        rows.count += describe_value(pane, knob, knob->values[i], &rows.values[rows.count]);
    return rows;
}

static void draw_heading(struct canvas line, const struct tuner *tuner, const struct knob *knob,
                         bool has_values)
{
    const struct quantity now = knob_format(knob, knob_get(knob, settings_in_use(tuner)));
    int x = canvas_text(line, 0, 0, has_values ? STYLE_BOLD : STYLE_FAINT, knob->name);
    x = canvas_print(line, x, 0, has_values ? STYLE_TEXT : STYLE_FAINT, ", now %s: ", now.text);
    canvas_text(line, x, 0, STYLE_FAINT,
                has_values ? knob->reason : "no other value can matter in this case");
}

static void draw_value(struct canvas line, const struct value_row *row, const struct scale *scale,
                       double mark)
{
    const unsigned style = interval_style(row->gain, mark);
    canvas_text(line, VALUE_X, 0, STYLE_TEXT, row->name.text);
    if (!isnan(row->gain.value))
        canvas_text_right(line, GAIN_END, 0, style, change_text(row->gain).text);
    canvas_text(canvas_columns(line, 0, GAUGE_X - 1), STATUS_X, 0, row->style, row->status);
    interval_draw(canvas_columns(line, GAUGE_X, line.width), scale, row->gain, mark, style);
}

void tune_draw_knobs(struct canvas canvas, const struct pane *pane)
{
    const struct tuner *const tuner = &tune_of(pane)->tuner;
    const struct knob *const knobs = tuner->rules.knobs;
    const double mark = tuner->rules.min_gain;
    struct knob_rows rows[MAX_KNOBS];
    double least = -mark, most = 2 * mark;
    int count = 0, height = 0;
    for (; knobs[count].name; count++) {
        rows[count] = rows_of(pane, &knobs[count]);
        height += 1 + (int)rows[count].count;
        for (size_t i = 0; i < rows[count].count; i++) {
            least = fmin(least, rows[count].values[i].gain.value);
            most = fmax(most, 1.2 * rows[count].values[i].gain.value);
        }
    }
    const struct scale scale = interval_scale(fmax(least, LEAST_SHOWN), most, 0.1);
    const struct canvas inside =
        box_draw(canvas, "Every knob, and the gain of each value",
                 case_title(tuner->spec.workload, &tuner->spec.problem).text);
    const int gap = int_clamp((inside.height - height) / int_max(count - 1, 1), 0, MOST_GAP);
    for (int knob = 0, y = 0; knob < count; knob++, y += gap) {
        draw_heading(canvas_rows(inside, y++, 1), tuner, &knobs[knob], rows[knob].count > 0);
        for (size_t i = 0; i < rows[knob].count; i++)
            draw_value(canvas_rows(inside, y++, 1), &rows[knob].values[i], &scale, mark);
    }
    const struct canvas axis = box_bottom_edge(canvas, GAUGE_X);
    if (axis.width > 0)
        scale_draw(axis, &scale);
    box_footnote(canvas, STYLE_FAINT,
                 height > inside.height
                     ? formatted("%d more rows: see the log", height - inside.height).text
                     : formatted("│ needs %g%%", 100 * mark).text);
}
