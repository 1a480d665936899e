#include "tui/views/live/live.h"

#include "report/remarks.h"
#include "report/wording.h"
#include "tui/widgets/bars.h"
#include "tui/widgets/box.h"

#define COOLEST_SHOWN_C 20.0
#define LEAST_SHARE_SHOWN 0.05

enum { NAME_WIDTH = 9, VALUE_WIDTH = 9, RANGE_WIDTH = 6, MOST_LANES = 5, FACTS = 3 };

/* The history from column x on, with the top of its scale, and the bottom where there is room. */
static void draw_history(struct canvas part, int x, const struct gauge *gauge,
                         const struct scale *scale, unsigned style)
{
    const int end = part.width - (part.width - x > 2 * RANGE_WIDTH ? RANGE_WIDTH : 0);
    const struct canvas chart = canvas_columns(part, x, end - x);
    bars_history(chart, gauge->history, gauge->history_count, scale, style);
    if (part.height > 1)
        canvas_print(part, end, part.height - 1, STYLE_FAINT, "┤%s",
                     scale_label(scale, scale->low).text);
    canvas_print(part, end, 0, STYLE_FAINT, "┤%s", scale_label(scale, scale->high).text);
}

static void draw_temperature(struct canvas part, const struct machine_readings *machine)
{
    const struct gauge *const gauge = &machine->temperature;
    canvas_text(part, 0, 0, STYLE_TEXT, "CPU temp");
    if (isnan(gauge->value)) {
        const struct canvas rest = canvas_columns(part, NAME_WIDTH, part.width);
        const bool fits = paragraph_height(gauge->source, rest.width) <= rest.height;
        paragraph_draw(rest, 0, STYLE_FAINT, fits ? gauge->source : "no sensor to read");
        return;
    }
    const unsigned style = style_of_band(machine->band);
    const char *const band = temperature_band_name(machine->band);
    int x = canvas_text(part, NAME_WIDTH, 0, style | STYLE_BOLD, format_celsius(gauge->value).text);
    if (part.height > 1)
        canvas_text(part, 0, 1, style, band);
    else
        x = canvas_text(part, x + 1, 0, style, band);
    const struct scale scale = {COOLEST_SHOWN_C, fmax(machine->critical_c, 2 * COOLEST_SHOWN_C),
                                false, format_celsius};
    draw_history(part, int_max(x + 1, NAME_WIDTH + VALUE_WIDTH), gauge, &scale, style);
}

/* A gauge other than the temperature. */
struct lane {
    const char *name;
    const struct gauge *gauge;
    struct quantity (*format)(double value), (*format_top)(double value);
    double least_top; /* of its scale */
};

struct lanes {
    int count;
    struct lane list[MOST_LANES];
};

static struct quantity format_events(double count)
{
    return quantity_format("%s event%s", units_count(count).text, plural((size_t)count));
}

/* Steal and pressure always get a lane, and the other gauges only if they can be read. */
static struct lanes lanes_of(const struct machine_readings *machine)
{
    const struct lane all[MOST_LANES] = {
        {"clock", &machine->frequency, format_clock, format_clock, 1},
        {"power", &machine->power, format_watts, format_watts, 1},
        {"throttle", &machine->throttlings, format_events, units_count, 1},
        {"steal", &machine->steal, units_percent, units_percent, LEAST_SHARE_SHOWN},
        {"pressure", &machine->pressure, units_percent, units_percent, LEAST_SHARE_SHOWN},
    };
    struct lanes lanes = {0};
    for (const struct lane *lane = all; lane < all + MOST_LANES; lane++)
        if (lane->format == units_percent ||
            (lane->gauge->history_count > 0 && !isnan(lane->gauge->value)))
            lanes.list[lanes.count++] = *lane;
    return lanes;
}

