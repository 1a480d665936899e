/* Latency and the sensors, in lanes above one time axis. */
#include "tui/views/machine/machine.h"

#include "machine/readings.h"
#include "tui/widgets/box.h"
#include "tui/widgets/plot.h"

enum {
    LABEL_WIDTH = 8,
    MAIN_LANES = 5,        /* shown even when cramped; more need ROOMY_HEIGHT each */
    LEAST_LANE_HEIGHT = 3, /* this and the next include the title */
    ROOMY_HEIGHT = 5,
    BANDED_HEIGHT = 4, /* of a plot that has lines where the bands start */
    WINDOW_STEP_S = 30,
};

static struct quantity format_age(double seconds)
{
    return quantity_format("%.0f s", seconds);
}

/* In seconds before the newest reading. It grows in steps with the history. */
static struct scale window_of(const struct machine_readings *readings)
{
    const double span = fmax(1, (double)readings->temperature.history_count - 1);
    const double step = span > WINDOW_STEP_S / 2.0 ? WINDOW_STEP_S : WINDOW_STEP_S / 2.0;
    const double seconds = step * ceil(span / step);
    return (struct scale){-seconds, 0, false, format_age};
}

/* A box that shares its top edge with the lane above. */
struct lane_box {
    struct canvas edge, inside;
    int x; /* on the edge, after what has been written there */
};

static struct lane_box begin_lane(struct canvas box, bool is_first, const char *title)
{
    const struct lane_box lane = {
        canvas_part(box, (struct rect){BOX_MARGIN, 0, box.width - 2 * BOX_MARGIN, 1}),
        box_draw(box, title, ""), canvas_text_width(title) + 2};
    if (!is_first) {
        canvas_put(box, 0, 0, STYLE_BORDER, box.ascii ? '+' : U'├');
        canvas_put(box, box.width - 1, 0, STYLE_BORDER, box.ascii ? '+' : U'┤');
    }
    return lane;
}

/* These leave out what does not fit. */
static void add_word(struct lane_box *lane, unsigned style, const char *text)
{
    if (lane->x + canvas_text_width(text) < lane->edge.width)
        lane->x = canvas_print(lane->edge, lane->x, 0, style, "%s ", text);
}

static bool add_note(const struct lane_box *lane, unsigned style, const char *text)
{
    const int x = lane->edge.width - canvas_text_width(text) - 2;
    if (x > lane->x)
        canvas_print(lane->edge, x, 0, style, " %s ", text);
    return x > lane->x;
}

/* A cell has one colour, so it takes the band of its hottest reading. */
static void draw_bands(const struct plot *plot, const struct trace *trace, double critical_c)
{
    enum temperature_band bands[CANVAS_MAX_SIDE] = {BAND_UNKNOWN};
    for (size_t i = 0; i < trace->count; i++) {
        const struct trace_point *const point = &trace->points[i];
        const enum temperature_band band =
            temperature_band(&(struct temperature){(double)point->value, critical_c, ""});
        const int last = scale_step(&plot->across, (double)point->seconds, plot->area.width);
        for (int x = scale_step(&plot->across, (double)point->seconds - 0.999, plot->area.width);
             x <= last; x++)
            bands[x] = band > bands[x] ? band : bands[x];
    }
    for (int x = 0; x < plot->area.width; x++)
        for (int y = 0; y < plot->area.height; y++)
            if (canvas_at(plot->area, x, y)->glyph != ' ')
                canvas_at(plot->area, x, y)->style = style_of_band(bands[x]);
    if (plot->area.height < BANDED_HEIGHT)
        return;
    if (plot_row(plot, WARM_FROM_C) != plot_row(plot, HOT_ABOVE_C))
        plot_target(plot, WARM_FROM_C, STYLE_WARNING);
    plot_target(plot, HOT_ABOVE_C, STYLE_BAD);
    plot_target(plot, critical_c, STYLE_BAD);
}

static void draw_sensor(struct canvas box, const struct lane *kind, const struct ui *ui)
{
    const struct gauge *const gauge = kind->gauge;
    struct lane_box lane = begin_lane(box, false, kind->title);
    const unsigned style = kind->has_bands ? style_of_band(ui->machine.band) : kind->style;
    if (isnan(gauge->value))
        add_word(&lane, STYLE_WARNING, "unknown");
    else
        add_word(&lane, style | STYLE_BOLD, kind->scale.format(gauge->value).text);
    if (kind->has_bands && !isnan(gauge->value))
        add_word(&lane, style, temperature_band_name(ui->machine.band));
    const struct case_result *const running =
        ui_is_idle(ui) ? NULL : &ui->measuring->snapshot.result;
    if (!kind->has_bands || !running || running->phase != PHASE_COOLING ||
        !add_note(&lane, STYLE_WARNING, remark_on_cooling(running).text))
        add_note(&lane, STYLE_FAINT,
                 kind->meaning && !isnan(gauge->value) ? kind->meaning : gauge->source);

    struct trace trace = {.count = gauge->history_count};
    for (size_t i = 0; i < trace.count; i++)
        trace.points[i] = (struct trace_point){.seconds = (float)(i + 1) - (float)trace.count,
                                               .value = gauge->history[i]};
    const struct plot plot =
        plot_begin(lane.inside, LABEL_WIDTH, window_of(&ui->machine), kind->scale);
    plot_trace(&plot, &trace, kind->style, true);
    if (kind->has_bands && plot.area.width > 0)
        draw_bands(&plot, &trace, ui->machine.critical_c);
}

