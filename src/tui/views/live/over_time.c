/* Latency over time: of every row, or with --watch of one, with the temperature and events. */
#include "tui/views/live/live.h"

#include "tui/widgets/box.h"
#include "tui/widgets/plot.h"

#define TIME_STEP_S 20.0
#define HEAT_STEP_C 10.0

enum {
    LABEL_WIDTH = 8,
    VALUES_WIDTH = 72,
    TITLE_TRIM = 9,
    ROWS_PER_LABEL = 3,
    LEAST_HEIGHT_FOR_HEAT = 6,
    TALLEST_HEAT = 5
};

/* Later ones lie on top. */
static const struct {
    const char *glyph, *name;
    unsigned style;
} marks[MOMENT_MARK_COUNT] = {
    [MOMENT_STALLED] = {"○", "brief stall", STYLE_TEXT},
    [MOMENT_DISTURBED] = {"!", "disturbed", STYLE_WARNING},
    [MOMENT_COOLING] = {"▓", "cooling", STYLE_ACCENT},
    [MOMENT_RELOADED] = {"▴", "reload", STYLE_GOOD},
};

struct line {
    struct point points[WATCH_LOG_MOMENTS];
    double least, most, newest; /* NaN without a point */
};

/* The tail is the p99, or the slowest call in a second that has too few calls for one. */
struct lines {
    struct line p50, tail, p99, heat;
    bool has_slowest, is_newest_slowest;
};

static void extend(struct line *line, size_t index, double seconds, double value)
{
    if (index == 0)
        line->least = line->most = line->newest = NAN;
    line->points[index] = (struct point){seconds, value};
    line->least = fmin(line->least, value);
    line->most = fmax(line->most, value);
    line->newest = isnan(value) ? line->newest : value;
}

static void trace(struct lines *lines, const struct watch_log *watch_log, size_t column)
{
    lines->has_slowest = lines->is_newest_slowest = false;
    for (size_t i = 0; i < watch_log->count; i++) {
        const struct moment *const moment = &watch_log->moments[i];
        const struct period_latency ns =
            column < MAX_VARIANTS ? moment->ns[column] : UNKNOWN_PERIOD_LATENCY;
        extend(&lines->p50, i, moment->seconds, (double)ns.p50);
        extend(&lines->p99, i, moment->seconds, (double)ns.p99);
        extend(&lines->tail, i, moment->seconds, period_tail(ns));
        if (!isnan(ns.p50))
            lines->is_newest_slowest = isnan(ns.p99);
        lines->has_slowest |= lines->is_newest_slowest;
        extend(&lines->heat, i, moment->seconds, moment->celsius);
    }
}

static struct quantity format_time(double seconds)
{
    return units_minutes(fabs(seconds) * NS_PER_S);
}

/* The ends move in steps, so that the plot does not jitter. */
static struct scale time_axis_of(const struct watch_log *watch_log)
{
    const double first = floor(watch_log->moments[0].seconds / TIME_STEP_S);
    const double last = floor(watch_log->moments[watch_log->count - 1].seconds / TIME_STEP_S);
    return (struct scale){TIME_STEP_S * first, TIME_STEP_S * (last + 1), false, format_time};
}

static struct plot begin(struct canvas part, struct scale value, const struct watch_log *watch_log)
{
    const struct plot plot = plot_open(part, LABEL_WIDTH, time_axis_of(watch_log), value);
    if (part.height >= 2 * ROWS_PER_LABEL)
        plot_label_ticks(&plot, part.height / ROWS_PER_LABEL);
    plot_label_ends(&plot);
    return plot;
}

static void draw_heat(struct canvas part, const struct line *heat,
                      const struct watch_log *watch_log)
{
    const struct scale scale = {HEAT_STEP_C * floor(heat->least / HEAT_STEP_C),
                                HEAT_STEP_C * (floor(heat->most / HEAT_STEP_C) + 1), false,
                                format_celsius};
    const struct plot plot = begin(part, scale, watch_log);
    plot_line(&plot, heat->points, watch_log->count, STYLE_BAD);
}

/* What a row of events shows. */
struct events {
    unsigned marks;
    bool has_window;
};

