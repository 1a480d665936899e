#include "tui/widgets/chart.h"

#include <stdlib.h>

#include "tui/format.h"
#include "tui/widgets/box.h"

#define FAR_APART 7.0
#define LEAST_SPAN 0.08 /* of the values, so that the ticks' three digits differ */
#define MARGIN 0.03

enum { LABEL_WIDTH = 8, MOST_VALUE_TICKS = 8, LONGEST_NAME = 14 };

static bool is_known(struct point point)
{
    return isfinite(point.x) && isfinite(point.y);
}

static struct scale fit(const struct chart_axis *axis, double least, double most, double margin)
{
    const double ratio = least > 0 ? most / least : 0;
    if ((axis->kind == CHART_FITTED && ratio > FAR_APART) ||
        (axis->kind == CHART_LOGARITHMIC && ratio > 1)) {
        const double reach = pow(ratio, margin);
        return (struct scale){least / reach, most * reach, true, axis->format};
    }
    if (axis->kind == CHART_FROM_ZERO) {
        least = fmin(least, 0);
        most = fmax(most, 0);
    }
    const double size = fmax(fabs(least), fabs(most)), middle = (least + most) / 2;
    const double reach = (size > 0 ? fmax(most - least, LEAST_SPAN * size) : 1) * (0.5 + margin);
    return (struct scale){least >= 0 ? fmax(middle - reach, 0) : middle - reach, middle + reach,
                          false, axis->format};
}

/* The x axis also covers points that have no value yet. False if no point has one. */
static bool find_scales(const struct chart *chart, struct plot *plot)
{
    struct point least = {NAN, NAN}, most = least;
    for (size_t i = 0; i < chart->series_count; i++) {
        for (size_t j = 0; j < chart->series[i].count; j++) {
            struct point point = chart->series[i].points[j];
            if (!isfinite(point.x))
                continue;
            point.y = is_known(point) ? point.y : (double)NAN;
            least = (struct point){fmin(least.x, point.x), fmin(least.y, point.y)};
            most = (struct point){fmax(most.x, point.x), fmax(most.y, point.y)};
        }
    }
    plot->across = fit(&chart->across, least.x, most.x, 0);
    plot->value = fit(&chart->down, least.y, most.y, MARGIN);
    return is_known(least);
}

static void draw_axes(struct canvas box, const struct plot *plot, const struct chart *chart)
{
    if (plot_label_ticks(plot, int_clamp(plot->area.height / 2, 3, MOST_VALUE_TICKS)) < 2)
        plot_label_ends(plot);
    struct canvas line = box_bottom_edge(box, LABEL_WIDTH);
    if (chart->across.name)
        line = scale_draw_name(line, chart->across.name);
    if (!chart->ticks_at_points)
        scale_draw_over(line, &plot->across, plot->area.width);
    int free_x = 0;
    for (size_t i = 0; chart->ticks_at_points && i < chart->series[0].count; i++)
        free_x = scale_draw_tick(line, &plot->across, plot->area.width,
                                 chart->series[0].points[i].x, free_x);
}

struct tag {
    double value;
    const struct chart_series *series;
};

static int from_the_top(const void *left, const void *right)
{
    const struct tag *const a = left, *const b = right;
    return a->value == b->value ? (int)(a->series - b->series) : 1 - 2 * (a->value > b->value);
}

/* Writes each series' name as near to the end of its line as the other names allow. */
static void draw_names(struct canvas margin, const struct plot *plot, const struct chart *chart)
{
    struct tag tags[MAX_CHART_SERIES];
    int count = 0;
    for (const struct chart_series *series = chart->series;
         series < chart->series + chart->series_count; series++) {
        size_t end = series->name ? series->count : 0;
        while (end > 0 && !is_known(series->points[end - 1]))
            end--;
        if (end > 0)
            tags[count++] = (struct tag){series->points[end - 1].y, series};
    }
    qsort(tags, (size_t)count, sizeof *tags, from_the_top);
    for (int i = 0, y = -1; i < count; i++) {
        y = int_max(y + 1, int_min(plot_row(plot, tags[i].value), margin.height - (count - i)));
        canvas_text(margin, 1, y, tags[i].series->style, tags[i].series->name);
    }
}

static int margin_width(const struct chart *chart)
{
    int width = 4 + (chart->across.name ? canvas_text_width(chart->across.name) + 2 : 0);
    for (size_t i = 0; i < chart->series_count; i++)
        if (chart->series[i].name)
            width =
                int_max(width, int_min(canvas_text_width(chart->series[i].name), LONGEST_NAME) + 1);
    return width;
}

static void draw_series(const struct plot *plot, const struct chart_series *series)
{
    if (series->is_joined)
        plot_line(plot, series->points, series->count, series->style);
    for (const struct point *point = series->points; point < series->points + series->count;
         point++) {
        if (series->glyph && is_known(*point))
            canvas_put(plot->area, scale_step(&plot->across, point->x, plot->area.width),
                       plot_row(plot, point->y), series->style, series->glyph);
        else if (!series->is_joined)
            plot_line(plot, point, 1, series->style);
    }
}

void chart_draw(struct canvas canvas, const struct chart *chart)
{
    struct plot plot;
    const bool has_points = find_scales(chart, &plot);
    const struct formatted title = formatted(
        "%s%s", chart->down.name, has_points && plot.value.logarithmic ? ", log axis" : "");
    const struct canvas inside = box_draw(canvas, title.text, chart->note ? chart->note : "");
    const int width = inside.width - margin_width(chart);
    if (!has_points || width <= LABEL_WIDTH) {
        paragraph_placeholder(inside, has_points ? "no room" : "nothing to plot yet");
        return;
    }
    plot = plot_open(canvas_columns(inside, 0, width), LABEL_WIDTH, plot.across, plot.value);
    draw_axes(canvas, &plot, chart);
    for (size_t i = 0; i < chart->series_count; i++)
        draw_series(&plot, &chart->series[i]);
    draw_names(canvas_columns(inside, width, inside.width), &plot, chart);
}
