/* GFLOP/s against arithmetic intensity, both in logs, with the measured ceilings and rows. */
#include "tui/views/machine/machine.h"

#include "base/sizes.h"
#include "base/text.h"
#include "report/wording.h"
#include "tui/glyphs.h"
#include "tui/widgets/box.h"
#include "tui/widgets/plot.h"

enum { LABEL_WIDTH = 5, ROWS_PER_TICK = 2 };

struct position {
    int x, y;
};

/* True if so many cells from the position on are blank, and one more on either side. */
static bool labels_fit(struct canvas area, struct position position, int width)
{
    if (position.x < 0 || position.x + width > area.width || position.y < 0 ||
        position.y >= area.height)
        return false;
    for (int x = int_max(position.x - 1, 0); x < int_min(position.x + width + 1, area.width); x++)
        if (canvas_at(area, x, position.y)->glyph != ' ')
            return false;
    return true;
}

/* Writes the text from the position on, if it fits. */
static bool labels_try(struct canvas area, struct position position, unsigned style,
                       const char *text)
{
    const bool fits = labels_fit(area, position, canvas_text_width(text));
    if (fits)
        canvas_text(area, position.x, position.y, style, text);
    return fits;
}

/* Next to the position, if it fits anywhere there. */
static bool labels_place(struct canvas area, struct position position, unsigned style,
                         const char *text)
{
    const int width = canvas_text_width(text);
    const struct position places[] = {
        {position.x + 2, position.y},         {position.x + 3, position.y},
        {position.x - 1 - width, position.y}, {position.x + 1, position.y + 1},
        {position.x - width, position.y - 1}, {position.x - width, position.y + 1},
    };
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (labels_try(area, places[i], style, text))
            return true;
    return false;
}

static double top_of(const struct roof_lines *lines)
{
    return fmax(lines->float_gflops, lines->narrow_gflops);
}

/* Room for every point and every ridge. The ends are round, so that they hold still. */
static struct plot open_plot(struct canvas inside, const struct roof_map *map,
                             const struct roof_lines *lines)
{
    struct point least = {INFINITY, INFINITY}, most = {0, top_of(lines)};
    for (size_t i = 0; i < lines->slope_count; i++) {
        const double ridge = top_of(lines) / lines->slopes[i].gbps;
        least = (struct point){fmin(least.x, ridge / 4), top_of(lines) / 4};
        most.x = fmax(most.x, 2 * ridge);
    }
    for (const struct roof_point *point = map->points; point < map->points + map->count; point++) {
        if (!roof_map_shows(map, point))
            continue;
        least = (struct point){fmin(least.x, point->roof.intensity), fmin(least.y, point->gflops)};
        most = (struct point){fmax(most.x, point->roof.intensity), fmax(most.y, point->gflops)};
    }
    const struct scale across = {scale_round_down(least.x / 1.5), scale_round_up(most.x * 3), true,
                                 units_number};
    const struct scale value = {scale_round_down(least.y / 1.5), scale_round_up(most.y * 1.3), true,
                                units_number};
    return plot_open(inside, LABEL_WIDTH, across, value);
}

static struct position position_of(const struct plot *plot, double intensity, double gflops)
{
    return (struct position){scale_step(&plot->across, intensity, plot->area.width),
                             plot_row(plot, gflops)};
}

/* A slope starts where it enters the plot. */
static struct point foot_of(const struct plot *plot, double gbps)
{
    const double intensity = fmax(plot->across.low, plot->value.low / gbps);
    return (struct point){intensity, intensity * gbps};
}

static void draw_roofs(const struct plot *plot, const struct roof_lines *lines)
{
    const double peaks[] = {lines->float_gflops, lines->narrow_gflops};
    for (size_t i = 0; i < lines->slope_count; i++) {
        const double gbps = lines->slopes[i].gbps;
        for (const double *peak = peaks; peak < peaks + COUNT_OF(peaks); peak++) {
            const struct point corners[] = {
                foot_of(plot, gbps), {*peak / gbps, *peak}, {plot->across.high, *peak}};
            if (*peak > corners[0].y)
                plot_line(plot, corners, COUNT_OF(corners), STYLE_TEXT);
        }
    }
}

static void label_peak(const struct plot *plot, const char *name, double gflops)
{
    if (gflops == 0)
        return;
    const struct formatted label = formatted("%s %s", name, units_number(gflops).text);
    const struct position end = {plot->area.width, plot_row(plot, gflops)};
    if (labels_place(plot->area, end, STYLE_TEXT, label.text))
        return;
    /* On the line itself, unless a point lies there. */
    const int x = end.x - canvas_text_width(label.text) - 1;
    for (int at = int_max(x, 0); at < end.x; at++)
        if (!glyph_dots(canvas_at(plot->area, at, end.y)->glyph))
            return;
    canvas_print(plot->area, x, end.y, STYLE_TEXT, " %s", label.text);
}

/* From the foot up: above the slope if there is room, since no point lies there, or else below. */
static void label_slope(const struct plot *plot, const struct roof_slope *slope, double top)
{
    const struct formatted label =
        formatted("%s %s GB/s", slope->level, units_number(slope->gbps).text);
    const int width = canvas_text_width(label.text), ridge = plot_row(plot, top);
    const int foot = plot_row(plot, foot_of(plot, slope->gbps).y);
    for (int below = 0; below < 2; below++) {
        for (int y = foot; y > ridge; y--) {
            const double gflops =
                scale_value(&plot->value, 1 - (double)(y + !below) / plot->area.height);
            const int x = position_of(plot, gflops / slope->gbps, gflops).x;
            if (labels_try(plot->area, (struct position){below ? x + 2 : x - width - 1, y},
                           STYLE_TEXT, label.text))
                return;
        }
    }
}

