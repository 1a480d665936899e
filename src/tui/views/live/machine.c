/* Whether the machine disturbs the case, who else uses the CPUs, and the sensors. */
#include "tui/views/live/live.h"

#include "report/remarks.h"
#include "tui/widgets/bars.h"
#include "tui/widgets/box.h"
#include "tui/widgets/cores.h"

#define COOLEST_SHOWN_C 20.0
#define LEAST_SHARE_SHOWN 0.05

enum {
    NAME_WIDTH = 16,
    TERM_WIDTH = 11,
    WORDY_WIDTH = 60,
    VALUE_WIDTH = 12,
    RANGE_WIDTH = 6,
    LEAST_HISTORY = 4,
    MOST_SENSORS = 4,
    MOST_CORES_ROWS = 4,
};

struct lane {
    const char *name, *term; /* in plain words, and as other tools call it */
    const struct gauge *gauge;
    struct quantity (*format)(double value), (*format_top)(double value);
    double low, least_top; /* of its scale */
    unsigned style;
    const char *state; /* follows the value, or is NULL */
};

static struct quantity format_events(double count)
{
    return quantity_format("%s time%s", units_count(count).text, plural((size_t)count));
}

static struct quantity format_cpus(double cpus)
{
    return quantity_format("%.1f CPUs", cpus);
}

static int name_width(struct canvas part)
{
    return NAME_WIDTH + (part.width >= WORDY_WIDTH ? TERM_WIDTH : 0);
}

/* With the top of its scale, and the bottom where there is room. */
static void draw_history(struct canvas part, const struct lane *lane)
{
    const struct gauge *const gauge = lane->gauge;
    double most = lane->least_top;
    for (size_t i = 0; i < gauge->history_count; i++)
        most = fmax(most, (double)gauge->history[i]);
    const struct scale scale = {lane->low, most > lane->least_top ? scale_round_up(most) : most,
                                false, lane->format_top};
    const int end = part.width - RANGE_WIDTH;
    if (end < LEAST_HISTORY)
        return;
    bars_history(canvas_columns(part, 0, end), gauge->history, gauge->history_count, &scale,
                 lane->style);
    if (part.height > 1)
        canvas_print(part, end, part.height - 1, STYLE_FAINT, "┤%s",
                     scale_label(&scale, scale.low).text);
    canvas_print(part, end, 0, STYLE_FAINT, "┤%s", scale_label(&scale, scale.high).text);
}

static void draw_lane(struct canvas part, const struct lane *lane)
{
    const struct gauge *const gauge = lane->gauge;
    const int foot = part.height - 1, left = name_width(part);
    int x = canvas_text(part, 0, foot, STYLE_TEXT, lane->name);
    if (*lane->term && left > NAME_WIDTH)
        canvas_print(part, x + 1, foot, STYLE_FAINT, "(%s)", lane->term);
    if (isnan(gauge->value)) {
        const bool fits = left + canvas_text_width(gauge->source) <= part.width;
        canvas_text(part, left, foot, STYLE_FAINT,
                    fits && *gauge->source ? gauge->source : "unknown");
        return;
    }
    x = canvas_text(part, left, foot, STYLE_BOLD | (lane->state ? lane->style : STYLE_TEXT),
                    lane->format(gauge->value).text);
    if (lane->state)
        x = canvas_text(part, x + 1, foot, lane->style, lane->state);
    draw_history(canvas_columns(part, int_max(x + 1, left + VALUE_WIDTH), part.width), lane);
}

struct sensors {
    int count;
    struct lane list[MOST_SENSORS];
};

static struct lane temperature_lane(const struct machine_readings *machine)
{
    return (struct lane){"CPU temperature",
                         "",
                         &machine->temperature,
                         format_celsius,
                         format_celsius,
                         COOLEST_SHOWN_C,
                         fmax(machine->critical_c, 2 * COOLEST_SHOWN_C),
                         style_of_band(machine->band),
                         temperature_band_name(machine->band)};
}

