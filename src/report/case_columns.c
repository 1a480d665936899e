#include "report/case_columns.h"

#include "base/sizes.h"
#include "base/text.h"
#include "config.h"
#include "report/remarks.h"

void columns_add_case(struct record *record, const struct case_result *result, size_t index)
{
    const struct variant_result *const row = &result->variants[index];
    const struct problem *const problem = &result->problem;
    record_format(record);
    record_time(record, result->started);
    record_text(record, "workload", result->workload->name);
    record_text(record, "impl", row->variant.name);
    record_text(record, "kernel", row->facts.kernel);
    record_count(record, "in", true, problem->in);
    record_count(record, "out", true, problem->out);
    record_count(record, "rank", true, problem->rank);
    record_count(record, "batch", true, problem->batch);
    record_text(record, "dtype", problem_dtype_name(problem));
    record_count(record, "threads", true, problem->threads);
    record_text(record, "cache", cache_mode_names[problem->cache]);
}

static void add_times(struct record *record, const struct case_result *result,
                      const struct variant_result *row)
{
    const bool timed = row->samples > 0;
    record_count(record, "samples", !row->failed, row->samples);
    record_count(record, "calls_per_sample", timed, row->calls_per_sample);
    record_real(record, "median_ns", row->ns.median);
    record_real(record, "mean_ns", row->ns.mean);
    record_real(record, "stddev_ns", row->ns.stddev);
    record_real(record, "min_ns", row->ns.min);
    record_real(record, "max_ns", row->ns.max);
    record_real(record, "p95_ns", row->ns.p95);
    record_real(record, "p99_ns", row->ns.p99);
    record_real(record, "p999_ns", row->ns.p999);
    record_count(record, "outliers", timed, row->outliers);
    record_real(record, "cv", row->cv);
    record_boolean(record, "cv_converged", timed, row->cv_converged);
    record_text(record, "stop", stop_name(row->failed ? STOP_ERROR : result->stop));
}

static void add_comparison(struct record *record, const struct case_result *result,
                           const struct variant_result *row)
{
    const struct comparison *const versus = &row->versus[VERSUS_BASELINE];
    const bool is_baseline = row == &result->variants[0] && row->samples > 0;
    record_text(record, "baseline", result->variants[versus->other].variant.name);
    record_real(record, "speedup", is_baseline ? 1 : versus->speedup.value);
    record_real(record, "speedup_low", versus->speedup.low);
    record_real(record, "speedup_high", versus->speedup.high);
    record_text(record, "verdict", versus->exists ? verdict_name(versus->verdict) : NULL);
    record_real(record, "overhead_pct", 100 * row->overhead.value);
}

static void add_rates(struct record *record, const struct variant_result *row)
{
    record_real(record, "gflops", row->gflops);
    record_real(record, "gbps", row->gbps);
    record_real(record, "roofline_pct", 100 * row->roof.share);
    record_real(record, "rows_per_s", row->rows_per_s);
    record_amount(record, "memory_bytes", row->memory_bytes);
    record_real(record, "rel_error", row->rel_error);
}

void columns_add_flags(struct record *record, const char *words, struct provenance provenance)
{
    char flags[256];
    text_format(flags, sizeof flags, "%s%s%s", words, provenance.is_tuned ? " tuned" : "",
                provenance.has_real_adapter ? " real_adapter" : "");
    if (provenance.weakness)
        text_append(flags, sizeof flags, " weak_build");
    for (size_t i = 0; i < DISTURBANCE_COUNT; i++)
        if (provenance.disturbances & 1u << i)
            text_append(flags, sizeof flags, " %s", disturbance_kinds[i].flag);
    record_text(record, "flags", text_trim(flags));
}

static void add_flags(struct record *record, const struct device_facts *facts,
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
        {"ran_f32_adapter", result_ran_adapter_in_f32(result, row)},
        {"skewed", problem->details.skewed},
        {"dx", problem->details.with_dx},
        {"cooled", result->cooling.pauses > 0},
        {"gave_up_cooling", result->cooling.gave_up},
        {"remeasured", result->first_disturbances != 0},
    };
    char flags[256] = "";
    for (size_t i = 0; i < COUNT_OF(all_flags); i++)
        if (all_flags[i].is_set)
            text_append(flags, sizeof flags, " %s", all_flags[i].name);
    columns_add_flags(record, flags,
                      (struct provenance){row->variant.is_tuned, row->facts.has_real_adapter,
                                          .disturbances = result->conditions.disturbances,
                                          .weakness = row->facts.weakness});
}

