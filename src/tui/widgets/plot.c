#include "tui/widgets/plot.h"

#include <stdlib.h>

#include "report/wording.h"
#include "tui/glyphs.h"
#include "tui/widgets/box.h"

enum { DOTS_ACROSS = 2, DOTS_DOWN = 4 };

struct dot {
    int x, y;
};

static struct quantity format_seconds(double seconds)
{
    return seconds >= 100 ? units_minutes(seconds * 1e9) : quantity_format("%.2f s", fabs(seconds));
}

struct scale plot_seconds(double seconds)
{
    return (struct scale){0, exp2(ceil(4 * log2(fmax(seconds, 1))) / 4), false, format_seconds};
}

static void label_row(const struct plot *plot, int y, unsigned style, double value)
{
    const int end = plot->labels.width - 1;
    canvas_repeat(plot->labels, 0, y, end, style, ' ');
    canvas_text_right(plot->labels, end, y, style, scale_label(&plot->value, value).text);
    canvas_put(plot->labels, end, y, STYLE_BORDER, U'┤');
}

struct plot plot_open(struct canvas canvas, int label_width, struct scale across,
                      struct scale value)
{
    const struct canvas labels = canvas_columns(canvas, 0, label_width);
    for (int y = 0; y < labels.height; y++)
        canvas_put(labels, labels.width - 1, y, STYLE_BORDER, U'│');
    return (struct plot){labels, canvas_columns(canvas, label_width, canvas.width), across, value};
}

int plot_label_ticks(const struct plot *plot, int count)
{
    int drawn = 0;
    double tick = scale_next_tick(&plot->value, scale_value(&plot->value, -0.002), count);
    for (; tick <= plot->value.high; drawn++) {
        label_row(plot, plot_row(plot, tick), STYLE_FAINT, tick);
        tick = scale_next_tick(&plot->value, tick, count);
    }
    return drawn;
}

void plot_label_ends(const struct plot *plot)
{
    label_row(plot, plot->labels.height - 1, STYLE_FAINT, plot->value.low);
    label_row(plot, 0, STYLE_FAINT, plot->value.high);
}

struct plot plot_begin(struct canvas canvas, int label_width, struct scale across,
                       struct scale value)
{
    const struct plot plot = plot_open(canvas, label_width, across, value);
    plot_label_ends(&plot);
    return plot;
}

static uint32_t bit_of(struct dot dot)
{
    static const uint32_t bits[DOTS_DOWN][DOTS_ACROSS] = {
        {0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}};
    return bits[dot.y % DOTS_DOWN][dot.x % DOTS_ACROSS];
}

static struct cell *cell_of(struct canvas area, struct dot dot)
{
    return canvas_at(area, dot.x / DOTS_ACROSS, dot.y / DOTS_DOWN);
}

/* A cell has one colour, so a dot of another colour replaces its dots. */
static void put_dot(struct canvas area, struct dot dot, unsigned style)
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

void plot_interval(const struct plot *plot, const struct trace *trace, unsigned style)
{
    struct point values[TRACE_POINTS], lows[TRACE_POINTS], highs[TRACE_POINTS];
    for (size_t i = 0; i < trace->count; i++) {
        const struct trace_point at = trace->points[i];
        values[i] = (struct point){(double)at.seconds, (double)at.value};
        lows[i] = (struct point){(double)at.seconds, (double)at.low};
        highs[i] = (struct point){(double)at.seconds, (double)at.high};
    }
    plot_line(plot, lows, trace->count, STYLE_FAINT);
    plot_line(plot, highs, trace->count, STYLE_FAINT);
    plot_line(plot, values, trace->count, style);
}

void plot_target(const struct plot *plot, double value, unsigned style)
{
    const int row = dot_row(plot, value);
    for (int x = 0; x < plot->area.width; x++) {
        const struct dot dot = {x * DOTS_ACROSS, row};
        struct cell *const cell = cell_of(plot->area, dot);
        if (plot->area.ascii)
            canvas_put(plot->area, x, row / DOTS_DOWN, cell->glyph == ' ' ? style : cell->style,
                       cell->glyph == ' ' ? '-' : '=');
        else if (cell->glyph > BRAILLE_BLANK)
            cell->glyph &= ~(bit_of(dot) | bit_of((struct dot){dot.x + 1, row}));
        else
            put_dot(plot->area, dot, style);
    }
    if (row / DOTS_DOWN > 0 && row / DOTS_DOWN < plot->area.height - 1)
        label_row(plot, row / DOTS_DOWN, style, value);
}

static void draw_line(struct canvas area, struct dot from, struct dot to, unsigned style,
                      bool is_filled)
{
    const int across = to.x - from.x, down = to.y - from.y;
    const int steps = int_max(1, int_max(abs(across), abs(down)));
    for (int i = 0; i <= steps; i++) {
        const double done = (double)i / steps;
        struct dot dot = {from.x + (int)lround(across * done), from.y + (int)lround(down * done)};
        const int last = is_filled ? area.height * DOTS_DOWN - 1 : dot.y;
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
            draw_line(plot->area, has_previous ? previous : dot, dot, style, is_filled);
            previous = dot;
        }
        has_previous = is_known;
    }
}

void plot_line(const struct plot *plot, const struct point *points, size_t count, unsigned style)
{
    join(plot, points, count, style, false);
}

void plot_trace(const struct plot *plot, const struct trace *trace, unsigned style, bool is_filled)
{
    struct point points[TRACE_POINTS];
    for (size_t i = 0; i < trace->count; i++)
        points[i] =
            (struct point){(double)trace->points[i].seconds, (double)trace->points[i].value};
    join(plot, points, trace->count, style, is_filled);
}

void plot_time_axis(const struct plot *plot, struct canvas box)
{
    scale_draw(box_bottom_edge(box, plot->labels.width), &plot->across);
}