static struct position position_of_point(const struct plot *plot, const struct roof_point *point)
{
    return position_of(plot, point->roof.intensity, point->gflops);
}

/* Where rows share a cell, a primary one lies on top. */
static void draw_points(const struct plot *plot, const struct roof_map *map, size_t from, size_t to)
{
    for (int primary = 0; primary < 2; primary++) {
        for (const struct roof_point *point = map->points + from; point < map->points + to;
             point++) {
            const struct position position = position_of_point(plot, point);
            if (point->is_primary != primary || !roof_map_shows(map, point))
                continue;
            if (to == map->count)
                canvas_put(plot->area, position.x, position.y, style_of_variant(point->row), U'●');
            else
                canvas_put(plot->area, position.x, position.y, primary ? STYLE_ACCENT : STYLE_FAINT,
                           U'◇');
        }
    }
}

/* Only a row that lies on top gets its name. */
static void label_newest(const struct plot *plot, const struct roof_map *map, bool primary)
{
    for (size_t i = map->newest; i < map->count; i++) {
        const struct roof_point *const point = &map->points[i];
        const struct position position = position_of_point(plot, point);
        const unsigned style = style_of_variant(point->row);
        if (point->is_primary == primary &&
            canvas_at(plot->area, position.x, position.y)->style == style)
            labels_place(plot->area, position, style | STYLE_BOLD, point->name);
    }
}

static void label_earlier(const struct plot *plot, const struct roof_map *map)
{
    for (size_t i = map->newest; i-- > 0;) {
        const struct roof_point *const point = &map->points[i];
        if (point->is_primary && roof_map_shows(map, point))
            labels_place(plot->area, position_of_point(plot, point), STYLE_FAINT,
                         roof_map_difference(map, point).text);
    }
}

static struct formatted legend_of(const struct roof_point *point, int name_width)
{
    return formatted("%-*s%s", name_width, point->name, remark_on_roof(&point->roof).text);
}

/* The newest case's rows, in the corner under the roof: the primary one, and all that fit. */
static void draw_legend(struct canvas area, const struct roof_map *map)
{
    int name_width = 0, width = 0, rows = 0;
    for (size_t i = map->newest; i < map->count; i++)
        name_width = int_max(name_width, canvas_text_width(map->points[i].name) + 1);
    for (size_t i = map->newest; i < map->count; i++)
        width = int_max(width, canvas_text_width(legend_of(&map->points[i], name_width).text));
    while (labels_fit(area, (struct position){area.width - width, area.height - 1 - rows}, width))
        rows++;
    rows = int_min(rows, (int)(map->count - map->newest));
    int y = area.height - rows;
    for (int primary = 1; primary >= 0; primary--)
        for (size_t i = map->newest; i < map->count; i++)
            if (map->points[i].is_primary == primary)
                canvas_text(area, area.width - width, y++, style_of_variant(map->points[i].row),
                            legend_of(&map->points[i], name_width).text);
}

static struct canvas draw_box(struct canvas canvas, const struct roof_map *map)
{
    const char *const title = "Roofline, GFLOP/s";
    const struct roof_point *const newest = &map->points[map->newest];
    struct case_title note = case_title(newest->workload, &newest->problem);
    const bool fits = canvas_text_width(title) + canvas_text_width(note.text) + 9 <= canvas.width;
    if (!fits && newest->workload->device != DEVICE_CPU)
        text_format(note.text, sizeof note.text, "GPU, %s", dtype_name(newest->problem.dtype));
    else if (!fits)
        text_format(note.text, sizeof note.text, "%zu thread%s", newest->problem.threads,
                    plural(newest->problem.threads));
    return box_draw(canvas, title, note.text);
}

void machine_draw_roofline(struct canvas canvas, const struct pane *pane)
{
    const struct roof_map *const map = &pane->ui->machine_log.roofs;
    if (map->count == 0) {
        box_placeholder(canvas, "Roofline", "no reliable peaks are measured yet");
        return;
    }
    const struct roof_lines lines = roof_map_lines(map);
    const struct plot plot = open_plot(draw_box(canvas, map), map, &lines);
    if (plot.area.width == 0)
        return;
    plot_label_ticks(&plot, plot.area.height / ROWS_PER_TICK + 1);
    plot_label_ends(&plot);
    scale_draw_over(scale_draw_name(box_bottom_edge(canvas, LABEL_WIDTH), "FLOP/B"), &plot.across,
                    plot.area.width);
    draw_roofs(&plot, &lines);
    draw_points(&plot, map, 0, map->newest);
    draw_points(&plot, map, map->newest, map->count);

    label_peak(&plot, "f32 peak", lines.float_gflops);
    label_peak(&plot, "int8 or bf16", lines.narrow_gflops);
    label_newest(&plot, map, true);
    for (size_t i = 0; i < lines.slope_count; i++)
        label_slope(&plot, &lines.slopes[i], top_of(&lines));
    label_newest(&plot, map, false);
    draw_legend(plot.area, map);
    label_earlier(&plot, map);
}
