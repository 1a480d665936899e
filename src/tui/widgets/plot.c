#include "tui/widgets/plot.h"

#include <stdlib.h>

#include "base/text.h"
#include "tui/glyphs.h"
#include "tui/widgets/box.h"

enum { DOTS_ACROSS = 2, DOTS_DOWN = 4 };

struct dot {
    int x, y;
};

static struct quantity format_seconds(double seconds)
{
    if (seconds >= 100)
        return units_minutes(seconds * 1e9);
    struct quantity quantity;
    text_format(quantity.text, sizeof quantity.text, "%.2f s", fabs(seconds));
    return quantity;
}

void plot_label(const struct plot *plot, int y, unsigned style, double value)
{
    const int end = plot->labels.width - 1;
    canvas_repeat(&plot->labels, 0, y, end, style, ' ');
    canvas_text_right(&plot->labels, end, y, style, scale_label(&plot->value, value).text);
    canvas_put(&plot->labels, end, y, STYLE_BORDER, U'┤');
}

void plot_value_axis(const struct plot *plot)
{
    for (int y = 0; y < plot->labels.height; y++)
        canvas_put(&plot->labels, plot->labels.width - 1, y, STYLE_BORDER, U'│');
}

void plot_inner_labels(const struct plot *plot, int count)
{
    double tick =
        count > 1 ? scale_next_tick(&plot->value, plot->value.low, count) : plot->value.high;
    while (tick < plot->value.high) {
        const int y = plot_row(plot, tick);
        if (y > 0 && y < plot->area.height - 1)
            plot_label(plot, y, STYLE_FAINT, tick);
        tick = scale_next_tick(&plot->value, tick, count);
    }
}

struct plot plot_begin(const struct canvas *canvas, int label_width, struct scale value,
                       double seconds)
{
    const int height = canvas->height;
    const struct plot plot = {
        .labels = canvas_part(canvas, (struct rect){0, 0, label_width, height}),
        .area = canvas_part(canvas, (struct rect){label_width, 0, canvas->width, height}),
        .across = {0, exp2(ceil(4 * log2(fmax(seconds, 1))) / 4), false, format_seconds},
        .value = value,
    };
    plot_value_axis(&plot);
    if (height > 1)
        plot_label(&plot, height - 1, STYLE_FAINT, value.low);
    plot_label(&plot, 0, STYLE_FAINT, value.high);
    return plot;
}

static uint32_t bit_of(struct dot dot)
{
    static const uint32_t bits[DOTS_DOWN][DOTS_ACROSS] = {
        {0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}};
    return bits[dot.y % DOTS_DOWN][dot.x % DOTS_ACROSS];
}

static struct cell *cell_of(const struct canvas *area, struct dot dot)
{
    return canvas_at(area, dot.x / DOTS_ACROSS, dot.y / DOTS_DOWN);
}

/* A cell has one colour, so a dot of another colour replaces its dots. */
static void put_dot(const struct canvas *area, struct dot dot, unsigned style)
{
    const struct cell cell = *cell_of(area, dot);
    const uint32_t kept = cell.style == style ? glyph_dots(cell.glyph) : 0;
    canvas_put(area, dot.x / DOTS_ACROSS, dot.y / DOTS_DOWN, style,
               BRAILLE_BLANK | kept | bit_of(dot));
}

static int dot_row(const struct plot *plot, double value)
{
    const int rows = plot->area.height * DOTS_DOWN;
    return rows - 1 - scale_step(&plot->value, value, rows);
}

int plot_row(const struct plot *plot, double value)
{
    return dot_row(plot, value) / DOTS_DOWN;
}

void plot_target(const struct plot *plot, double value, unsigned style)
{
    const int row = dot_row(plot, value);
    for (int x = 0; x < plot->area.width; x++) {
        const struct dot dot = {x * DOTS_ACROSS, row};
        struct cell *const cell = cell_of(&plot->area, dot);
        if (plot->area.ascii)
            canvas_put(&plot->area, x, row / DOTS_DOWN, cell->glyph == ' ' ? style : cell->style,
                       cell->glyph == ' ' ? '-' : '=');
        else if (cell->glyph > BRAILLE_BLANK)
            cell->glyph &= ~(bit_of(dot) | bit_of((struct dot){dot.x + 1, row}));
        else
            put_dot(&plot->area, dot, style);
    }
    if (row / DOTS_DOWN > 0 && row / DOTS_DOWN < plot->area.height - 1)
        plot_label(plot, row / DOTS_DOWN, style, value);
}

static void draw_line(const struct canvas *area, struct dot from, struct dot to, unsigned style,
                      bool is_filled)
{
    const int across = to.x - from.x, down = to.y - from.y;
    const int steps = int_max(1, int_max(abs(across), abs(down)));
    for (int i = 0; i <= steps; i++) {
        const double done = (double)i / steps;
        struct dot dot = {from.x + (int)lround(across * done), from.y + (int)lround(down * done)};
        const int last = is_filled ? area->height * DOTS_DOWN - 1 : dot.y;
        for (; dot.y <= last; dot.y++)
            put_dot(area, dot, style);
    }
}

static void join(const struct plot *plot, const struct point *points, size_t count, unsigned style,
                 bool is_filled)
{
    struct dot previous = {0};
    bool has_previous = false;
    for (size_t i = 0; i < count && plot->area.width > 0; i++) {
        const bool is_known = isfinite(points[i].x) && isfinite(points[i].y);
        if (is_known) {
            const struct dot dot = {
                scale_step(&plot->across, points[i].x, plot->area.width * DOTS_ACROSS),
                dot_row(plot, points[i].y)};
            draw_line(&plot->area, has_previous ? previous : dot, dot, style, is_filled);
            previous = dot;
        }
        has_previous = is_known;
    }
}

void plot_line(const struct plot *plot, const struct point *points, size_t count, unsigned style)
{
    join(plot, points, count, style, false);
}

void plot_series(const struct plot *plot, const struct series *series)
{
    const struct trace *const trace = series->trace;
    struct point points[TRACE_POINTS];
    for (size_t i = 0; i < trace->count; i++)
        points[i] =
            (struct point){(double)trace->points[i].seconds, series->read(&trace->points[i])};
    join(plot, points, trace->count, series->style, series->is_filled);
}

double plot_point_value(const struct trace_point *point)
{
    return (double)point->value;
}

double plot_point_spread(const struct trace_point *point)
{
    return estimate_spread(
        (struct estimate){(double)point->value, (double)point->low, (double)point->high});
}

void plot_time_axis(const struct plot *plot, const struct canvas *box)
{
    const struct canvas axis = canvas_part(
        box, (struct rect){BOX_MARGIN + plot->labels.width, box->height - 1, plot->area.width, 1});
    scale_draw(&axis, &plot->across);
}
