#include "features/doctor/report.h"

#include "base/sizes.h"
#include "report/wording.h"

static const char *or_unknown(const char *text)
{
    return text[0] ? text : "unknown";
}

enum { CPU, CACHES, INSTRUCTION_SETS, GOVERNOR, BLAS, MEMORY, GPU, FACT_COUNT };

static void fill_fact(const void *source, size_t index, struct table_cell *row)
{
    static const char *const names[FACT_COUNT] = {
        "CPU", "caches", "instruction sets", "governor", "BLAS", "memory", "GPU"};
    row[0] = cell_text(names[index]);
    row[1] = cell_text(or_unknown(((const struct table_cell *)source)[index].text));
}

static void describe_processor(const struct topology *topology, struct table_cell *facts)
{
    SAY(&facts[CPU], "%s, %zu allowed", or_unknown(topology->processor), topology->cpu_count);
    for (size_t i = 0; i < CACHE_LEVELS; i++)
        if (topology->level_bytes[i] > 0)
            SAY(&facts[CACHES], "%sL%zu %s", *facts[CACHES].text ? ", " : "", i + 1,
                units_bytes((double)topology->level_bytes[i]).text);
    for (enum loraprof_isa isa = 0; isa < LORAPROF_ISA_COUNT; isa++)
        if (loraprof_isa_supported(isa))
            SAY(&facts[INSTRUCTION_SETS], "%s%s", isa ? ", " : "", loraprof_isa_name(isa));
}

void doctor_print_machine(struct printer *printer, const struct topology *topology,
                          struct memory_room room, const struct evidence *evidence)
{
    static const struct table_column columns[] = {{"", 17, .is_text = true}, {"", .is_text = true}};
    const struct machine_readings *const readings = evidence->readings;
    struct table_cell facts[FACT_COUNT] = {{0}};
    describe_processor(topology, facts);
    SAY(&facts[GOVERNOR], "%s", or_unknown(readings->policy.governor));
    if (readings->policy.driver[0])
        SAY(&facts[GOVERNOR], ", under %s", readings->policy.driver);
    if (!isnan(readings->policy.max_mhz))
        SAY(&facts[GOVERNOR], "; up to %.0f MHz", readings->policy.max_mhz);
    SAY(&facts[BLAS], "%s, %s kernel", evidence->facts->blas,
        or_unknown(evidence->facts->blas_core));
    SAY(&facts[MEMORY], "%s", units_bytes(evidence->setup->memory_bytes).text);
    if (room.bytes < SIZE_MAX)
        SAY(&facts[MEMORY], "; %s is %s", units_bytes((double)room.bytes).text, room.limiter);
    SAY(&facts[GPU], "%s, %s", readings->gpu.name, units_bytes(readings->gpu.memory_bytes).text);
    print_title(printer, "Machine");
    print_table(printer,
                &(struct table){columns, COUNT_OF(columns), *readings->gpu.name ? FACT_COUNT : GPU,
                                .fill_row = fill_fact, .context = facts});
}

/* The gauge in this row of the table, or NULL after the last. */
static const struct gauge_kind *listed_kind(const struct machine_readings *readings, size_t index)
{
    for (size_t i = 0; gauge_kind_at(i); i++)
        if (gauge_is_worth_listing(readings, gauge_kind_at(i)) && index-- == 0)
            return gauge_kind_at(i);
    return NULL;
}

static void fill_sensor(const void *source, size_t index, struct table_cell *row)
{
    const struct evidence *const evidence = source;
    const struct gauge_kind *const kind = listed_kind(evidence->readings, index);
    if (!kind) {
        const struct system_setup *const setup = evidence->setup;
        row[0] = cell_text("hardware counters");
        row[1] = cell_text(setup->has_counters ? "available" : "unknown");
        row[2] = cell_text(setup->has_counters ? "perf events" : setup->counters_fault.message);
        return;
    }
    const struct gauge *const gauge = gauge_of(evidence->readings, kind);
    row[0] = cell_text(kind->name);
    row[1] = cell_text(gauge_format(kind, gauge->value).text);
    row[2] = cell_text(gauge->source);
}

