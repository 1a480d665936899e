#include "report/case_table.h"

#include "base/text.h"
#include "report/remarks.h"
#include "report/text_table.h"

enum column {
    IMPL,
    MEDIAN,
    P99,
    GFLOPS,
    CV,
    ROOF,
    SPEEDUP,
    VERDICT,
    SAMPLES,
    IPC,
    HITS,
    KERNEL,
    COLUMNS
};

static const struct text_column columns[COLUMNS] = {
    [IMPL] = {"impl", true, 0, 8},
    [MEDIAN] = {"median", false, 0, 7},
    [P99] = {"p99", false, 0, 8},
    [GFLOPS] = {"GFLOP/s", false, 1, 7},
    [CV] = {"CV", false, 2, 6},
    [ROOF] = {" roofline", true, 0, 12},
    [SPEEDUP] = {"speedup, 95% CI", true, 0, 18},
    [VERDICT] = {"verdict", true, 0, 12},
    [SAMPLES] = {"n", false, 3, 6},
    [IPC] = {"IPC", false, 5, 0},
    [HITS] = {"cache hits", false, 5, 0},
    [KERNEL] = {" kernel", true, 4, 0},
};

static struct quantity speedup_text(struct estimate speedup)
{
    struct quantity text = {""};
    if (!isnan(speedup.value))
        text_format(text.text, sizeof text.text, "%sx", units_ratio(speedup.value).text);
    if (!isnan(speedup.low))
        text_append(text.text, sizeof text.text, " %s-%s", units_ratio(speedup.low).text,
                    units_ratio(speedup.high).text);
    return text;
}

static void fill(const void *source, size_t index, struct text_row *line)
{
    const struct variant_result *const row = &((const struct case_result *)source)->variants[index];
    const struct comparison *const versus = &row->versus[VERSUS_BASELINE];
    const char *const role = index == 0 ? "baseline" : "-";
    text_row_set(line, IMPL, row->variant.name);
    text_row_set(line, MEDIAN, units_duration(row->ns.median).text);
    text_row_set(line, P99, units_duration(row->ns.p99).text);
    text_row_set(line, GFLOPS, isnan(row->gflops) ? "-" : units_number(row->gflops).text);
    text_row_set(line, CV, units_percent(row->cv).text);
    text_row_set(line, ROOF, isnan(row->roof.share) ? "   -" : remark_on_roof(&row->roof).text);
    text_row_set(line, SPEEDUP, speedup_text(versus->speedup).text);
    text_row_set(line, VERDICT, versus->exists ? verdict_name(versus->verdict) : role);
    text_row_set(line, SAMPLES, units_count((double)row->samples).text);
    if (!isnan(row->instructions_per_cycle))
        text_row_set(line, IPC, units_number(row->instructions_per_cycle).text);
    if (!isnan(row->cache_hit_rate))
        text_row_set(line, HITS, units_percent(row->cache_hit_rate).text);
    text_row_format(line, KERNEL, " %s", row->facts.kernel);
    if (row->failed)
        text_format(line->instead, sizeof line->instead, "error: %s", row->error.message);
}

void case_table_print(FILE *stream, const struct case_result *result, int width)
{
    text_table_print(
        stream, &(struct text_table){columns, COLUMNS, result->row_count, fill, result}, width);
}

enum { ENERGY_IMPL, WATTS, JOULES, CALLS_PER_JOULE, BATTERY, ENERGY_COLUMNS };

static void fill_energy(const void *source, size_t index, struct text_row *line)
{
    const struct case_result *const result = source;
    const bool is_idle = index == result->row_count;
    const struct energy energy = is_idle ? result->idle : result->variants[index].energy;
    text_row_set(line, ENERGY_IMPL, is_idle ? "(idle)" : result->variants[index].variant.name);
    text_row_set(line, WATTS, units_number(energy.watts).text);
    text_row_set(line, JOULES, is_idle ? "-" : units_number(1e3 * energy.joules_per_call).text);
    text_row_set(line, CALLS_PER_JOULE,
                 is_idle ? "-" : units_number(1 / energy.joules_per_call).text);
    if (!isnan(energy.battery_hours))
        text_row_set(line, BATTERY, units_number(energy.battery_hours).text);
}

void case_table_print_energy(FILE *stream, const struct case_result *result, int width)
{
    static const struct text_column energy_columns[ENERGY_COLUMNS] = {
        {"alone", true, .least_width = 8},         {"watts", .least_width = 7},
        {"mJ a call", .least_width = 10},          {"calls a joule", .least_width = 14},
        {"battery hours, est.", .least_width = 0},
    };
    static const char *const coverage[ENERGY_SOURCE_COUNT] = {[ENERGY_RAPL] = "every CPU package",
                                                              [ENERGY_BATTERY] =
                                                                  "the whole machine",
                                                              [ENERGY_NVML] = "the whole card"};
    if (result->energy_source == ENERGY_NONE)
        return;
    text_table_print(stream,
                     &(struct text_table){energy_columns, ENERGY_COLUMNS, result->row_count + 1,
                                          fill_energy, result},
                     width);
    fprintf(stream, "  Energy is that of %s (%s), idle power included.\n",
            coverage[result->energy_source], energy_source_name(result->energy_source));
}
