#include <stdlib.h>

#include "base/sizes.h"
#include "report/axes.h"
#include "tui/views/sweep/sweep.h"
#include "tui/widgets/box.h"
#include "tui/widgets/chart.h"

/* A longer list gives every second value, or every third. */
enum { MOST_POINTS = 200, MOST_TICKS = 20 };

enum axis_name sweep_plot_axis(const struct sweep_state *sweep)
{
    const enum axis_name liked[] = {sweep->columns, sweep->rows, AXIS_BATCH,  AXIS_RANK,
                                    AXIS_ADAPTERS,  AXIS_DIM,    AXIS_THREADS};
    for (size_t i = 0; i < COUNT_OF(liked); i++)
        if (liked[i] != AXIS_COUNT && !axis_has_names(liked[i]) &&
            sweep_varies(&sweep->results, liked[i]))
            return liked[i];
    return AXIS_COUNT;
}

static int from_the_left(const void *left, const void *right)
{
    const struct point *const a = left, *const b = right;
    return (a->x > b->x) - (a->x < b->x);
}

/* A layer's size is its count of weights. */
static double position_of(const struct plan *plan, enum axis_name axis, size_t place)
{
    const uint64_t value = plan->axes[axis].values[place];
    return (double)(axis == AXIS_DIM ? (value >> 32) * (value & UINT32_MAX) : value);
}

static size_t gather(const struct sweep_state *sweep, enum axis_name axis, enum figure metric,
                     size_t row, struct point *points)
{
    const struct sweep_results *const results = &sweep->results;
    const size_t extent = sweep_extent(sweep, axis), step = size_divide_up(extent, MOST_POINTS);
    struct grid_index at = sweep->at;
    size_t count = 0;
    for (at.position[axis] = 0; at.position[axis] < extent; at.position[axis] += step)
        points[count++] = (struct point){position_of(results->plan, axis, at.position[axis]),
                                         figure_of_row(metric, sweep_case_at(results, &at), row)};
    qsort(points, count, sizeof *points, from_the_left);
    return count;
}

static struct quantity format_count(double count)
{
    return count <= MAX_BATCH && count == floor(count) ? format_whole(count) : units_count(count);
}

static void draw_metric(struct canvas canvas, const struct sweep_state *sweep, enum figure metric)
{
    const enum axis_name axis = sweep_plot_axis(sweep);
    if (axis == AXIS_COUNT) {
        box_placeholder(canvas, figures[metric].title,
                        "a plot takes a list of numbers, such as rank 1..64");
        return;
    }
    const struct sweep_case selected = sweep_case_at(&sweep->results, &sweep->at);
    const struct sweep_selection *const selection = selected.selection;
    const struct case_title rest = sweep_case_title(&sweep->results, &sweep->at, 1U << axis);
    const size_t chosen = sweep_row_of(selected, sweep->variant);
    struct point points[MAX_VARIANTS][MOST_POINTS];
    struct chart chart = {
        .across = {format_count, CHART_FITTED, axis == AXIS_DIM ? "weights" : axis_word(axis)},
        .down = {figures[metric].format, CHART_FITTED, figures[metric].title},
        .ticks_at_points = sweep_extent(sweep, axis) <= MOST_TICKS,
        .note = rest.text,
        .series_count = selection->row_count,
    };
    for (size_t i = 0; i < selection->row_count; i++) {
        const size_t row =
            (chosen + 1 + i) % selection->row_count; /* the chosen one last, on top */
        const size_t name = selection->names[row];
        chart.series[i] = (struct chart_series){
            .name = sweep->results.names[name],
            .style = style_of_variant(name) | (row == chosen ? STYLE_BOLD : 0),
            .points = points[i],
            .count = gather(sweep, axis, metric, row, points[i]),
            .is_joined = true,
            .glyph = row == chosen && chart.ticks_at_points ? U'●' : 0,
        };
    }
    chart_draw(canvas, &chart);
}

void sweep_first_plot(struct canvas canvas, const struct pane *pane)
{
    const enum figure metric = sweep_of(pane)->metric;
    draw_metric(canvas, sweep_of(pane), figures[metric].is_of_variant ? metric : FIGURE_LATENCY);
}

void sweep_second_plot(struct canvas canvas, const struct pane *pane)
{
    const bool is_taken = sweep_of(pane)->metric == FIGURE_THROUGHPUT;
    draw_metric(canvas, sweep_of(pane), is_taken ? FIGURE_LATENCY : FIGURE_THROUGHPUT);
}
