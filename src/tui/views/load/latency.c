/* Each side's histogram of inter-token latency, all on one axis. */
#include "features/load/remarks.h"
#include "tui/views/load/load.h"
#include "tui/widgets/box.h"
#include "tui/widgets/density.h"
#include "tui/widgets/paragraph.h"

enum { NAME_WIDTH = 9, TALLEST_HISTOGRAM = 24 };

/* The tail is what users feel, so the axis reaches the slowest token. */
static bool find_scale(const struct load_result *result, struct scale *scale)
{
    double least = NAN, most = NAN;
    for (size_t i = 0; i < result->spec.side_count; i++) {
        const struct histogram_digest *const digest = &result->rows[i].inter_token_digest;
        if (digest->count == 0)
            continue;
        least = fmin(least, (double)digest->bins[0].low);
        most = fmax(most, (double)digest->bins[digest->count - 1].high);
    }
    if (!(least > 0))
        return false;
    *scale = scale_of_durations(least, most);
    return true;
}

static void draw_histogram(const struct canvas *strip, const struct load_result *result,
                           size_t side, const struct scale *scale)
{
    const struct load_row *const row = &result->rows[side];
    const unsigned style = load_style_of(&result->spec, side);
    const struct canvas plot =
        canvas_part(strip, (struct rect){NAME_WIDTH, 0, strip->width, strip->height});
    canvas_text(strip, 0, strip->height - 1, style | STYLE_BOLD,
                load_row_name(&result->spec, side).text);
    if (!load_has_convoy(&result->spec) && strip->height > 2)
        canvas_text(strip, 0, strip->height - 2, STYLE_FAINT, "adapters");
    if (plot.width == 0)
        return;
    struct density density;
    density_rebin(&density, &row->inter_token_digest, scale, 0, plot.width);
    density_floor(&plot);
    density_draw(&plot, &density, style);
    if (!isnan(row->inter_token.p99))
        density_mark(&plot, scale_step(scale, row->inter_token.p99, plot.width), style, U'◇');
    if (!isnan(row->inter_token.p50))
        density_mark(&plot, scale_step(scale, row->inter_token.p50, plot.width), style, U'◆');
}

void load_draw_latency(const struct canvas *canvas, const struct pane *pane)
{
    const struct load_result *const result = &load_view_run(pane)->result;
    struct scale scale;
    if (!find_scale(result, &scale)) {
        const struct canvas inside = box_draw(canvas, "Inter-token latency", "");
        paragraph_placeholder(&inside, "no request has had two tokens yet");
        return;
    }
    box_draw(canvas, scale.logarithmic ? "Inter-token latency, log axis" : "Inter-token latency",
             "◆ p50  ◇ p99");
    const struct canvas area = box_inside_and_edge(canvas);
    const int count = (int)result->spec.side_count, axis_y = area.height - 1;
    const int room = int_min(count, axis_y);
    const int height = int_clamp(axis_y / count, 1, TALLEST_HISTOGRAM);
    for (int i = 0; i < room; i++) {
        const struct canvas strip = canvas_rows(&area, axis_y - (room - i) * height, height);
        draw_histogram(&strip, result, (size_t)(i + 1 < room ? i : count - 1), &scale);
    }
    const struct canvas axis = canvas_part(&area, (struct rect){NAME_WIDTH, axis_y, area.width, 1});
    scale_draw(&axis, &scale);
}