void columns_add_machine(struct record *record, const struct device_facts *facts)
{
    record_text(record, "cpu", facts->processor);
    record_text(record, "blas", facts->blas);
    record_text(record, "blas_core", facts->blas_core);
    record_text(record, "version", PACKAGE_VERSION);
}

void columns_add_shape(struct record *record, const struct workload *workload,
                       const struct problem *problem)
{
    record_text(record, "workload", workload->name);
    record_count(record, "in", true, problem->in);
    record_count(record, "out", true, problem->out);
    record_count(record, "rank", workload_has_rank(workload), problem->rank);
    record_count(record, "batch", true, problem->batch);
}

void columns_add_setting(struct record *record, const struct problem *problem,
                         const struct device_facts *facts)
{
    record_count(record, "threads", true, problem->threads);
    record_text(record, "cache", cache_mode_names[problem->cache]);
    record_format(record);
    columns_add_machine(record, facts);
}

void columns_add_adapter_dtype(struct record *record, const struct workload *workload,
                               const struct problem *problem)
{
    record_text(record, "adapter_dtype",
                workload->varies & VARIES_ADAPTER_DTYPE
                    ? adapter_dtype_names[problem->adapter_dtype]
                    : NULL);
}

static void add_details(struct record *record, const struct case_result *result,
                        const struct variant_result *row)
{
    const struct workload *const workload = result->workload;
    record_text(record, "device", device_names[workload->device]);
    record_text(record, "launch",
                workload->device == DEVICE_CPU ? NULL : launch_names[result->problem.launch]);
    record_count(record, "adapters", workload->varies & VARIES_ADAPTERS, result->problem.adapters);
    record_count(record, "seed", true, result->problem.seed);
    record_count(record, "rounds", !row->failed, result->rounds);
    record_real(record, "overhead_low_pct", 100 * row->overhead.low);
    record_real(record, "overhead_high_pct", 100 * row->overhead.high);
    record_real(record, "pack_ns", row->facts.pack_ns);
    record_text(record, "error", row->failed ? row->error.message : NULL);
}

static void add_sizes_and_limits(struct record *record, const struct case_result *result,
                                 const struct variant_result *row)
{
    static const char *const bounds[] = {[BOUND_COMPUTE] = "compute", [BOUND_MEMORY] = "memory"};
    record_real(record, "scale",
                workload_has_rank(result->workload) ? (double)problem_scale(&result->problem)
                                                    : (double)NAN);
    record_amount(record, "parameters", row->facts.parameters);
    record_amount(record, "weight_bytes", row->facts.weight_bytes);
    record_amount(record, "gradient_bytes", row->facts.gradient_bytes);
    record_amount(record, "ewc_bytes", row->facts.ewc_bytes);
    record_real(record, "rounding_error", row->facts.rounding_error);
    record_text(record, "bound", bounds[row->roof.bound]);
    record_text(record, "memory_level", row->roof.level);
    record_real(record, "peak_gflops", row->roof.peak_gflops);
    record_real(record, "peak_gbps", row->roof.peak_gbps);
}

static void add_conditions(struct record *record, const struct case_result *result)
{
    const struct conditions *const conditions = &result->conditions;
    record_real(record, "mhz", conditions->mean_mhz);
    record_real(record, "steal_pct", 100 * conditions->steal);
    record_real(record, "pressure_pct", 100 * conditions->pressure);
    record_real(record, "cgroup_throttled_pct", 100 * conditions->cgroup_throttled);
    record_real(record, "preempted_pct", 100 * conditions->preempted);
    record_count(record, "involuntary_switches", result->rounds > 0,
                 (uint64_t)result->usage.involuntary_switches);
    record_real(record, "page_faults", result->rounds > 0 ? conditions->page_faults : (double)NAN);
    record_amount(record, "mean_resident_bytes", conditions->mean_resident_bytes);
    record_amount(record, "peak_resident_bytes", conditions->peak_resident_bytes);
    record_count(record, "cooling_ns", result->rounds > 0, (uint64_t)result->cooling.total_ns);
    record_count(record, "dropped_rounds", result->rounds > 0, result->dropped_rounds);
}