/* Those that can be read. */
static struct sensors sensors_of(const struct machine_readings *machine)
{
    const struct lane all[MOST_SENSORS] = {
        temperature_lane(machine),
        {"CPU clock", "", &machine->frequency, format_clock, format_clock, 0, 1,
         .style = STYLE_ACCENT},
        {"power", "", &machine->power, format_watts, format_watts, 0, 1, .style = STYLE_ACCENT},
        {"slowed by heat", "throttled", &machine->throttlings, format_events, units_count, 0, 1,
         .style = STYLE_ACCENT},
    };
    struct sensors sensors = {0};
    for (const struct lane *lane = all; lane < all + MOST_SENSORS; lane++)
        if (lane->gauge->history_count > 0 && !isnan(lane->gauge->value))
            sensors.list[sensors.count++] = *lane;
    return sensors;
}

/* Only the values whose units say what they are. */
static void draw_sensors_in_a_row(struct canvas row, const struct sensors *sensors)
{
    int x = 0;
    for (const struct lane *lane = sensors->list; lane < sensors->list + sensors->count; lane++) {
        const struct formatted text =
            formatted("%s%s%s", lane->format(lane->gauge->value).text, lane->state ? " " : "",
                      lane->state ? lane->state : "");
        if (lane->format != format_events && x + canvas_text_width(text.text) <= row.width)
            x = canvas_text(row, x, 0, lane->state ? lane->style : STYLE_TEXT, text.text) + 2;
    }
}

/* For the bottom edge, where the whole sentence has no room or there is none. */
static void draw_status(struct canvas canvas, const struct case_result *result)
{
    const struct conditions *const conditions = &result->conditions;
    if (conditions->disturbances)
        box_footnote(
            canvas, STYLE_WARNING,
            formatted("Disturbed: %s", conditions->intruder.pid
                                           ? remark_on_neighbour(&conditions->intruder).text
                                           : remark_on_causes(conditions->disturbances).text)
                .text);
    else if (result->first_disturbances)
        box_footnote(
            canvas, STYLE_TEXT,
            formatted("Second try, after %s", remark_on_causes(result->first_disturbances).text)
                .text);
    else if (result->rounds > 0)
        box_footnote(canvas, STYLE_GOOD, "not disturbed");
}

static void draw_fact(struct canvas row, const char *name, const char *text)
{
    const int x = canvas_text(row, 0, 0, STYLE_TEXT, name);
    canvas_text(row, int_clamp(row.width - canvas_text_width(text), x + 1, name_width(row)), 0,
                STYLE_FAINT, text);
}

static void draw_busiest(struct canvas row, const struct machine_readings *machine)
{
    const struct remark name = machine->neighbour_count > 0
                                   ? remark_on_neighbour(&machine->neighbours[0])
                                   : (struct remark){"cannot be seen"};
    const char *const label = "  busiest";
    draw_fact(row, canvas_text_width(label) + canvas_text_width(name.text) < row.width ? label : "",
              name.text);
}

static void explain_mark(struct canvas canvas, const char *title, const struct case_result *result)
{
    const int room = canvas.width - 2 * BOX_MARGIN - canvas_text_width(title) - 2;
    const char *text = " " CORES_MARK " measures here ";
    if (result->cpu < 0 && result->rounds > 0)
        text = " " CORES_MARK " unpinned ";
    else if (canvas_text_width(text) > room)
        text = " " CORES_MARK " loraprof ";
    if (canvas_text_width(text) <= room)
        canvas_text_right(canvas, canvas.width - BOX_MARGIN, 0, STYLE_ACCENT, text);
}

/* The rows that each part gets. */
struct rows {
    int trouble, cores, others, busiest, sensors, steal, pressure, no_sensor, facts;
};