/* Each period is a point, and a pause a gap before it. */
struct latency_lines {
    size_t count;
    struct point medians[2 * TIMELINE_PERIODS], tails[2 * TIMELINE_PERIODS],
        p99s[2 * TIMELINE_PERIODS];
    double least, most; /* NaN if there is no point */
};

static void trace_latency(struct latency_lines *lines, const struct ui *ui, size_t variant)
{
    const struct latency_log *const log = &ui->machine_log.latency;
    lines->count = 0;
    lines->least = lines->most = NAN;
    for (size_t i = 0; i < log->count; i++) {
        const struct period *const period = &log->periods[i].period;
        const double seconds = (double)log->periods[i].poll - (double)ui->machine.polls;
        if (seconds < window_of(&ui->machine).low)
            continue;
        if (period->marks & (PERIOD_PAUSED | PERIOD_COOLED)) {
            lines->medians[lines->count] = lines->tails[lines->count] = lines->p99s[lines->count] =
                (struct point){NAN, NAN};
            lines->count++;
        }
        const double median = (double)period->ns[variant].p50,
                     tail = period_tail(period->ns[variant]);
        lines->p99s[lines->count] = (struct point){seconds, (double)period->ns[variant].p99};
        lines->medians[lines->count] = (struct point){seconds, median};
        lines->tails[lines->count++] = (struct point){seconds, tail};
        lines->least = fmin(lines->least, median);
        lines->most = fmax(lines->most, fmax(median, tail));
    }
}

static void draw_latency(struct canvas box, const struct pane *pane)
{
    const struct ui *const ui = pane->ui;
    const struct latency_log *const log = &ui->machine_log.latency;
    const size_t variant = machine_variant(pane);
    struct lane_box lane = begin_lane(box, true, "Latency");
    struct latency_lines lines;
    trace_latency(&lines, ui, variant);
    if (lines.count == 0 || isnan(lines.least)) {
        paragraph_placeholder(lane.inside, ui_is_idle(ui) ? "idle: press 1, then w, to watch a case"
                                                          : "a case shows after its first second");
        return;
    }
    const unsigned style = style_of_variant(variant);
    add_word(&lane, style, log->names[variant]);
    const double median = lines.medians[lines.count - 1].y, tail = lines.tails[lines.count - 1].y;
    add_word(&lane, style | STYLE_BOLD, formatted("p50 %s", units_duration(median).text).text);
    const bool has_p99 = !isnan(lines.p99s[lines.count - 1].y);
    add_word(&lane, has_p99 ? STYLE_FAINT : STYLE_TEXT,
             formatted("%s %s", has_p99 ? "p99" : "slowest", units_duration(tail).text).text);
    const struct plot plot = plot_begin(lane.inside, LABEL_WIDTH, window_of(&ui->machine),
                                        scale_of_durations(lines.least, lines.most));
    if (plot.value.logarithmic)
        add_word(&lane, STYLE_FAINT, "log axis");
    add_note(&lane, STYLE_FAINT, log->title.text);
    plot_line(&plot, lines.tails, lines.count, STYLE_TEXT);
    plot_line(&plot, lines.p99s, lines.count, STYLE_FAINT);
    plot_line(&plot, lines.medians, lines.count, style);
}

/* Spare rows go to the upper lanes. */
void machine_draw_history(struct canvas canvas, const struct pane *pane)
{
    const int rows = canvas.height - 1;
    const int most = int_max(int_min(rows / LEAST_LANE_HEIGHT, MAIN_LANES), rows / ROOMY_HEIGHT);
    const struct lanes lanes = lanes_choose(&pane->ui->machine, (size_t)int_max(0, most - 1));
    const int count = (int)lanes.count + 1;
    for (int i = 0, y = 0; i < count; i++) {
        const int height = rows / count + (i < rows % count);
        const struct canvas box = canvas_rows(canvas, y, height + 1);
        if (i == 0)
            draw_latency(box, pane);
        else
            draw_sensor(box, &lanes.list[i - 1], pane->ui);
        y += height;
    }
    const struct canvas axis = box_bottom_edge(canvas, LABEL_WIDTH);
    const struct scale window = window_of(&pane->ui->machine);
    scale_draw_over(scale_draw_name(axis, "now"), &window, axis.width);
}