void doctor_print_sensors(struct printer *printer, const struct evidence *evidence,
                          const char *when)
{
    static const struct table_column columns[] = {{"sensor", .is_text = true},
                                                  {"reading", .is_text = false},
                                                  {"source, or why not", .is_text = true}};
    size_t gauges = 0;
    while (listed_kind(evidence->readings, gauges))
        gauges++;
    print_title(printer, "Sensors, over %s", when);
    print_table(printer, &(struct table){columns, COUNT_OF(columns), gauges + 1,
                                         .fill_row = fill_sensor, .context = evidence});
}

static void fill_ceiling(const void *source, size_t index, struct table_cell *row)
{
    const struct ceiling_table *const ceilings = source;
    if (index < PEAK_COUNT) {
        const struct peak_ceiling *const peak = &ceilings->peaks[index];
        row[0] = cell_format("%s arithmetic, on %s", dtype_names[index], peak->kernel);
        row[1] = cell_number(peak->gflops);
        row[2] = cell_text("GFLOP/s");
        return;
    }
    const struct read_ceiling *const read = &ceilings->reads[index - PEAK_COUNT];
    row[0] = cell_format("reading %s, from %s", units_bytes((double)read->bytes).text, read->level);
    row[1] = cell_number(read->gbps);
    row[2] = cell_text("GB/s");
}

void doctor_print_ceilings(struct printer *printer, const struct ceiling_table *ceilings)
{
    static const struct table_column columns[] = {
        {"limit", .is_text = true}, {"best", .format = units_number}, {"", .is_text = true}};
    print_title(printer, "Ceilings of one thread, from %u trials", ceilings->trials);
    print_table(printer,
                &(struct table){columns, COUNT_OF(columns), PEAK_COUNT + ceilings->read_count,
                                .fill_row = fill_ceiling, .context = ceilings});
    if (ceilings->omission.message[0])
        print_formatted(printer, "Not measured: %s.", ceilings->omission.message);
}

void doctor_print_noise(struct printer *printer, const struct noise *noise)
{
    print_title(printer, "Noise: OpenBLAS against itself, %s", noise->title.text);
    if (!noise->is_measured) {
        print_formatted(printer, "Not measured: %s.", noise->error.message);
        return;
    }
    char text[1024], causes[512];
    text_format(text, sizeof text,
                "Speedup %sx (95%% CI %s-%s) over %.0f rounds: %s. Median %s, p99 %s, CV %s.",
                units_ratio(noise->speedup.value).text, units_ratio(noise->speedup.low).text,
                units_ratio(noise->speedup.high).text, (double)noise->rounds,
                verdict_name(noise->verdict), units_duration(noise->ns.median).text,
                units_duration(noise->ns.p99).text, units_percent(noise->cv).text);
    conditions_describe(&noise->conditions, causes, sizeof causes);
    if (causes[0])
        text_append(text, sizeof text, " Disturbed: %s.", causes);
    print_sentences(printer, text);
}

static void print_problems(struct printer *printer, const struct findings *findings,
                           enum severity severity, const char *heading)
{
    size_t shown = 0;
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *const finding = &findings->list[i];
        if (finding->severity != severity)
            continue;
        if (shown++ == 0)
            print_title(printer, "%s", heading);
        const struct fix *const fix = &finding->fix;
        print_formatted(printer, "%s%s%s.", finding->problem, *fix->advice ? ". " : "",
                        fix->advice);
        print_command(printer, fix->command);
    }
}

static void print_subjects(struct printer *printer, const struct findings *findings,
                           enum severity severity, const char *heading)
{
    const struct remark subjects = findings_subjects(findings, severity);
    if (*subjects.text)
        print_title(printer, "%s", heading);
    print_sentences(printer, subjects.text);
}

void doctor_print_findings(struct printer *printer, const struct findings *findings)
{
    print_subjects(printer, findings, SEVERITY_FINE, "Checked, and fine");
    print_subjects(printer, findings, SEVERITY_UNKNOWN, "Could not be checked");
    print_problems(printer, findings, SEVERITY_NOTE, "Worth knowing");
    print_problems(printer, findings, SEVERITY_PROBLEM,
                   "Problems that make measurements unreliable");
    const struct remark problems = findings_subjects(findings, SEVERITY_PROBLEM);
    if (*problems.text)
        print_conclusion(printer, "Measurements here are unreliable until you fix: %s.",
                         problems.text);
    else
        print_conclusion(printer, "No check found a problem that makes measurements unreliable.");
}