/* In the order of their importance. The gauges share what is left over. */
static struct rows share_rows(struct canvas inside, const struct machine_readings *machine,
                              const char *trouble, int sensors)
{
    int spare = inside.height;
    struct rows rows = {.cores = take_rows(&spare, 1)};
    rows.others = take_rows(&spare, 1);
    rows.sensors = take_rows(&spare, sensors > 0);
    rows.trouble = take_rows(&spare, paragraph_height(trouble, inside.width));
    rows.busiest =
        take_rows(&spare, machine->neighbour_count > 0 || machine->are_neighbours_unseen);
    rows.steal = take_rows(&spare, 1);
    rows.pressure = take_rows(&spare, 1);
    rows.sensors += take_rows(&spare, int_max(0, sensors - 1));
    rows.cores += take_rows(
        &spare,
        cores_height(&machine->cpus, inside.width, int_min(spare + 1, MOST_CORES_ROWS)) - 1);
    rows.no_sensor = take_rows(&spare, isnan(machine->temperature.value));
    rows.facts = take_rows(&spare, 2);

    const int more = spare / (3 + sensors);
    rows.others += more;
    rows.steal += more;
    rows.pressure += more;
    rows.sensors += more * sensors;
    return rows;
}

static struct canvas next_rows(struct canvas inside, struct rect *room, int rows)
{
    return canvas_part(inside, rect_take_top(room, rows));
}

void live_machine(struct canvas canvas, const struct pane *pane)
{
    const struct machine_readings *const machine = &pane->ui->machine;
    const struct device_facts *const facts = &pane->facts;
    const struct case_result *const result = &pane->snapshot.result;
    const struct remark trouble = remark_on_disturbance(result);
    const struct sensors sensors = sensors_of(machine);
    /* The Load view has this panel too, with no case and no worker. */
    const bool has_case = result->workload;
    const cpu_set_t workers = has_case ? ui_worker_cpus(pane->ui) : (cpu_set_t){{0}};
    /* An idle screen does not read the sensors. */
    const char *const held =
        canvas.width >= WORDY_WIDTH ? "Machine, when last measuring" : "Machine (held)";
    const char *const title = has_case && ui_is_idle(pane->ui) ? held : "Machine";
    const struct canvas inside = box_draw(canvas, title, "");
    const struct rows rows = share_rows(inside, machine, trouble.text, sensors.count);
    struct rect room = canvas_rect(inside);

    paragraph_draw(next_rows(inside, &room, rows.trouble), 0,
                   result->conditions.disturbances ? STYLE_WARNING : STYLE_TEXT, trouble.text);
    if (rows.trouble == 0 || !(result->conditions.disturbances || result->first_disturbances))
        draw_status(canvas, result);
    if (cores_draw(next_rows(inside, &room, rows.cores), &machine->cpus, &workers))
        explain_mark(canvas, title, result);

    draw_lane(next_rows(inside, &room, rows.others),
              &(struct lane){"other programs", "", &machine->other_load, format_cpus, units_number,
                             0, 1, .style = STYLE_ACCENT});
    draw_busiest(next_rows(inside, &room, rows.busiest), machine);
    draw_lane(next_rows(inside, &room, rows.pressure),
              &(struct lane){"waiting for CPU", "pressure", &machine->pressure, units_percent,
                             units_percent, 0, LEAST_SHARE_SHOWN, .style = STYLE_ACCENT});
    draw_lane(next_rows(inside, &room, rows.steal),
              &(struct lane){"lost to VM host", "steal", &machine->steal, units_percent,
                             units_percent, 0, LEAST_SHARE_SHOWN, .style = STYLE_ACCENT});

    const struct lane temperature = temperature_lane(machine);
    draw_lane(next_rows(inside, &room, rows.no_sensor), &temperature);
    if (rows.sensors < sensors.count)
        draw_sensors_in_a_row(next_rows(inside, &room, rows.sensors), &sensors);
    for (int i = 0; i < sensors.count && rows.sensors >= sensors.count; i++)
        draw_lane(next_rows(inside, &room, rows.sensors / sensors.count), &sensors.list[i]);

    const struct canvas foot = canvas_part(inside, rect_take_bottom(&room, rows.facts));
    draw_fact(canvas_rows(foot, 0, 1), "processor", facts->processor);
    if (has_case)
        draw_fact(canvas_rows(foot, 1, 1), "BLAS",
                  case_uses_blas(result) ? formatted("%s %s", facts->blas, facts->blas_core).text
                                         : "not used by this case");
}