/* A row between the plots. A cool-down is marked for as long as it lasted. */
static struct events draw_events(struct canvas row, const struct watch_log *watch_log,
                                 const struct case_result *result)
{
    const struct canvas area = canvas_part(row, (struct rect){LABEL_WIDTH, 0, row.width, 1});
    const struct scale time = time_axis_of(watch_log);
    unsigned columns[CANVAS_MAX_SIDE] = {0};
    for (size_t i = 0; i < watch_log->count && area.width > 0; i++) {
        const struct moment *const moment = &watch_log->moments[i];
        const double from = moment->seconds - (moment->marks >> MOMENT_COOLING & 1);
        for (int x = scale_step(&time, from, area.width);
             x <= scale_step(&time, moment->seconds, area.width); x++)
            columns[x] |= moment->marks;
    }
    canvas_text_right(row, LABEL_WIDTH - 1, 0, STYLE_FAINT, "events");
    canvas_put(row, LABEL_WIDTH - 1, 0, STYLE_BORDER, U'│');

    const double end = watch_log->moments[watch_log->count - 1].seconds;
    const int first = scale_step(&time, watch_log_window_start(watch_log, result), area.width);
    struct events drawn = {0};
    for (int x = 0; x < area.width; x++) {
        enum moment_mark mark = 0;
        while (columns[x] >> (mark + 1))
            mark++;
        if (columns[x]) {
            canvas_text(area, x, 0, marks[mark].style | STYLE_BOLD, marks[mark].glyph);
            drawn.marks |= 1U << mark;
        } else if (result->window_ns > 0 && x >= first && x <= scale_step(&time, end, area.width)) {
            canvas_put(area, x, 0, STYLE_ACCENT, U'━');
            drawn.has_window = true;
        } else {
            canvas_put(area, x, 0, STYLE_BORDER, area.ascii ? '-' : U'┈');
        }
    }
    return drawn;
}

/* Returns the column after it. What does not fit whole is left out. */
static int add_key(struct canvas row, int x, unsigned style, const char *glyph, const char *text)
{
    if (x + 2 + canvas_text_width(text) > row.width)
        return x;
    canvas_text(row, x, 0, style, glyph);
    return canvas_text(row, x + 2, 0, STYLE_TEXT, text) + 2;
}

static struct formatted with_value(const char *name, double ns, bool shows_it)
{
    return formatted("%s%s%s", name, shows_it ? " " : "", shows_it ? units_duration(ns).text : "");
}

/* Lists only what is on the plot. The values are those of its last point. */
static void draw_legend(struct canvas row, const struct lines *lines, struct events events,
                        unsigned style, bool has_heat)
{
    const bool has_values = row.width >= VALUES_WIDTH;
    int x =
        has_values && !isnan(lines->p50.most) ? canvas_text(row, 0, 0, STYLE_FAINT, "newest: ") : 0;
    if (!isnan(lines->p50.most))
        x = add_key(row, x, style, "●", with_value("median", lines->p50.newest, has_values).text);
    if (!isnan(lines->p99.most))
        x = add_key(
            row, x, STYLE_FAINT, "●",
            with_value("p99", lines->tail.newest, has_values && !lines->is_newest_slowest).text);
    if (lines->has_slowest)
        x = add_key(
            row, x, STYLE_TEXT, "●",
            with_value("slowest call", lines->tail.newest, has_values && lines->is_newest_slowest)
                .text);
    if (has_heat)
        x = add_key(row, x, STYLE_BAD, "●", format_celsius(lines->heat.newest).text);
    for (enum moment_mark mark = MOMENT_STALLED + 1; mark < MOMENT_MARK_COUNT; mark++)
        if (events.marks & 1U << mark)
            x = add_key(row, x, marks[mark].style | STYLE_BOLD, marks[mark].glyph,
                        marks[mark].name);
    if (events.has_window)
        x = add_key(row, x, STYLE_ACCENT, "━", "in the table");
    if (events.marks & 1U << MOMENT_STALLED)
        add_key(row, x, marks[MOMENT_STALLED].style, marks[MOMENT_STALLED].glyph,
                marks[MOMENT_STALLED].name);
}

/* The longest that fits on the top edge. */
static const char *note_for(const struct lines *lines, int room)
{
    static const char *const of_p99[] = {"a point a second; 1 call in 100 is slower than the p99",
                                         "1 call in 100 is over the p99", ""};
    static const char *const of_slowest[] = {
        "the slowest call stands in where a second has too few for a p99", "a p99 needs 100 calls",
        ""};
    const char *const *note = lines->has_slowest ? of_slowest : of_p99;
    while (**note && canvas_text_width(*note) > room)
        note++;
    return *note;
}

