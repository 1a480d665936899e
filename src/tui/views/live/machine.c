#include "tui/views/live/live.h"

#include "advice/remarks.h"
#include "base/text.h"
#include "tui/widgets/bars.h"
#include "tui/widgets/box.h"
#include "tui/widgets/paragraph.h"

#define COOLEST_SHOWN_C 20.0
#define LEAST_SHARE_SHOWN 0.05

enum { NAME_WIDTH = 9, VALUE_WIDTH = 6, RANGE_WIDTH = 6, GAUGES = 3, FACTS = 3 };

static struct quantity format_celsius(double celsius)
{
    struct quantity quantity;
    text_format(quantity.text, sizeof quantity.text, "%.0f°C", celsius);
    return quantity;
}

/* The history from column x on, with the top of its scale, and the bottom where there is room. */
static void draw_history(const struct canvas *part, int x, const struct gauge *gauge,
                         const struct scale *scale, unsigned style)
{
    const int end = part->width - (part->width - x > 2 * RANGE_WIDTH ? RANGE_WIDTH : 0);
    const struct canvas chart = canvas_part(part, (struct rect){x, 0, end - x, part->height});
    bars_history(&chart, gauge->history, gauge->history_count, scale, style);
    if (part->height > 1)
        canvas_print(part, end, part->height - 1, STYLE_FAINT, "┤%s",
                     scale_label(scale, scale->low).text);
    canvas_print(part, end, 0, STYLE_FAINT, "┤%s", scale_label(scale, scale->high).text);
}

static void draw_temperature(const struct canvas *part, const struct machine_readings *machine)
{
    static const unsigned styles[] = {[BAND_UNKNOWN] = STYLE_TEXT,
                                      [BAND_NORMAL] = STYLE_GOOD,
                                      [BAND_WARM] = STYLE_WARNING,
                                      [BAND_HOT] = STYLE_BAD,
                                      [BAND_CRITICAL] = STYLE_BAD};
    const struct gauge *const gauge = &machine->temperature;
    canvas_text(part, 0, 0, STYLE_TEXT, "CPU temp");
    if (isnan(gauge->value)) {
        const struct canvas rest =
            canvas_part(part, (struct rect){NAME_WIDTH, 0, part->width, part->height});
        const bool fits = paragraph_height(gauge->source, rest.width) <= rest.height;
        paragraph_draw(&rest, 0, STYLE_FAINT, fits ? gauge->source : "no sensor to read");
        return;
    }
    const unsigned style = styles[machine->band];
    const char *const band = temperature_band_name(machine->band);
    int x = canvas_text(part, NAME_WIDTH, 0, style | STYLE_BOLD, format_celsius(gauge->value).text);
    if (part->height > 1)
        canvas_text(part, 0, 1, style, band);
    else
        x = canvas_text(part, x + 1, 0, style, band);
    const struct scale scale = {COOLEST_SHOWN_C, fmax(machine->critical_c, 2 * COOLEST_SHOWN_C),
                                false, format_celsius};
    draw_history(part, int_max(x + 1, NAME_WIDTH + VALUE_WIDTH), gauge, &scale, style);
}

static void draw_share(const struct canvas *part, const char *name, const struct gauge *gauge)
{
    const int foot = part->height - 1;
    canvas_text(part, 0, foot, STYLE_TEXT, name);
    if (isnan(gauge->value)) {
        const int x = canvas_text(part, NAME_WIDTH, foot, STYLE_FAINT, "unknown");
        if (x + 2 + canvas_text_width(gauge->source) <= part->width)
            canvas_print(part, x, foot, STYLE_FAINT, ": %s", gauge->source);
        return;
    }
    double most = LEAST_SHARE_SHOWN;
    for (size_t i = 0; i < gauge->history_count; i++)
        most = fmax(most, (double)gauge->history[i]);
    canvas_text(part, NAME_WIDTH, foot, STYLE_BOLD, units_percent(gauge->value).text);
    draw_history(part, NAME_WIDTH + VALUE_WIDTH, gauge,
                 &(struct scale){0, scale_round_up(most), false, units_percent}, STYLE_ACCENT);
}

/* The temperature gets the spare rows, or else steal time and pressure share them. */
static void draw_gauges(const struct canvas *canvas, const struct machine_readings *machine)
{
    const bool has_sensor = !isnan(machine->temperature.value);
    const int share_height = int_max(1, (canvas->height - 1) / (has_sensor ? 4 : 2));
    const int y = int_max(1, canvas->height - 2 * share_height);
    const struct canvas temperature = canvas_rows(canvas, 0, y);
    const struct canvas steal = canvas_rows(canvas, y, share_height);
    const struct canvas pressure = canvas_rows(canvas, y + share_height, share_height);
    draw_temperature(&temperature, machine);
    draw_share(&steal, "steal", &machine->steal);
    draw_share(&pressure, "pressure", &machine->pressure);
}

static void draw_fact(const struct canvas *canvas, int y, const char *name, const char *text)
{
    canvas_text(canvas, 0, y, STYLE_TEXT, name);
    canvas_text(canvas, NAME_WIDTH, y, STYLE_FAINT, text);
}

void live_machine(const struct canvas *canvas, const struct pane *pane)
{
    const struct device_facts *const facts = &pane->facts;
    const struct case_result *const result = &pane->snapshot.result;
    char worker[48], blas[96] = "not used by this case";
    if (result->cpu >= 0 && result->problem.threads > 1)
        text_format(worker, sizeof worker, "pinned to %zu CPUs", result->problem.threads);
    else if (result->cpu >= 0)
        text_format(worker, sizeof worker, "pinned to CPU %d", result->cpu);
    else
        text_copy(worker, sizeof worker, result->rounds > 0 ? "not pinned" : "not started");
    if (case_uses_blas(result))
        text_format(blas, sizeof blas, "%s %s", facts->blas, facts->blas_core);

    const bool is_short = canvas->height - 2 < GAUGES + FACTS;
    const char *const pace = ui_is_idle(pane->ui) ? "held while idle" : "a column a second";
    const struct canvas inside = box_draw(canvas, "Machine", is_short ? worker : pace);
    const int y = inside.height - (is_short ? 0 : FACTS);
    const struct canvas gauges = canvas_rows(&inside, 0, y);
    draw_gauges(&gauges, &pane->ui->machine);
    if (is_short) {
        box_footnote(canvas, STYLE_FAINT, case_uses_blas(result) ? blas : "");
        return;
    }
    draw_fact(&inside, y, "CPU", facts->processor);
    draw_fact(&inside, y + 1, "worker", worker);
    draw_fact(&inside, y + 2, "BLAS", blas);
    if (!isnan(pane->ui->machine.temperature.value))
        box_footnote(canvas, STYLE_FAINT, pane->ui->machine.temperature.source);
}
