/* The machine's hardware, and the readings that have no plot. */
#include "tui/views/machine/machine.h"

#include <string.h>

#include "base/sizes.h"
#include "base/text.h"

enum { NAME_WIDTH = 8 };

/* A name that repeats the last adds to its text. */
static void add(struct notes *facts, const char *name, const char *text)
{
    struct note *const last = facts->count > 0 ? &facts->items[facts->count - 1] : NULL;
    if (*text && last && strcmp(last->label, name) == 0)
        text_append(last->text, sizeof last->text, ", %s", text);
    else
        notes_add(facts, name, STYLE_TEXT, text);
}

static void add_known(struct notes *facts, const char *name, double value,
                      struct quantity (*format)(double value), const char *words)
{
    if (!isnan(value))
        add(facts, name, formatted("%s%s", format(value).text, words).text);
}

/* As "32K", so that three levels fit on a line. */
static struct quantity format_size(double bytes)
{
    const bool is_large = bytes >= (double)MIB;
    return quantity_format("%.4g%c", bytes / (double)(is_large ? MIB : KIB), is_large ? 'M' : 'K');
}

static void add_processor(struct notes *facts, const struct ui *ui)
{
    const struct topology *const topology = &ui->machine_log.topology;
    add(facts, "CPU", topology->processor);
    for (size_t i = 0; i < CACHE_LEVELS; i++)
        if (topology->level_bytes[i] > 0)
            add(facts, "caches",
                formatted("L%zu %s", i + 1, format_size((double)topology->level_bytes[i]).text)
                    .text);
    for (enum loraprof_isa isa = LORAPROF_ISA_COUNT; isa-- > 0;)
        if (loraprof_isa_supported(isa))
            add(facts, "SIMD", loraprof_isa_name(isa));
    add(facts, "BLAS", ui->facts->blas);
    add(facts, "BLAS", ui->facts->blas_core);
}

static void add_gpu(struct notes *facts, const struct gpu_readings *gpu)
{
    if (!gpu->name[0])
        return;
    add(facts, "GPU", gpu->name);
    add_known(facts, "GPU", gpu->memory_bytes, units_bytes, "");
    add_known(facts, "GPU now", gpu->memory.value, units_bytes, " in use");
    add(facts, "GPU now", gpu->slowed_by_heat.value > 0 ? "slowed by heat" : "");
    add(facts, "GPU now", gpu->slowed_by_power.value > 0 ? "slowed by power" : "");
    add(facts, "GPU now", gpu->slowed_by_hardware.value > 0 ? "hardware slowdown" : "");
    add_known(facts, "GPU now", gpu->memory_frequency.value, format_whole, " MHz memory clock");
    add_known(facts, "GPU now", gpu->occupancy.value, units_percent, " occupancy");
    add_known(facts, "GPU now", gpu->tensor_use.value, units_percent, " tensor use");
    add_known(facts, "GPU now", gpu->bandwidth_use.value, units_percent, " of bandwidth");
}

static void add_cores(struct notes *facts, const struct ui *ui)
{
    const struct system_setup *const setup = &ui->machine_log.setup;
    const struct clock_policy *const policy = &ui->machine.policy;
    add(facts, "CPUs", formatted("%zu allowed", ui->cpus).text);
    add_known(facts, "CPUs", setup->online_cpus, format_whole, " online");
    add_known(facts, "CPUs", ui->machine.quota_cpus, units_number, " in the quota");
    if (!isnan(setup->smt))
        add(facts, "CPUs", formatted("SMT %s", setup->smt > 0 ? "on" : "off").text);
    add(facts, "clock", policy->governor);
    add(facts, "clock", policy->driver);
    if (policy->boost != BOOST_UNKNOWN)
        add(facts, "clock", formatted("boost %s", policy->boost == BOOST_ON ? "on" : "off").text);
    add_known(facts, "load", ui->machine.busy.value, units_percent, " busy");
    add_known(facts, "load", ui->machine.pressure.value, units_percent, " pressure");
    add_known(facts, "load", ui->machine.steal.value, units_percent, " steal");
    add_known(facts, "heat", ui->machine.throttlings.value, format_whole,
              " throttle events while open");
}

static void add_supplies(struct notes *facts, const struct ui *ui)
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

/* The most important come first. */
void machine_gather_system(const struct pane *pane, struct notes *facts)
{
    *facts = (struct notes){"System", "", NAME_WIDTH, .is_terse = true};
    add_gpu(facts, &pane->ui->machine.gpu);
    add_processor(facts, pane->ui);
    add_cores(facts, pane->ui);
    add_supplies(facts, pane->ui);
}