static void draw_lane(struct canvas part, const struct lane *lane)
{
    const struct gauge *const gauge = lane->gauge;
    const int foot = part.height - 1;
    canvas_text(part, 0, foot, STYLE_TEXT, lane->name);
    if (isnan(gauge->value)) {
        const int x = canvas_text(part, NAME_WIDTH, foot, STYLE_FAINT, "unknown");
        if (x + 2 + canvas_text_width(gauge->source) <= part.width)
            canvas_print(part, x, foot, STYLE_FAINT, ": %s", gauge->source);
        return;
    }
    double most = lane->least_top;
    for (size_t i = 0; i < gauge->history_count; i++)
        most = fmax(most, (double)gauge->history[i]);
    const int x = canvas_text(part, NAME_WIDTH, foot, STYLE_BOLD, lane->format(gauge->value).text);
    draw_history(part, int_max(x + 1, NAME_WIDTH + VALUE_WIDTH), gauge,
                 &(struct scale){0, scale_round_up(most), false, lane->format_top}, STYLE_ACCENT);
}

/* The temperature gets the spare rows, or else the lanes share them. */
static void draw_gauges(struct canvas canvas, const struct machine_readings *machine,
                        const struct lanes *lanes)
{
    const bool has_sensor = !isnan(machine->temperature.value);
    const int height = int_max(1, (canvas.height - 1) / (lanes->count + (has_sensor ? 2 : 0)));
    const int y = int_max(1, canvas.height - lanes->count * height);
    draw_temperature(canvas_rows(canvas, 0, y), machine);
    for (int i = 0; i < lanes->count && y + i * height < canvas.height; i++) {
        draw_lane(canvas_rows(canvas, y + i * height, height), &lanes->list[i]);
    }
}

/* As "! Disturbed: heat, other tasks", for a panel that has no room for the figures. */
static struct formatted short_disturbance(const struct case_result *result)
{
    if (result->conditions.disturbances)
        return formatted("! Disturbed: %s", remark_on_causes(result->conditions.disturbances).text);
    return formatted("Second try, after %s", remark_on_causes(result->first_disturbances).text);
}

static struct quantity describe_worker(const struct case_result *result)
{
    if (result->cpu < 0)
        return quantity_format("%s", result->rounds > 0 ? "not pinned" : "not started");
    return result->problem.threads > 1
               ? quantity_format("pinned to %zu CPUs", result->problem.threads)
               : quantity_format("pinned to CPU %d", result->cpu);
}

static void draw_fact(struct canvas canvas, int y, const char *name, const char *text)
{
    canvas_text(canvas, 0, y, STYLE_TEXT, name);
    canvas_text(canvas, NAME_WIDTH, y, STYLE_FAINT, text);
}

void live_machine(struct canvas canvas, const struct pane *pane)
{
    const struct device_facts *const facts = &pane->facts;
    const struct case_result *const result = &pane->snapshot.result;
    const struct quantity worker = describe_worker(result);
    const struct formatted blas = formatted("%s %s", facts->blas, facts->blas_core);

    const struct lanes lanes = lanes_of(&pane->ui->machine);
    const struct remark trouble = remark_on_disturbance(result);
    const int spare = canvas.height - 2 - 1 - lanes.count;
    const int whole_rows = paragraph_height(trouble.text, canvas.width - 2 * BOX_MARGIN);
    const int trouble_rows = whole_rows <= spare ? whole_rows : 0;
    const bool is_short = spare - trouble_rows < FACTS;
    const char *const pace = ui_is_idle(pane->ui) ? "held while idle" : "a column a second";
    const struct canvas inside = box_draw(canvas, "Machine", is_short ? worker.text : pace);
    const int y = inside.height - trouble_rows - (is_short ? 0 : FACTS);
    draw_gauges(canvas_rows(inside, 0, y), &pane->ui->machine, &lanes);
    if (!is_short) {
        draw_fact(inside, y, "CPU", facts->processor);
        draw_fact(inside, y + 1, "worker", worker.text);
        draw_fact(inside, y + 2, "BLAS",
                  case_uses_blas(result) ? blas.text : "not used by this case");
    }
    paragraph_draw(inside, inside.height - trouble_rows,
                   result->conditions.disturbances ? STYLE_WARNING : STYLE_TEXT, trouble.text);

    if ((result->conditions.disturbances || result->first_disturbances) && trouble_rows == 0)
        box_footnote(canvas, STYLE_WARNING, short_disturbance(result).text);
    else if (is_short)
        box_footnote(canvas, STYLE_FAINT, case_uses_blas(result) ? blas.text : "");
    else if (!isnan(pane->ui->machine.temperature.value))
        box_footnote(canvas, STYLE_FAINT, pane->ui->machine.temperature.source);
}