static void add_energy_and_counters(struct record *record, const struct case_result *result,
                                    const struct variant_result *row)
{
    record_text(record, "energy_source", energy_source_name(result->energy_source));
    record_real(record, "watts", row->energy.watts);
    record_real(record, "idle_watts", result->idle.watts);
    record_real(record, "calls_per_joule", 1 / row->energy.joules_per_call);
    record_real(record, "battery_hours", row->energy.battery_hours);
    record_real(record, "instructions_per_cycle", row->instructions_per_cycle);
    record_real(record, "cache_hit_pct", 100 * row->cache_hit_rate);
}

void columns_add_checks(struct record *record, const struct check *checks, size_t count)
{
    struct remark all = {""};
    for (size_t i = 0; i < count; i++)
        SAY(&all, "%s%s", i ? " | " : "", check_describe(&checks[i]).text);
    record_text(record, "budget", grade_name(checks_grade(checks, count)));
    record_text(record, "budget_checks", all.text);
}

static void add_budgets(struct record *record, const struct case_rows *rows, size_t row)
{
    struct check checks[MAX_CHECKS];
    columns_add_checks(record, checks,
                       rows->budgets ? budgets_check_row(rows->budgets, rows->result, row, checks)
                                     : 0);
}

static void add_plugin(struct record *record, const struct variant_result *row)
{
    const struct comparison *const versus = &row->versus[VERSUS_OURS];
    record_text(record, "plugin", row->variant.plugin.path);
    record_real(record, "speedup_vs_tuned", versus->speedup.value);
    record_real(record, "speedup_vs_tuned_low", versus->speedup.low);
    record_real(record, "speedup_vs_tuned_high", versus->speedup.high);
    record_text(record, "verdict_vs_tuned", versus->exists ? verdict_name(versus->verdict) : NULL);
}

static void add_decision(struct record *record, const struct exported_decision *decision)
{
    const struct estimate calls = decision->choice ? decision->break_even : UNKNOWN_ESTIMATE;
    record_text(record, "decision", decision->choice);
    record_real(record, "merge_ns", decision->choice ? decision->merge_ns : (double)NAN);
    record_real(record, "break_even_calls", calls.value);
    record_real(record, "break_even_low", calls.low);
    record_real(record, "break_even_high", calls.high);
    record_count(record, "calls", decision->choice != NULL, decision->calls);
}

static void fill(const void *source, size_t row, struct record *record)
{
    const struct case_rows *const rows = source;
    const struct case_result *const result = rows->result;
    const struct variant_result *const variant = &result->variants[row];
    columns_add_case(record, result, row);
    add_times(record, result, variant);
    add_comparison(record, result, variant);
    add_rates(record, variant);
    record_real(record, "temp_c", result->conditions.temp_c);
    record_text(record, "thermal", thermal_name(result->conditions.thermal));
    record_real(record, "joules_per_call", variant->energy.joules_per_call);
    add_flags(record, rows->facts, result, variant);
    columns_add_machine(record, rows->facts);
    add_details(record, result, variant);
    add_sizes_and_limits(record, result, variant);
    add_conditions(record, result);
    add_energy_and_counters(record, result, variant);
    add_budgets(record, rows, row);
    add_plugin(record, variant);
    record_real(record, "speedup_rounds_low", variant->versus[VERSUS_BASELINE].rounds.low);
    record_real(record, "speedup_rounds_high", variant->versus[VERSUS_BASELINE].rounds.high);
    add_decision(record, &rows->decision);
    record_count(record, "window_ns", result->window_ns > 0, (uint64_t)result->window_ns);
    columns_add_adapter_dtype(record, result->workload, &result->problem);
}

struct records columns_of(const struct case_rows *rows)
{
    return (struct records){rows->result->row_count, fill, rows};
}
