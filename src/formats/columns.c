#include "formats/columns.h"

#include <inttypes.h>

#include "advice/remarks.h"
#include "base/sizes.h"
#include "base/text.h"
#include "config.h"

static struct cell *add(struct record *record, const char *column, bool known, enum cell_type type)
{
    struct cell *const cell = &record->cells[record->count++];
    cell->column = column;
    cell->type = known ? type : CELL_UNKNOWN;
    cell->text[0] = '\0';
    return known ? cell : NULL;
}

static void text(struct record *record, const char *column, const char *value)
{
    struct cell *const cell = add(record, column, value && *value, CELL_TEXT);
    if (cell)
        text_copy(cell->text, sizeof cell->text, value);
}

static void count(struct record *record, const char *column, bool known, uint64_t value)
{
    struct cell *const cell = add(record, column, known, CELL_INTEGER);
    if (cell)
        text_format(cell->text, sizeof cell->text, "%" PRIu64, value);
}

/* Six digits; large values get no exponent, as long as JSON can hold them as integers. */
static void real(struct record *record, const char *column, double value)
{
    struct cell *const cell = add(record, column, isfinite(value), CELL_REAL);
    const bool is_large = fabs(value) >= 1e5 && fabs(value) < 1e18;
    if (cell)
        text_format(cell->text, sizeof cell->text, is_large ? "%.0f" : "%.6g", value);
}

/* Of which a row may have none. */
static void amount(struct record *record, const char *column, double value)
{
    count(record, column, value > 0, value > 0 ? (uint64_t)value : 0);
}

static void boolean(struct record *record, const char *column, bool known, bool value)
{
    struct cell *const cell = add(record, column, known, CELL_BOOLEAN);
    if (cell)
        text_copy(cell->text, sizeof cell->text, value ? "true" : "false");
}

static void add_case(struct record *record, const struct case_result *result,
                     const struct variant_result *row)
{
    const struct problem *const problem = &result->problem;
    char time[32];
    struct tm utc;
    strftime(time, sizeof time, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&result->started, &utc));
    count(record, "format", true, EXPORT_FORMAT_VERSION);
    text(record, "time_utc", time);
    text(record, "workload", result->workload->name);
    text(record, "impl", row->variant.name);
    text(record, "kernel", row->facts.kernel);
    count(record, "in", true, problem->in);
    count(record, "out", true, problem->out);
    count(record, "rank", true, problem->rank);
    count(record, "batch", true, problem->batch);
    text(record, "dtype", dtype_names[problem->dtype]);
    count(record, "threads", true, problem->threads);
    text(record, "cache", cache_mode_names[problem->cache]);
}

static void add_times(struct record *record, const struct case_result *result,
                      const struct variant_result *row)
{
    const bool timed = row->samples > 0;
    count(record, "samples", !row->failed, row->samples);
    count(record, "calls_per_sample", timed, row->calls_per_sample);
    real(record, "median_ns", row->ns.median);
    real(record, "mean_ns", row->ns.mean);
    real(record, "stddev_ns", row->ns.stddev);
    real(record, "min_ns", row->ns.min);
    real(record, "max_ns", row->ns.max);
    real(record, "p95_ns", row->ns.p95);
    real(record, "p99_ns", row->ns.p99);
    real(record, "p999_ns", row->ns.p999);
    count(record, "outliers", timed, row->outliers);
    real(record, "cv", row->cv);
    boolean(record, "cv_converged", timed, row->cv_converged);
    text(record, "stop", stop_name(row->failed ? STOP_ERROR : result->stop));
}

static void add_comparison(struct record *record, const struct case_result *result,
                           const struct variant_result *row)
{
    const struct comparison *const versus = &row->versus[VERSUS_BASELINE];
    const bool is_baseline = row == &result->variants[0] && row->samples > 0;
    text(record, "baseline", result->variants[versus->other].variant.name);
    real(record, "speedup", is_baseline ? 1 : versus->speedup.value);
    real(record, "speedup_low", versus->speedup.low);
    real(record, "speedup_high", versus->speedup.high);
    text(record, "verdict", versus->exists ? verdict_name(versus->verdict) : NULL);
    real(record, "overhead_pct", 100 * row->overhead.value);
}

