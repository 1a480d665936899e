/* How the selected row's figure has narrowed, and how much its single calls vary. */
#include "tui/views/live/live.h"

#include <inttypes.h>

#include "engine/stopping.h"
#include "tui/widgets/box.h"
#include "tui/widgets/plot.h"

#define LOWEST_CV 0.001
#define HIGHEST_CV 10.0

enum { LABEL_WIDTH = 7, WORDY_WIDTH = 38, TWO_PLOTS_HEIGHT = 7 };

static struct plot begin(struct canvas part, const struct pane *pane, struct scale value)
{
    return plot_begin(canvas_rows(part, 1, part.height), LABEL_WIDTH,
                      plot_seconds((double)pane->snapshot.result.sampled_ns / 1e9), value);
}

/* A name and a figure, with the state at the right. */
static void draw_heading(struct canvas part, const char *name, const char *figure, unsigned style,
                         const char *state)
{
    const int state_x = canvas_text_right(part, part.width, 0, style, state);
    const struct canvas left = canvas_part(part, (struct rect){0, 0, state_x - 1, 1});
    canvas_text(left, canvas_text(left, 0, 0, STYLE_TEXT, name) + 1, 0, STYLE_BOLD, figure);
}

static struct scale scale_of_cv(const struct trace *trace, double target)
{
    double least = target / 2, most = target * 2;
    for (size_t i = 0; i < trace->count; i++) {
        least = fmin(least, (double)trace->points[i].value);
        most = fmax(most, (double)trace->points[i].value);
    }
    return (struct scale){scale_round_down(fmin(fmax(least, LOWEST_CV), target / 2)),
                          scale_round_up(fmin(most, HIGHEST_CV)), true, units_percent};
}

/* The CV has a target only where it decides when the case ends. */
static struct plot draw_cv(struct canvas part, const struct pane *pane)
{
    const size_t selected = live_of(pane)->selected;
    const struct case_result *const result = &pane->snapshot.result;
    const struct variant_result *const row = &result->variants[selected];
    const struct cv_rule *const rule = &result->rules.cv;
    const struct trace *const trace = &pane->snapshot.plots[selected].cv;
    const struct plot plot = begin(part, pane, scale_of_cv(trace, rule->target));
    plot_trace(&plot, trace, style_of_variant(selected), true);
    if (result->rules.stop != STOP_RULE_CV) {
        draw_heading(part, "CV", isnan(row->cv) ? "-" : units_percent(row->cv).text, STYLE_FAINT,
                     "how much calls vary");
        return plot;
    }
    plot_target(&plot, rule->target, STYLE_TEXT);
    const struct quantity streak =
        quantity_format("streak %" PRIu64 "/%zu", row->cv_streak, rule->streak);
    draw_heading(
        part, part.width >= WORDY_WIDTH ? formatted("CV of the last %zu", rule->window).text : "CV",
        isnan(row->window_cv) ? "-" : units_percent(row->window_cv).text,
        row->cv_converged ? STYLE_GOOD : STYLE_WARNING,
        row->cv_converged ? "rule met" : streak.text);
    return plot;
}

static struct quantity format_speedup(double ratio)
{
    return quantity_format("%sx", units_ratio(ratio).text);
}

static void draw_state(struct canvas part, const struct pane *pane, enum versus versus)
{
    const struct case_result *const result = &pane->snapshot.result;
    const struct variant_result *const row = &result->variants[live_of(pane)->selected];
    const struct comparison *const comparison = &row->versus[versus];
    const bool has_settled = stopping_has_settled(result, row, versus),
               is_running = result->stop == STOP_RUNNING;
    const struct formatted name =
        versus == VERSUS_BASE
            ? formatted("overhead")
            : formatted("vs %.12s", result->variants[comparison->other].variant.name);
    const unsigned style = is_running ? STYLE_ACCENT : STYLE_WARNING;
    const char *const state = is_running ? "settling" : "unsettled";
    const bool is_disturbed = result->conditions.disturbances;
    draw_heading(part, name.text,
                 (versus == VERSUS_BASE ? change_text(row->overhead)
                                        : format_speedup(comparison->speedup.value))
                     .text,
                 is_disturbed  ? STYLE_WARNING
                 : has_settled ? STYLE_GOOD
                               : style,
                 is_disturbed  ? "disturbed"
                 : has_settled ? "settled"
                               : state);
}

static struct plot draw_interval(struct canvas part, const struct pane *pane, enum versus versus)
{
    const size_t selected = live_of(pane)->selected;
    const struct variant_result *const row = &pane->snapshot.result.variants[selected];
    struct trace trace = pane->snapshot.plots[selected].leading;
    for (struct trace_point *at = trace.points;
         versus == VERSUS_BASE && at < trace.points + trace.count; at++)
        *at =
            (struct trace_point){at->seconds, 1 / at->value - 1, 1 / at->high - 1, 1 / at->low - 1};
    draw_state(part, pane, versus);
    const struct plot plot =
        begin(part, pane,
              versus == VERSUS_BASE ? scale_around(row->overhead, -1, format_change)
                                    : scale_around(row->versus[versus].speedup, 0, format_speedup));
    plot_interval(&plot, &trace, style_of_variant(selected));
    return plot;
}

void live_convergence(struct canvas canvas, const struct pane *pane)
{
    const struct case_result *const result = &pane->snapshot.result;
    const struct variant_result *const row = &result->variants[live_of(pane)->selected];
    const enum versus versus = leading_versus(row);
    const bool fits_both = canvas.height - BOX_EDGES >= TWO_PLOTS_HEIGHT;
    const bool has_interval =
        row->versus[versus].exists && !isnan(row->versus[versus].speedup.low) &&
        !result_is_reference(result, row) && (fits_both || result->rules.stop != STOP_RULE_CV);
    const struct canvas inside =
        box_draw(canvas, formatted("Convergence: %s", row->variant.name).text,
                 has_interval ? "with 95% CI" : "");
    if (!live_has_samples(row)) {
        live_no_samples(inside, pane);
        return;
    }
    const int height = !has_interval ? 0 : fits_both ? inside.height * 3 / 5 : inside.height;
    struct plot plot;
    if (has_interval)
        plot = draw_interval(canvas_rows(inside, 0, height), pane, versus);
    if (!has_interval || fits_both)
        plot = draw_cv(canvas_rows(inside, height, inside.height - height), pane);
    plot_time_axis(&plot, canvas);
}
