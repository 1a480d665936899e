#include "features/doctor/report.h"

#include "base/sizes.h"
#include "base/text.h"
#include "report/print.h"

static const char *or_unknown(const char *text)
{
    return text[0] ? text : "unknown";
}

static void start_fact(FILE *stream, const char *name)
{
    fprintf(stream, "\n  %-18s", name);
}

static void print_processor(FILE *stream, const struct topology *topology)
{
    start_fact(stream, "CPU");
    fprintf(stream, "%s, %zu allowed", or_unknown(topology->processor), topology->cpu_count);
    start_fact(stream, "caches");
    for (size_t i = 0; i < CACHE_LEVELS; i++)
        if (topology->level_bytes[i] > 0)
            fprintf(stream, "%sL%zu %s", i ? ", " : "", i + 1,
                    units_bytes((double)topology->level_bytes[i]).text);
    fputs(topology->cache_bytes ? "" : "unknown", stream);
    start_fact(stream, "instruction sets");
    for (enum loraprof_isa isa = 0; isa < LORAPROF_ISA_COUNT; isa++)
        if (loraprof_isa_supported(isa))
            fprintf(stream, "%s%s", isa ? ", " : "", loraprof_isa_name(isa));
}

void doctor_print_machine(FILE *stream, const struct topology *topology, struct memory_room room,
                          const struct evidence *evidence)
{
    const struct machine_readings *const readings = evidence->readings;
    fputs("Machine", stream);
    print_processor(stream, topology);
    start_fact(stream, "governor");
    fputs(or_unknown(readings->policy.governor), stream);
    if (readings->policy.driver[0])
        fprintf(stream, ", under %s", readings->policy.driver);
    if (!isnan(readings->policy.max_mhz))
        fprintf(stream, "; up to %.0f MHz", readings->policy.max_mhz);
    start_fact(stream, "BLAS");
    fprintf(stream, "%s, %s kernel", evidence->facts->blas, or_unknown(evidence->facts->blas_core));
    start_fact(stream, "memory");
    fputs(units_bytes(evidence->setup->memory_bytes).text, stream);
    if (room.bytes < SIZE_MAX)
        fprintf(stream, "; %s is %s", units_bytes((double)room.bytes).text, room.limiter);
    if (readings->gpu.name[0]) {
        start_fact(stream, "GPU");
        fprintf(stream, "%s, %s", readings->gpu.name, units_bytes(readings->gpu.memory_bytes).text);
    }
    fputc('\n', stream);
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

void doctor_print_sensors(FILE *stream, const struct evidence *evidence)
{
    static const struct table_column columns[] = {{"sensor", .is_text = true},
                                                  {"reading", .is_text = false},
                                                  {"source, or why not", .is_text = true}};
    size_t gauges = 0;
    while (listed_kind(evidence->readings, gauges))
        gauges++;
    fputs("\nSensors, over an idle second\n", stream);
    print_table(stream, &(struct table){columns, COUNT_OF(columns), gauges + 1,
                                        .fill_row = fill_sensor, .context = evidence});
}

static void fill_ceiling(const void *source, size_t index, struct table_cell *row)
{
    const struct ceiling_table *const ceilings = source;
    if (index < LORAPROF_DTYPE_COUNT) {
        const struct peak_ceiling *const peak = &ceilings->peaks[index];
        row[0] = cell_format("%s arithmetic, on %s", dtype_names[index], peak->kernel);
        row[1] = cell_number(peak->gflops);
        row[2] = cell_text("GFLOP/s");
        return;
    }
    const struct read_ceiling *const read = &ceilings->reads[index - LORAPROF_DTYPE_COUNT];
    row[0] = cell_format("reading %s, from %s", units_bytes((double)read->bytes).text, read->level);
    row[1] = cell_number(read->gbps);
    row[2] = cell_text("GB/s");
}

void doctor_print_ceilings(FILE *stream, const struct ceiling_table *ceilings)
{
    static const struct table_column columns[] = {
        {"limit", .is_text = true}, {"best", .format = units_number}, {"", .is_text = true}};
    fprintf(stream, "\nCeilings of one thread, from %u trials\n", ceilings->trials);
    print_table(stream, &(struct table){columns, COUNT_OF(columns),
                                        LORAPROF_DTYPE_COUNT + ceilings->read_count,
                                        .fill_row = fill_ceiling, .context = ceilings});
    if (ceilings->omission.message[0])
        print_formatted(stream, "Not measured: %s.", ceilings->omission.message);
}

void doctor_print_noise(FILE *stream, const struct noise *noise)
{
    fprintf(stream, "\nNoise: OpenBLAS against itself, %s\n", noise->title.text);
    if (!noise->is_measured) {
        print_formatted(stream, "Not measured: %s.", noise->error.message);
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
    print_sentences(stream, text);
}

/* A command is printed on one line, so that it can be copied. */
static void print_problems(FILE *stream, const struct findings *findings, enum severity severity,
                           const char *heading)
{
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *const finding = &findings->list[i];
        if (finding->severity != severity)
            continue;
        fputs(heading, stream);
        heading = "";
        const struct fix *const fix = &finding->fix;
        print_formatted(stream, "%s%s%s.", finding->problem, *fix->advice ? ". " : "", fix->advice);
        if (*fix->command)
            fprintf(stream, "      %s\n", fix->command);
    }
}

static void print_subjects(FILE *stream, const struct findings *findings, enum severity severity,
                           const char *heading)
{
    char subjects[512] = "";
    for (size_t i = 0; i < findings->count; i++)
        if (findings->list[i].severity == severity)
            text_append(subjects, sizeof subjects, "%s%s", subjects[0] ? ", " : "",
                        findings->list[i].subject);
    fputs(subjects[0] ? heading : "", stream);
    print_sentences(stream, subjects);
}

void doctor_print_findings(FILE *stream, const struct findings *findings)
{
    print_subjects(stream, findings, SEVERITY_FINE, "\nChecked, and fine\n");
    print_subjects(stream, findings, SEVERITY_UNKNOWN, "\nCould not be checked\n");
    print_problems(stream, findings, SEVERITY_NOTE, "\nWorth knowing\n");
    print_problems(stream, findings, SEVERITY_PROBLEM,
                   "\nProblems that make measurements unreliable\n");
    if (findings->list[0].severity != SEVERITY_PROBLEM)
        fputs("\nNo check found a problem that makes measurements unreliable.\n", stream);
}
