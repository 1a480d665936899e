#include "tui/views/live/live.h"

#include <inttypes.h>

#include "tui/widgets/box.h"
#include "tui/widgets/plot.h"

#define LOWEST_SHOWN 0.001
#define HIGHEST_SHOWN 10.0
#define HIGHEST_TARGETS 20

enum { LABEL_WIDTH = 6, WORDY_WIDTH = 58, MEDIUM_WIDTH = 38 };

/* Early, large values are clipped once the series has come down. */
static struct scale scale_around(const struct trace *trace, double target)
{
    double least = target / 2, most = target * 2, newest = NAN;
    for (size_t i = 0; i < trace->count; i++) {
        newest = (double)trace->points[i].value;
        least = fmin(least, newest);
        most = fmax(most, newest);
    }
    most = fmin(fmin(most, fmax(HIGHEST_TARGETS * target, newest)), HIGHEST_SHOWN);
    return (struct scale){scale_round_down(fmin(fmax(least, LOWEST_SHOWN), target / 2)),
                          scale_round_up(most), true, units_percent};
}

/* Plots a series against the target that it must fall below. */
static struct plot plot_against_target(struct canvas part, const struct pane *pane,
                                       const struct trace *trace, double target)
{
    const struct scale time = plot_seconds((double)pane->snapshot.result.sampled_ns / 1e9);
    const struct plot plot = plot_begin(canvas_rows(part, 1, part.height), LABEL_WIDTH, time,
                                        scale_around(trace, target));
    plot_trace(&plot, trace, style_of_variant(live_of(pane)->selected), true);
    plot_target(&plot, target, STYLE_TEXT);
    return plot;
}

/* As "CV 1.8% target 5%", with the state at the right. */
static void draw_heading(struct canvas part, const char *name, double value, double target,
                         const char *state, bool is_met)
{
    const struct scale percent = {.format = units_percent};
    const int state_x =
        canvas_text_right(part, part.width, 0, is_met ? STYLE_GOOD : STYLE_WARNING, state);
    const struct canvas left = canvas_part(part, (struct rect){0, 0, state_x - 1, 1});
    int x = canvas_text(left, 0, 0, STYLE_TEXT, name);
    x = canvas_text(left, x, 0, STYLE_BOLD, isnan(value) ? "-" : units_percent(value).text);
    canvas_print(left, x, 0, STYLE_FAINT, part.width < MEDIUM_WIDTH ? " aim %s" : "  target %s",
                 scale_label(&percent, target).text);
}

static struct plot draw_cv(struct canvas part, const struct pane *pane)
{
    const struct variant_result *const variant =
        &pane->snapshot.result.variants[live_of(pane)->selected];
    const struct cv_rule *const rule = &pane->snapshot.result.rules.cv;
    const bool is_wordy = part.width >= WORDY_WIDTH;
    const bool has_streak = variant->cv_streak >= rule->streak;
    const struct formatted state = formatted(
        "streak %" PRIu64 "/%zu%s", has_streak ? rule->streak : variant->cv_streak, rule->streak,
        variant->cv_converged && !has_streak && is_wordy ? ", met before" : "");
    draw_heading(part, is_wordy ? formatted("CV of the last %zu ", rule->window).text : "CV ",
                 variant->window_cv, rule->target, state.text, has_streak);
    return plot_against_target(part, pane, &pane->snapshot.plots[live_of(pane)->selected].cv,
                               rule->target);
}

static void draw_interval(struct canvas part, const struct pane *pane)
{
    const struct comparison *const versus =
        &pane->snapshot.result.variants[live_of(pane)->selected].versus[VERSUS_BASELINE];
    const struct estimate speedup = versus->rounds;
    const double target = paired_target_spread(speedup.value);
    const bool is_settled = comparison_is_settled(versus);
    const char *name = part.width >= MEDIUM_WIDTH ? "round noise ±" : "noise ±";
    if (part.width >= WORDY_WIDTH)
        name = "Speedup's round noise ±";
    draw_heading(part, name, estimate_spread(speedup), target, is_settled ? "settled" : "unsettled",
                 is_settled);
    struct trace spreads = pane->snapshot.plots[live_of(pane)->selected].speedup;
    for (struct trace_point *at = spreads.points; at < spreads.points + spreads.count; at++)
        at->value = (float)estimate_spread(
            (struct estimate){(double)at->value, (double)at->low, (double)at->high});
    plot_against_target(part, pane, &spreads, target);
}

void live_convergence(struct canvas canvas, const struct pane *pane)
{
    const struct variant_result *const variant =
        &pane->snapshot.result.variants[live_of(pane)->selected];
    const struct canvas inside =
        box_draw(canvas, formatted("Convergence: %s", variant->variant.name).text, "log axes");
    if (!live_has_samples(variant)) {
        live_no_samples(inside, pane);
        return;
    }
    const int interval_height = variant->versus[VERSUS_BASELINE].exists ? inside.height / 2 : 0;
    const struct canvas upper = canvas_rows(inside, 0, inside.height - interval_height);
    const struct canvas lower = canvas_rows(inside, upper.height, interval_height);
    const struct plot plot = draw_cv(upper, pane);
    if (interval_height > 0)
        draw_interval(lower, pane);
    plot_time_axis(&plot, canvas);
}
