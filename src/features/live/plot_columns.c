#include "features/live/plot_columns.h"

enum { VARIANT_SERIES = 3 };

void plots_add_readings(struct sensor_traces *sensors, const struct case_result *result,
                        const struct machine_readings *readings)
{
    const double values[SENSOR_SERIES] = {readings->temperature.value, readings->frequency.value,
                                          readings->power.value, readings->steal.value,
                                          readings->pressure.value};
    for (size_t i = 0; i < SENSOR_SERIES && result->phase == PHASE_SAMPLING; i++)
        if (!isnan(values[i]))
            trace_add(&sensors->series[i], (double)result->sampled_ns / 1e9,
                      (struct estimate){values[i], NAN, NAN});
}

static void add_case(struct record *record, const struct case_result *result,
                     const char *implementation)
{
    const struct problem *const problem = &result->problem;
    record_text(record, "workload", result->workload->name);
    record_text(record, "impl", implementation);
    record_count(record, "in", true, problem->in);
    record_count(record, "out", true, problem->out);
    record_count(record, "rank", true, problem->rank);
    record_count(record, "batch", true, problem->batch);
    record_count(record, "threads", true, problem->threads);
    record_text(record, "dtype", problem_dtype_name(problem));
    record_text(record, "cache", cache_mode_names[problem->cache]);
}

/* A variant that failed has no timing to show. */
static size_t bucket_count(const struct snapshot *snapshot, size_t variant)
{
    return snapshot->result.variants[variant].failed ? 0 : snapshot->plots[variant].histogram.count;
}

static void fill_bucket(const void *source, size_t row, struct record *record)
{
    const struct snapshot *const snapshot = source;
    const struct case_result *const result = &snapshot->result;
    size_t i = 0;
    for (; row >= bucket_count(snapshot, i); i++)
        row -= bucket_count(snapshot, i);
    add_case(record, result, result->variants[i].variant.name);
    const struct histogram_bin bin = snapshot->plots[i].histogram.bins[row];
    record_real(record, "low_ns", (double)bin.low);
    record_real(record, "high_ns", (double)bin.high);
    record_count(record, "samples", true, bin.samples);
    record_count(record, "calls_per_sample", true, result->variants[i].calls_per_sample);
    record_format(record);
}

struct records plots_buckets(const struct snapshot *snapshot)
{
    struct records records = {0, fill_bucket, snapshot};
    for (size_t i = 0; i < snapshot->result.row_count; i++)
        records.count += bucket_count(snapshot, i);
    return records;
}

struct named_trace {
    const char *implementation, *name;
    const struct trace_point *points;
    size_t count;
};

static size_t trace_count(const struct case_series *series)
{
    return series->snapshot->result.row_count * VARIANT_SERIES + SENSOR_SERIES;
}

/* The sensors' come first. */
static struct named_trace trace_at(const struct case_series *series, size_t index)
{
    static const char *const sensors[SENSOR_SERIES] = {"temp_c", "mhz", "watts", "steal",
                                                       "pressure"};
    static const char *const names[VARIANT_SERIES] = {"latency_ns", "cv", "speedup"};
    if (index < SENSOR_SERIES) {
        const struct trace *const trace = &series->sensors->series[index];
        return (struct named_trace){NULL, sensors[index], trace->points, trace->count};
    }
    const size_t row = (index - SENSOR_SERIES) / VARIANT_SERIES;
    const size_t kind = (index - SENSOR_SERIES) % VARIANT_SERIES;
    const struct variant_result *const variant = &series->snapshot->result.variants[row];
    const struct variant_plots *const plots = &series->snapshot->plots[row];
    const struct trace *const traces[VARIANT_SERIES] = {&plots->latency, &plots->cv,
                                                        &plots->speedup};
    return (struct named_trace){variant->variant.name, names[kind], traces[kind]->points,
                                variant->failed ? 0 : traces[kind]->count};
}

static void fill_point(const void *source, size_t row, struct record *record)
{
    const struct case_series *const series = source;
    struct named_trace trace = trace_at(series, 0);
    for (size_t i = 1; row >= trace.count; trace = trace_at(series, i++))
        row -= trace.count;
    add_case(record, &series->snapshot->result, trace.implementation);
    record_text(record, "series", trace.name);
    record_real(record, "seconds", (double)trace.points[row].seconds);
    record_real(record, "value", (double)trace.points[row].value);
    record_real(record, "low", (double)trace.points[row].low);
    record_real(record, "high", (double)trace.points[row].high);
    record_format(record);
}

struct records plots_series(const struct case_series *series)
{
    struct records records = {0, fill_point, series};
    for (size_t i = 0; i < trace_count(series) && series->snapshot->result.workload; i++)
        records.count += trace_at(series, i).count;
    return records;
}
