#include "tui/views/live/live.h"

#include "tui/widgets/box.h"
#include "tui/widgets/plot.h"

enum { LABEL_WIDTH = 8 };

static void draw_legend(const struct canvas *canvas, const struct pane *pane)
{
    const struct case_result *const result = &pane->snapshot.result;
    int x = canvas->width - (int)result->row_count * (live_name_width(pane) + 4) - BOX_MARGIN;
    for (size_t row = 0; row < result->row_count && x > 44; row++)
        x = canvas_print(canvas, x, 0, style_of_variant(row), " ● %s ",
                         result->variants[row].variant.name);
}

void live_timeline(const struct canvas *canvas, const struct pane *pane)
{
    const struct snapshot *const snapshot = &pane->snapshot;
    const size_t rows = snapshot->result.row_count;
    double least = NAN, most = NAN;
    for (size_t row = 0; row < rows; row++) {
        const struct trace *const trace = &snapshot->plots[row].latency;
        for (size_t i = 0; i < trace->count && !snapshot->result.variants[row].failed; i++) {
            least = fmin(least, plot_point_value(&trace->points[i]));
            most = fmax(most, plot_point_value(&trace->points[i]));
        }
    }
    const struct scale scale = scale_of_durations(least, most);
    const struct canvas inside = box_draw(
        canvas, scale.logarithmic ? "Latency over time, log axis" : "Latency over time", "");
    if (isnan(least)) {
        live_no_samples(&inside, pane);
        return;
    }
    draw_legend(canvas, pane);

    const struct plot plot =
        plot_begin(&inside, LABEL_WIDTH, scale, (double)snapshot->result.sampled_ns / 1e9);
    for (size_t i = 1; i <= rows; i++) {
        const size_t row = (live_of(pane)->selected + i) % rows; /* the selected one last, on top */
        if (!snapshot->result.variants[row].failed)
            plot_series(&plot, &(struct series){&snapshot->plots[row].latency, plot_point_value,
                                                style_of_variant(row), false});
    }
    plot_time_axis(&plot, canvas);
}
