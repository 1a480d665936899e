/* The machine's hardware, and the readings that have no plot. */
#include "tui/views/machine/machine.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "tui/format.h"
#include "tui/widgets/box.h"
#include "tui/widgets/paragraph.h"

enum { NAME_WIDTH = 8, MAX_FACTS = 16 };

/* The most important come first. */
struct facts {
    size_t count;
    struct fact {
        const char *name;
        char text[256];
    } list[MAX_FACTS];
};

/* A name that repeats the last adds to its text. */
__attribute__((format(printf, 3, 4))) static void add(struct facts *facts, const char *name,
                                                      const char *format, ...)
{
    char part[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(part, sizeof part, format, arguments);
    va_end(arguments);
    if (!*part)
        return;
    if (facts->count == 0 || strcmp(facts->list[facts->count - 1].name, name) != 0)
        facts->list[facts->count++].name = name;
    struct fact *const fact = &facts->list[facts->count - 1];
    text_append(fact->text, sizeof fact->text, "%s%s", *fact->text ? ", " : "", part);
}

static void add_known(struct facts *facts, const char *name, double value,
                      struct quantity (*format)(double value), const char *words)
{
    if (!isnan(value))
        add(facts, name, "%s%s", format(value).text, words);
}

/* As "32K", so that three levels fit on a line. */
static struct quantity format_size(double bytes)
{
    const bool is_large = bytes >= (double)MIB;
    struct quantity size;
    text_format(size.text, sizeof size.text, "%.4g%c", bytes / (double)(is_large ? MIB : KIB),
                is_large ? 'M' : 'K');
    return size;
}

static void add_processor(struct facts *facts, const struct ui *ui)
{
    const struct topology *const topology = &ui->machine_log.topology;
    add(facts, "CPU", "%s", topology->processor);
    for (size_t i = 0; i < CACHE_LEVELS; i++)
        if (topology->level_bytes[i] > 0)
            add(facts, "caches", "L%zu %s", i + 1,
                format_size((double)topology->level_bytes[i]).text);
    for (enum loraprof_isa isa = LORAPROF_ISA_COUNT; isa-- > 0;)
        if (loraprof_isa_supported(isa))
            add(facts, "SIMD", "%s", loraprof_isa_name(isa));
    add(facts, "BLAS", "%s", ui->facts->blas);
    add(facts, "BLAS", "%s", ui->facts->blas_core);
}

static void add_gpu(struct facts *facts, const struct gpu_readings *gpu)
{
    if (!gpu->name[0])
        return;
    add(facts, "GPU", "%s", gpu->name);
    add_known(facts, "GPU", gpu->memory_bytes, units_bytes, "");
    add_known(facts, "GPU now", gpu->memory.value, units_bytes, " in use");
    add(facts, "GPU now", "%s", gpu->slowed_by_heat.value > 0 ? "slowed by heat" : "");
    add(facts, "GPU now", "%s", gpu->slowed_by_power.value > 0 ? "slowed by power" : "");
    add(facts, "GPU now", "%s", gpu->slowed_by_hardware.value > 0 ? "hardware slowdown" : "");
    add_known(facts, "GPU now", gpu->memory_frequency.value, format_whole, " MHz memory clock");
    add_known(facts, "GPU now", gpu->occupancy.value, units_percent, " occupancy");
    add_known(facts, "GPU now", gpu->tensor_use.value, units_percent, " tensor use");
    add_known(facts, "GPU now", gpu->bandwidth_use.value, units_percent, " of bandwidth");
}

static void add_cores(struct facts *facts, const struct ui *ui)
{
    const struct system_setup *const setup = &ui->machine_log.setup;
    const struct clock_policy *const policy = &ui->machine.policy;
    add(facts, "CPUs", "%zu allowed", ui->cpus);
    add_known(facts, "CPUs", setup->online_cpus, format_whole, " online");
    add_known(facts, "CPUs", ui->machine.quota_cpus, units_number, " in the quota");
    if (!isnan(setup->smt))
        add(facts, "CPUs", "SMT %s", setup->smt > 0 ? "on" : "off");
    add(facts, "clock", "%s", policy->governor);
    add(facts, "clock", "%s", policy->driver);
    if (policy->boost != BOOST_UNKNOWN)
        add(facts, "clock", "boost %s", policy->boost == BOOST_ON ? "on" : "off");
    add_known(facts, "load", ui->machine.busy.value, units_percent, " busy");
    add_known(facts, "load", ui->machine.pressure.value, units_percent, " pressure");
    add_known(facts, "load", ui->machine.steal.value, units_percent, " steal");
    add_known(facts, "heat", ui->machine.throttlings.value, format_whole,
              " throttle events while open");
}

static void add_supplies(struct facts *facts, const struct ui *ui)
{
    const struct battery_readings *const battery = &ui->machine.battery;
    add_known(facts, "memory", ui->machine_log.setup.memory_bytes, units_bytes, "");
    if (ui->measuring && ui->measuring->snapshot.result.rounds > 0)
        add_known(facts, "memory", ui->measuring->snapshot.result.conditions.peak_resident_bytes,
                  units_bytes, " case");
    add_known(facts, "memory", ui->machine.resident.value, units_bytes, " screen");
    add_known(facts, "battery", battery->stored.value, units_number, " Wh");
    add_known(facts, "battery", battery->power.value, units_number, " W");
    add_known(facts, "battery", battery->hours.value, units_number, " h at this rate");
}

static struct facts facts_of(const struct ui *ui)
{
    struct facts facts = {0};
    add_gpu(&facts, &ui->machine.gpu);
    add_processor(&facts, ui);
    add_cores(&facts, ui);
    add_supplies(&facts, ui);
    return facts;
}

static int wrapped_height(const struct facts *facts, int width)
{
    int height = 0;
    for (size_t i = 0; i < facts->count; i++)
        height += paragraph_height(facts->list[i].text, width - NAME_WIDTH);
    return height;
}

int machine_system_height(const struct pane *pane, int width)
{
    const struct facts facts = facts_of(pane->ui);
    return wrapped_height(&facts, width - 2 * BOX_MARGIN) + BOX_EDGES;
}

/* A text wraps only into rows that no later fact needs. */
void machine_draw_system(const struct canvas *canvas, const struct pane *pane)
{
    const struct facts facts = facts_of(pane->ui);
    const bool is_cut = (int)facts.count > canvas->height - BOX_EDGES;
    const struct canvas inside = box_draw(canvas, "System", is_cut ? "f shows more" : "");
    for (int i = 0, y = 0; i < (int)facts.count && y < inside.height; i++) {
        const int rows = int_max(1, inside.height - y - ((int)facts.count - 1 - i));
        const struct canvas text =
            canvas_part(&inside, (struct rect){NAME_WIDTH, y, inside.width, rows});
        canvas_text(&inside, 0, y, STYLE_FAINT, facts.list[i].name);
        y += paragraph_draw(&text, 0, STYLE_TEXT, facts.list[i].text);
    }
}
