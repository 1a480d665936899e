/* GFLOP/s against arithmetic intensity, both in logs, with the measured ceilings and rows. */
#include "tui/views/machine/machine.h"

#include "base/sizes.h"
#include "base/text.h"
#include "report/wording.h"
#include "tui/glyphs.h"
#include "tui/widgets/box.h"
#include "tui/widgets/labels.h"
#include "tui/widgets/paragraph.h"
#include "tui/widgets/plot.h"

enum { LABEL_WIDTH = 5, ROWS_PER_TICK = 2 };

static double top_of(const struct roof_lines *lines)
{
    return fmax(lines->float_gflops, lines->integer_gflops);
}

/* Room for every point and every ridge. The ends are round, so that they hold still. */
static void find_scales(struct plot *plot, const struct roof_map *map,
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
    plot->across = (struct scale){scale_round_down(least.x / 1.5), scale_round_up(most.x * 3), true,
                                  units_number};
    plot->value = (struct scale){scale_round_down(least.y / 1.5), scale_round_up(most.y * 1.3),
                                 true, units_number};
}

static void draw_axes(const struct canvas *box, const struct plot *plot)
{
    plot_value_axis(plot);
    plot_label(plot, plot->area.height - 1, STYLE_FAINT, plot->value.low);
    plot_inner_labels(plot, plot->area.height / ROWS_PER_TICK + 1);
    plot_label(plot, 0, STYLE_FAINT, plot->value.high);
    plot_time_axis(plot, box);

    const char *const unit = " FLOP/B ";
    const struct canvas edge =
        canvas_part(box, (struct rect){0, box->height - 1, box->width - BOX_MARGIN, 1});
    int x = int_max(0, edge.width - canvas_text_width(unit));
    /* Do not cut a tick's label in two: erase all of it. */
    while (x > 1 && canvas_at(&edge, x - 1, 0)->style == STYLE_FAINT &&
           canvas_at(&edge, x, 0)->style == STYLE_FAINT)
        x--;
    x -= x > 1 && canvas_at(&edge, x, 0)->style == STYLE_FAINT;
    canvas_repeat(&edge, x, 0, edge.width, STYLE_BORDER, U'─');
    canvas_text_right(&edge, edge.width, 0, STYLE_TEXT, unit);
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
    const double peaks[] = {lines->float_gflops, lines->integer_gflops};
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
    char text[48];
    text_format(text, sizeof text, "%s %s", name, units_number(gflops).text);
    const struct position end = {plot->area.width, plot_row(plot, gflops)};
    if (labels_place(&plot->area, end, STYLE_TEXT, text))
        return;
    /* On the line itself, unless a point lies there. */
    const int x = end.x - canvas_text_width(text) - 1;
    for (int at = int_max(x, 0); at < end.x; at++)
        if (!glyph_dots(canvas_at(&plot->area, at, end.y)->glyph))
            return;
    canvas_print(&plot->area, x, end.y, STYLE_TEXT, " %s", text);
}

/* From the foot up: above the slope if there is room, since no point lies there, or else below. */
static void label_slope(const struct plot *plot, const struct roof_slope *slope, double top)
{
    char text[48];
    text_format(text, sizeof text, "%s %s GB/s", slope->level, units_number(slope->gbps).text);
    const int width = canvas_text_width(text), ridge = plot_row(plot, top);
    const int foot = plot_row(plot, foot_of(plot, slope->gbps).y);
    for (int below = 0; below < 2; below++) {
        for (int y = foot; y > ridge; y--) {
            const double gflops =
                scale_value(&plot->value, 1 - (double)(y + !below) / plot->area.height);
            const int x = position_of(plot, gflops / slope->gbps, gflops).x;
            if (labels_try(&plot->area, (struct position){below ? x + 2 : x - width - 1, y},
                           STYLE_TEXT, text))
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
                canvas_put(&plot->area, position.x, position.y, style_of_variant(point->row), U'●');
            else
                canvas_put(&plot->area, position.x, position.y,
                           primary ? STYLE_ACCENT : STYLE_FAINT, U'◇');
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
            canvas_at(&plot->area, position.x, position.y)->style == style)
            labels_place(&plot->area, position, style | STYLE_BOLD, point->name);
    }
}

