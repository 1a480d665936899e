/* The queue, the batch, the KV pool and the throughput over time. */
#include "base/text.h"
#include "tui/views/load/load.h"
#include "tui/widgets/box.h"
#include "tui/widgets/paragraph.h"
#include "tui/widgets/plot.h"

struct load_plot {
    const char *title;
    char note[48];
    struct quantity (*format)(double value);
    double top; /* of the axis; 0 fits it to the values */
    size_t series_count;
    struct series series[2];
};

static struct series series_of(const struct load_run *run, enum load_trace trace, bool is_filled)
{
    const struct load_spec *const spec = &run->result.spec;
    const size_t side = trace == TRACE_BASELINE_TOKENS_PER_S ? spec->side_count - 1 : 0;
    return (struct series){&run->traces[trace], plot_point_value, load_style_of(spec, side),
                           is_filled};
}

static void draw_plot(const struct canvas *canvas, const struct load_plot *shown)
{
    double seconds = 0, most = 1;
    for (size_t i = 0; i < shown->series_count; i++) {
        const struct trace *const trace = shown->series[i].trace;
        for (size_t j = 0; j < trace->count; j++) {
            seconds = fmax(seconds, (double)trace->points[j].seconds);
            most = fmax(most, plot_point_value(&trace->points[j]));
        }
    }
    const struct canvas inside = box_draw(canvas, shown->title, seconds > 0 ? shown->note : "");
    if (seconds == 0) {
        paragraph_placeholder(&inside, "nothing yet");
        return;
    }
    const struct scale scale = {0, shown->top > 0 ? shown->top : scale_round_up(most), false,
                                shown->format};
    const int label_width = canvas_text_width(scale_label(&scale, scale.high).text) + 1;
    const struct plot plot = plot_begin(&inside, label_width, scale, seconds);
    for (size_t i = 0; i < shown->series_count; i++)
        plot_series(&plot, &shown->series[i]);
    plot_time_axis(&plot, canvas);
}

static void draw_count(const struct canvas *canvas, const struct load_run *run,
                       enum load_trace trace, const char *title, const char *unit)
{
    const struct trace *const readings = &run->traces[trace];
    struct load_plot shown = {title, .format = units_count, .series_count = 1,
                              .series = {series_of(run, trace, true)}};
    if (run->result.phase == LOAD_SERVING && readings->count > 0)
        text_format(shown.note, sizeof shown.note, "%.0f %s",
                    plot_point_value(&readings->points[readings->count - 1]), unit);
    else
        text_copy(shown.note, sizeof shown.note, unit);
    draw_plot(canvas, &shown);
}

void load_draw_queue(const struct canvas *canvas, const struct pane *pane)
{
    draw_count(canvas, load_view_run(pane), TRACE_QUEUED, "Queue", "waiting");
}

void load_draw_batch(const struct canvas *canvas, const struct pane *pane)
{
    draw_count(canvas, load_view_run(pane), TRACE_STEP_ROWS, "Batch", "rows");
}

void load_draw_pool(const struct canvas *canvas, const struct pane *pane)
{
    const struct load_run *const run = load_view_run(pane);
    struct load_plot shown = {
        "KV pool",
        "used, allocated",
        units_bytes,
        run->result.kv_pool_bytes,
        2,
        {series_of(run, TRACE_KV_ALLOCATED, false), series_of(run, TRACE_KV_USED, true)}};
    shown.series[0].style = STYLE_FAINT;
    draw_plot(canvas, &shown);
}

void load_draw_rate(const struct canvas *canvas, const struct pane *pane)
{
    const struct load_run *const run = load_view_run(pane);
    draw_plot(canvas, &(struct load_plot){"Tokens/s",
                                          "mean so far",
                                          units_number,
                                          0,
                                          2,
                                          {series_of(run, TRACE_BASELINE_TOKENS_PER_S, false),
                                           series_of(run, TRACE_TOKENS_PER_S, false)}});
}