static void add_rates(struct record *record, const struct variant_result *row)
{
    real(record, "gflops", row->gflops);
    real(record, "gbps", row->gbps);
    real(record, "roofline_pct", 100 * row->roof.share);
    real(record, "rows_per_s", row->rows_per_s);
    amount(record, "memory_bytes", row->memory_bytes);
    real(record, "rel_error", row->rel_error);
}

static void add_machine(struct record *record, const struct device_facts *facts,
                        const struct case_result *result, const struct variant_result *row)
{
    const struct problem *const problem = &result->problem;
    const struct {
        const char *name;
        bool is_set;
    } all_flags[] = {
        {"weak_baseline", facts->weak_baseline[0] && case_uses_blas(result)},
        {"shared_cache", result->shared_cache},
        {"unpinned", result->cpu < 0 && result->rounds > 0},
        {"ran_f32", result_ran_unrounded(result, row)},
        {"skewed", problem->details.skewed},
        {"dx", problem->details.with_dx},
    };
    char flags[96] = "";
    for (size_t i = 0; i < COUNT_OF(all_flags); i++)
        if (all_flags[i].is_set)
            text_append(flags, sizeof flags, " %s", all_flags[i].name);
    real(record, "temp_c", result->conditions.temp_c);
    text(record, "thermal", thermal_name(result->conditions.thermal));
    real(record, "joules_per_call", NAN);
    text(record, "flags", text_trim(flags));
    text(record, "cpu", facts->processor);
    text(record, "blas", facts->blas);
    text(record, "blas_core", facts->blas_core);
    text(record, "version", PACKAGE_VERSION);
}

static void add_details(struct record *record, const struct case_result *result,
                        const struct variant_result *row)
{
    const struct workload *const workload = result->workload;
    text(record, "device", device_names[workload->device]);
    text(record, "launch",
         workload->device == DEVICE_CPU ? NULL : launch_names[result->problem.launch]);
    count(record, "adapters", workload->varies & VARIES_ADAPTERS, result->problem.adapters);
    count(record, "seed", true, result->problem.seed);
    count(record, "rounds", !row->failed, result->rounds);
    real(record, "overhead_low_pct", 100 * row->overhead.low);
    real(record, "overhead_high_pct", 100 * row->overhead.high);
    real(record, "pack_ns", row->facts.pack_ns);
    text(record, "error", row->failed ? row->error.message : NULL);
}

static void add_sizes_and_limits(struct record *record, const struct case_result *result,
                                 const struct variant_result *row)
{
    static const char *const bounds[] = {[BOUND_COMPUTE] = "compute", [BOUND_MEMORY] = "memory"};
    real(record, "scale",
         result->workload->varies & VARIES_SHAPE ? (double)problem_scale(&result->problem)
                                                 : (double)NAN);
    amount(record, "parameters", row->facts.parameters);
    amount(record, "weight_bytes", row->facts.weight_bytes);
    amount(record, "gradient_bytes", row->facts.gradient_bytes);
    amount(record, "ewc_bytes", row->facts.ewc_bytes);
    real(record, "rounding_error", row->facts.rounding_error);
    text(record, "bound", bounds[row->roof.bound]);
    text(record, "memory_level", row->roof.level);
    real(record, "peak_gflops", row->roof.peak_gflops);
    real(record, "peak_gbps", row->roof.peak_gbps);
}

void columns_fill(const struct device_facts *facts, const struct case_result *result, size_t row,
                  struct record *record)
{
    const struct variant_result *const variant = &result->variants[row];
    record->count = 0;
    add_case(record, result, variant);
    add_times(record, result, variant);
    add_comparison(record, result, variant);
    add_rates(record, variant);
    add_machine(record, facts, result, variant);
    add_details(record, result, variant);
    add_sizes_and_limits(record, result, variant);
}

void columns_name(struct record *record)
{
    const struct case_result blank = {.workload = &null_workload};
    columns_fill(&(struct device_facts){0}, &blank, 0, record);
}