static void label_earlier(const struct plot *plot, const struct roof_map *map)
{
    for (size_t i = map->newest; i-- > 0;) {
        const struct roof_point *const point = &map->points[i];
        if (point->is_primary && roof_map_shows(map, point))
            labels_place(&plot->area, position_of_point(plot, point), STYLE_FAINT,
                         roof_map_difference(map, point).text);
    }
}

static struct case_title legend_of(const struct roof_point *point, int name_width)
{
    struct case_title line;
    text_format(line.text, sizeof line.text, "%-*s%s", name_width, point->name,
                remark_on_roof(&point->roof).text);
    return line;
}

/* The newest case's rows, in the corner under the roof: the primary one, and all that fit. */
static void draw_legend(const struct canvas *area, const struct roof_map *map)
{
    int name_width = 0, width = 0, rows = 0;
    for (size_t i = map->newest; i < map->count; i++)
        name_width = int_max(name_width, canvas_text_width(map->points[i].name) + 1);
    for (size_t i = map->newest; i < map->count; i++)
        width = int_max(width, canvas_text_width(legend_of(&map->points[i], name_width).text));
    while (labels_fit(area, (struct position){area->width - width, area->height - 1 - rows}, width))
        rows++;
    rows = int_min(rows, (int)(map->count - map->newest));
    int y = area->height - rows;
    for (int primary = 1; primary >= 0; primary--)
        for (size_t i = map->newest; i < map->count; i++)
            if (map->points[i].is_primary == primary)
                canvas_text(area, area->width - width, y++, style_of_variant(map->points[i].row),
                            legend_of(&map->points[i], name_width).text);
}

static struct canvas draw_box(const struct canvas *canvas, const struct roof_map *map)
{
    const char *const title = "Roofline, GFLOP/s";
    const struct roof_point *const newest = &map->points[map->newest];
    struct case_title note = case_title(newest->workload, &newest->problem);
    const bool fits = canvas_text_width(title) + canvas_text_width(note.text) + 9 <= canvas->width;
    if (!fits && newest->workload->device != DEVICE_CPU)
        text_format(note.text, sizeof note.text, "GPU, %s", dtype_name(newest->problem.dtype));
    else if (!fits)
        text_format(note.text, sizeof note.text, "%zu thread%s", newest->problem.threads,
                    plural(newest->problem.threads));
    return box_draw(canvas, title, note.text);
}

void machine_draw_roofline(const struct canvas *canvas, const struct pane *pane)
{
    const struct roof_map *const map = &pane->ui->machine_log.roofs;
    if (map->count == 0) {
        const struct canvas inside = box_draw(canvas, "Roofline", "");
        paragraph_placeholder(&inside, "no reliable peaks are measured yet");
        return;
    }
    const struct canvas inside = draw_box(canvas, map);
    struct rect room = canvas_rect(&inside);
    struct plot plot = {.area =
                            canvas_part(&inside, rect_take_right(&room, room.width - LABEL_WIDTH))};
    plot.labels = canvas_part(&inside, room);
    if (plot.area.width == 0)
        return;
    const struct roof_lines lines = roof_map_lines(map);
    find_scales(&plot, map, &lines);
    draw_axes(canvas, &plot);
    draw_roofs(&plot, &lines);
    draw_points(&plot, map, 0, map->newest);
    draw_points(&plot, map, map->newest, map->count);

    label_peak(&plot, "f32 peak", lines.float_gflops);
    label_peak(&plot, "8-bit mix", lines.integer_gflops);
    label_newest(&plot, map, true);
    for (size_t i = 0; i < lines.slope_count; i++)
        label_slope(&plot, &lines.slopes[i], top_of(&lines));
    label_newest(&plot, map, false);
    draw_legend(&plot.area, map);
    label_earlier(&plot, map);
}