static void draw_watch(struct canvas canvas, const struct pane *pane)
{
    const struct watch_log *const watch_log = &pane->watch_log;
    const size_t row = live_of(pane)->selected;
    const char *const name = pane->snapshot.result.variants[row].variant.name;
    const struct formatted title = formatted("Latency over time: %s", name);
    if (watch_log->count == 0) {
        const struct canvas empty = box_draw(canvas, title.text, "");
        if (pane->snapshot.result.rounds == 0)
            live_no_samples(empty, pane);
        else
            paragraph_placeholder(empty, "a point for each second");
        return;
    }
    struct lines lines;
    trace(&lines, watch_log, watch_log_column(watch_log, name));
    const struct scale scale =
        scale_of_durations(lines.p50.least, fmax(lines.p50.most, lines.tail.most));
    const struct formatted heading =
        formatted("%s%s", title.text, scale.logarithmic ? ", log axis" : "");
    const struct canvas inside =
        box_draw(canvas, heading.text,
                 note_for(&lines, canvas.width - canvas_text_width(heading.text) - TITLE_TRIM));
    const bool has_heat = !isnan(lines.heat.most) && inside.height >= LEAST_HEIGHT_FOR_HEAT;

    struct rect room = canvas_rect(inside);
    const struct canvas legend = canvas_part(inside, rect_take_top(&room, 1));
    const struct canvas heat = canvas_part(
        inside,
        rect_take_bottom(&room, has_heat ? int_clamp(inside.height / 4, 1, TALLEST_HEAT) : 0));
    const struct canvas events = canvas_part(inside, rect_take_bottom(&room, 1));
    const struct canvas latency = canvas_part(inside, room);
    draw_legend(legend, &lines, draw_events(events, watch_log, &pane->snapshot.result),
                style_of_variant(row), has_heat);
    if (has_heat)
        draw_heat(heat, &lines.heat, watch_log);
    const struct plot plot = begin(latency, scale, watch_log);
    plot_line(&plot, lines.tail.points, watch_log->count, STYLE_TEXT);
    plot_line(&plot, lines.p99.points, watch_log->count, STYLE_FAINT);
    plot_line(&plot, lines.p50.points, watch_log->count, style_of_variant(row));
    plot_time_axis(&plot, canvas);
    if (isnan(lines.p50.most)) {
        canvas_clear(latency);
        live_no_samples(latency, pane);
    }
}

static void draw_names(struct canvas canvas, const struct pane *pane)
{
    const struct case_result *const result = &pane->snapshot.result;
    int x = canvas.width - (int)result->row_count * (live_name_width(pane) + 4) - BOX_MARGIN;
    for (size_t row = 0; row < result->row_count && x > 44; row++)
        if (live_has_samples(&result->variants[row]))
            x = canvas_print(canvas, x, 0, style_of_variant(row), " ● %s ",
                             result->variants[row].variant.name);
}

static void draw_timeline(struct canvas canvas, const struct pane *pane)
{
    const struct snapshot *const snapshot = &pane->snapshot;
    const size_t rows = snapshot->result.row_count;
    double least = NAN, most = NAN;
    for (size_t row = 0; row < rows; row++) {
        const struct trace *const trace = &snapshot->plots[row].latency;
        for (size_t i = 0; i < trace->count && !snapshot->result.variants[row].failed; i++) {
            least = fmin(least, (double)trace->points[i].value);
            most = fmax(most, (double)trace->points[i].value);
        }
    }
    const struct scale scale = scale_of_durations(least, most);
    const struct canvas inside = box_draw(
        canvas, scale.logarithmic ? "Latency over time, log axis" : "Latency over time", "");
    if (isnan(least)) {
        live_no_samples(inside, pane);
        return;
    }
    draw_names(canvas, pane);

    const struct plot plot = plot_begin(
        inside, LABEL_WIDTH, plot_seconds((double)snapshot->result.sampled_ns / 1e9), scale);
    for (size_t i = 1; i <= rows; i++) {
        const size_t row = (live_of(pane)->selected + i) % rows; /* the selected one last, on top */
        if (!snapshot->result.variants[row].failed)
            plot_trace(&plot, &snapshot->plots[row].latency, style_of_variant(row), false);
    }
    plot_time_axis(&plot, canvas);
}

void live_over_time(struct canvas canvas, const struct pane *pane)
{
    (pane->form.options.watch ? draw_watch : draw_timeline)(canvas, pane);
}
