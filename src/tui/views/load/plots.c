/* The queue, the batch, the KV pool and the overhead over time, and the latency histograms. */
#include "features/load/remarks.h"
#include "tui/views/load/load.h"
#include "tui/widgets/bars.h"
#include "tui/widgets/box.h"
#include "tui/widgets/plot.h"

enum { INTERVAL_LABEL_WIDTH = 7 };

struct load_plot {
    const char *title, *note;
    struct quantity (*format)(double value);
    double top;                    /* of the axis; 0 fits it to the values */
    enum load_trace trace, behind; /* the two may be the same */
    bool is_filled;
};

static unsigned style_of(const struct load_spec *spec, enum load_trace trace)
{
    return trace == TRACE_KV_ALLOCATED ? STYLE_FAINT : load_style_of(spec, 0);
}

static void draw_plot(struct canvas canvas, const struct load_run *run,
                      const struct load_plot *shown)
{
    double seconds = 0, most = 1;
    const enum load_trace traces[] = {shown->behind, shown->trace};
    for (size_t i = 0; i < COUNT_OF(traces); i++) {
        const struct trace *const trace = &run->traces[traces[i]];
        for (size_t j = 0; j < trace->count; j++) {
            seconds = fmax(seconds, (double)trace->points[j].seconds);
            most = fmax(most, (double)trace->points[j].value);
        }
    }
    const struct canvas inside = box_draw(canvas, shown->title, seconds > 0 ? shown->note : "");
    if (seconds == 0) {
        paragraph_placeholder(inside, "nothing yet");
        return;
    }
    const struct scale scale = {0, shown->top > 0 ? shown->top : scale_round_up(most), false,
                                shown->format};
    const int label_width = canvas_text_width(scale_label(&scale, scale.high).text) + 1;
    const struct plot plot = plot_begin(inside, label_width, plot_seconds(seconds), scale);
    for (size_t i = 0; i < COUNT_OF(traces); i++)
        plot_trace(&plot, &run->traces[traces[i]], style_of(&run->result.spec, traces[i]),
                   i > 0 && shown->is_filled);
    plot_time_axis(&plot, canvas);
}

static void draw_count(struct canvas canvas, const struct load_run *run, enum load_trace trace,
                       const char *title, const char *unit)
{
    const struct trace *const readings = &run->traces[trace];
    struct quantity note = quantity_format("%s", unit);
    if (run->result.phase == LOAD_SERVING && readings->count > 0)
        note =
            quantity_format("%.0f %s", (double)readings->points[readings->count - 1].value, unit);
    draw_plot(canvas, run,
              &(struct load_plot){title, note.text, units_count, 0, trace, trace, true});
}

void load_draw_queue(struct canvas canvas, const struct pane *pane)
{
    draw_count(canvas, load_view_run(pane), TRACE_QUEUED, "Queue", "waiting");
}

void load_draw_batch(struct canvas canvas, const struct pane *pane)
{
    draw_count(canvas, load_view_run(pane), TRACE_STEP_ROWS, "Batch", "rows");
}

void load_draw_pool(struct canvas canvas, const struct pane *pane)
{
    const struct load_run *const run = load_view_run(pane);
    draw_plot(canvas, run,
              &(struct load_plot){"KV pool", "used, allocated", units_bytes,
                                  run->result.kv_pool_bytes, TRACE_KV_USED, TRACE_KV_ALLOCATED,
                                  true});
}

void load_draw_convergence(struct canvas canvas, const struct pane *pane)
{
    const struct load_run *const run = load_view_run(pane);
    const struct trace *const trace = &run->traces[TRACE_OVERHEAD];
    const struct estimate now = run->result.rows[0].overheads[load_leading_measure(&run->result)];
    if (isnan(now.low) || trace->count == 0) {
        box_placeholder(canvas, "Convergence",
                        formatted("%zu of the first %d rounds",
                                  size_min(run->result.rounds, PAIRED_MIN_ROUNDS),
                                  PAIRED_MIN_ROUNDS)
                            .text);
        return;
    }
    const struct plot plot =
        plot_begin(box_draw(canvas, "Convergence", "time added"), INTERVAL_LABEL_WIDTH,
                   plot_seconds((double)trace->points[trace->count - 1].seconds),
                   scale_around(now, -1, format_change));
    plot_interval(&plot, trace, load_style_of(&run->result.spec, 0));
    plot_time_axis(&plot, canvas);
}

enum { NAME_WIDTH = 12, TALLEST_HISTOGRAM = 24 };

/* The tail is what users feel, so the axis reaches the slowest token, though not the fastest. */
static bool find_scale(const struct load_result *result, struct scale *scale)
{
    double least = NAN, most = NAN;
    for (size_t i = 0; i < result->spec.side_count; i++) {
        const struct histogram_digest *const digest = &result->rows[i].inter_token_digest;
        if (digest->count == 0)
            continue;
        least = fmin(least, fmax((double)digest->bins[0].low, result->rows[i].inter_token.p50 / 4));
        most = fmax(most, (double)digest->bins[digest->count - 1].high);
    }
    if (!(least > 0))
        return false;
    *scale = scale_of_durations(least, most);
    return true;
}

static struct quantity name_of(const struct load_spec *spec, size_t side)
{
    if (load_has_convoy(spec))
        return load_row_name(spec, side);
    const size_t count = spec->adapters[side];
    return count == 0 ? quantity_format("no adapter")
                      : quantity_format("%zu adapter%s", count, plural(count));
}

static void draw_histogram(struct canvas strip, const struct load_result *result, size_t side,
                           const struct scale *scale)
{
    const struct load_row *const row = &result->rows[side];
    const unsigned style = load_style_of(&result->spec, side);
    const struct canvas plot = canvas_columns(strip, NAME_WIDTH, strip.width);
    canvas_text(strip, 0, strip.height - 1, style | STYLE_BOLD, name_of(&result->spec, side).text);
    if (plot.width == 0)
        return;
    struct density density;
    density_rebin(&density, &row->inter_token_digest, scale, 0, plot.width);
    density_floor(plot);
    density_draw(plot, &density, style);
    if (!isnan(row->inter_token.p99))
        density_mark(plot, scale_step(scale, row->inter_token.p99, plot.width), style, U'◇');
    if (!isnan(row->inter_token.p50))
        density_mark(plot, scale_step(scale, row->inter_token.p50, plot.width), style, U'◆');
}

void load_draw_latency(struct canvas canvas, const struct pane *pane)
{
    const struct load_result *const result = &load_view_run(pane)->result;
    struct scale scale;
    if (!find_scale(result, &scale)) {
        box_placeholder(canvas, "Inter-token latency", "no request has had two tokens yet");
        return;
    }
    box_draw(canvas, scale.logarithmic ? "Inter-token latency, log axis" : "Inter-token latency",
             isnan(result->rows[0].inter_token.p99) ? "◆ p50" : "◆ p50 ◇ p99");
    const struct canvas area = box_inside_and_edge(canvas);
    const int count = (int)result->spec.side_count, axis_y = area.height - 1;
    const int room = int_min(count, axis_y);
    const int height = int_clamp(axis_y / count, 1, TALLEST_HISTOGRAM);
    for (int i = 0; i < room; i++) {
        const struct canvas strip = canvas_rows(area, axis_y - (room - i) * height, height);
        draw_histogram(strip, result, (size_t)(i + 1 < room ? i : count - 1), &scale);
    }
    scale_draw(box_bottom_edge(canvas, NAME_WIDTH), &scale);
}
