#include "features/cost/columns.h"

#include "base/text.h"
#include "features/cost/remarks.h"
#include "workloads/ops/linear.h"

/*
 * `line` is NULL for a total, and `summary` for all but the totals of our kernels and runtimes.
 */
struct model_row {
    const struct cost_line *line;
    const struct provider *provider;
    size_t rank;
    struct cost_group group;
    struct step_cost step;
    struct provenance provenance;
    const struct cost_summary *summary;
    double tokens_per_s, base_tokens_per_s;
    const char *kernel; /* of a line, without the adapter */
};

static void add_model_summary(struct record *record, const struct cost_summary *known,
                              const struct budgets *budgets)
{
    const struct cost_summary unknown = {.merge_ns = UNKNOWN_ESTIMATE,
                                         .break_even_tokens = UNKNOWN_ESTIMATE,
                                         .loss = UNKNOWN_MERGE_LOSS,
                                         .largest_rank = NAN,
                                         .totals[0].adapted_ns = NAN};
    const struct cost_summary *const summary = known ? known : &unknown;
    struct check checks[MAX_CHECKS];
    record_real(record, "merge_ns", summary->merge_ns.value);
    record_real(record, "break_even_tokens", summary->break_even_tokens.value);
    record_real(record, "survival", summary->loss.worst.survival);
    record_amount(record, "adapter_bytes", summary->adapter_bytes);
    record_text(record, "latency_class",
                summary->is_whole_model
                    ? latency_class_name(summary->totals[summary->provider].adapted_ns)
                    : NULL);
    record_real(record, "largest_rank", summary->largest_rank);
    columns_add_checks(record, checks,
                       known && known->provider == known->cost->leading
                           ? cost_summary_check(summary, budgets, checks)
                           : 0);
}

static void add_model_flags(struct record *record, const struct model_row *row,
                            const struct device_facts *facts)
{
    const bool is_blas = row->provider->is_blas;
    struct provenance provenance = row->provenance;
    char words[64];
    provenance.is_tuned &= row->provider == &our_provider;
    if (provenance.weak_library != row->provider->title)
        provenance.weakness = NULL;
    text_format(
        words, sizeof words, "%s%s%s", is_blas && facts->weak_baseline[0] ? " weak_baseline" : "",
        provider_has_dtype(row->provider, row->group.dtype) ? "" : " ran_f32",
        row->group.adapter_dtype == ADAPTER_F32 || row->provider->linear->has_16_bit_adapters
            ? ""
            : " ran_f32_adapter");
    columns_add_flags(record, words, provenance);
}

static void add_model_row(struct record *record, const struct model_row *row,
                          const struct model_rows *rows)
{
    const struct cost_line *const line = row->line;
    const struct step_cost *const step = &row->step;
    const bool is_adapted = !line || line->adapted;
    const char *const basis = step->is_estimate ? "alone" : "paired";
    record_text(record, "module", line ? line->module : "total");
    record_text(record, "impl", row->provider->name);
    record_count(record, "in", line, line ? line->in : 0);
    record_count(record, "out", line, line ? line->out : 0);
    record_count(record, "count", line, line ? line->count : 0);
    record_amount(record, "rank", (double)row->rank);
    record_count(record, "batch", true, row->group.batch);
    record_text(record, "dtype",
                line ? layer_type_name(line->type)
                     : model_cost_type_name(rows->cost, rows->group).text);
    record_real(record, "base_ns", step->base_ns);
    record_real(record, "adapted_ns", step->adapted_ns);
    record_real(record, "overhead_pct", 100 * step->overhead.value);
    record_real(record, "arithmetic_pct", 100 * step->arithmetic);
    record_real(record, "overhead_low_pct", 100 * step->overhead.low);
    record_real(record, "overhead_high_pct", 100 * step->overhead.high);
    record_text(record, "overhead_basis", is_adapted && !isnan(step->adapted_ns) ? basis : NULL);
    record_real(record, "paired_overhead_pct", 100 * step->paired_overhead.value);
    record_real(record, "paired_overhead_low_pct", 100 * step->paired_overhead.low);
    record_real(record, "paired_overhead_high_pct", 100 * step->paired_overhead.high);
    add_model_flags(record, row, rows->facts);
    add_model_summary(record, row->summary, rows->budgets);
    columns_add_setting(
        record,
        &(struct problem){.threads = row->group.threads, .cache = model_cost_cache(rows->cost)},
        rows->facts);
    record_real(record, "survival_merge_first",
                row->summary ? row->summary->loss.worst.survival_merge_first : (double)NAN);
    record_real(record, "tokens_per_s", row->tokens_per_s);
    record_real(record, "base_tokens_per_s", row->base_tokens_per_s);
    record_real(record, "base_low_ns", step->base.low);
    record_real(record, "base_high_ns", step->base.high);
    record_text(record, "model", rows->cost->model->name);
    record_text(record, "kernel", row->kernel);
    record_text(record, "adapter_dtype", adapter_dtype_names[row->group.adapter_dtype]);
}

static void fill_model(const void *source, size_t index, struct record *record)
{
    const struct model_rows *const rows = source;
    const struct model_cost *const cost = rows->cost;
    const size_t table_rows = model_cost_layout(cost, rows->group)->line_count + 1;
    const size_t provider = index / table_rows;
    struct model_row row = {model_cost_line(cost, rows->group, index % table_rows),
                            cost->providers[provider], .group = model_cost_group(cost, rows->group),
                            .tokens_per_s = NAN, .base_tokens_per_s = NAN};
    struct cost_summary summary;
    if (row.line) {
        row.provenance = model_cost_of(cost, rows->group, row.line)->provenance;
        row.kernel = model_cost_of(cost, rows->group, row.line)->by_provider[provider].kernel;
        row.group.dtype = row.line->type.dtype;
        row.rank = model_cost_rank(cost, rows->group, row.line);
        row.step = model_line_cost(cost, rows->group, row.line, provider);
    } else {
        summary = cost_summarise_on(cost, rows->group, provider, rows->budgets);
        row.rank = summary.rank;
        row.provenance = summary.provenance;
        row.step = summary.totals[provider];
        row.tokens_per_s = cost_summary_tokens_per_s(&summary, row.step.adapted_ns);
        row.base_tokens_per_s = cost_summary_tokens_per_s(&summary, row.step.base_ns);
        row.summary = provider == COST_OURS || row.provider->is_runtime ? &summary : NULL;
    }
    add_model_row(record, &row, rows);
}

struct records model_columns_of(const struct model_rows *rows)
{
    return (struct records){rows->cost->provider_count *
                                (model_cost_layout(rows->cost, rows->group)->line_count + 1),
                            fill_model, rows};
}
