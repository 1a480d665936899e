#include "features/load/columns.h"

#include "base/text.h"
#include "features/load/remarks.h"

static void record_ms(struct record *record, const char *column, double ns)
{
    record_real(record, column, ns / NS_PER_MS);
}

/* Three columns: NAME_pct, NAME_low_pct and NAME_high_pct. */
#define RECORD_CHANGE(record, name, change)                                                        \
    (record_real(record, name "_pct", 100 * (change).value),                                       \
     record_real(record, name "_low_pct", 100 * (change).low),                                     \
     record_real(record, name "_high_pct", 100 * (change).high))

static void add_headline(struct record *record, const struct load_spec *spec,
                         const struct load_row *row)
{
    record_count(record, "concurrency", true, spec->traffic.concurrency);
    record_count(record, "adapters", true, row->adapters);
    record_count(record, "requests", true, row->requests);
    record_count(record, "tokens", true, row->tokens);
    record_real(record, "tokens_per_s", row->tokens_per_s);
    record_ms(record, "ttft_p50_ms", row->first_token.p50);
    record_ms(record, "ttft_p99_ms", row->first_token.p99);
    record_ms(record, "itl_p50_ms", row->inter_token.p50);
    record_ms(record, "itl_stddev_ms", row->inter_token_stddev_ns);
    record_ms(record, "itl_p99_ms", row->inter_token.p99);
    record_ms(record, "itl_p999_ms", row->inter_token.p999);
    record_amount(record, "kv_allocated_bytes", row->peak_kv.allocated_bytes);
    record_amount(record, "kv_used_bytes", row->peak_kv.used_bytes);
    record_real(record, "kv_fragmentation_pct", 100 * row->peak_kv.fragmentation);
    record_real(record, "joules_per_token", row->joules_per_token);
}

static void add_spec(struct record *record, const struct load_result *result, size_t row)
{
    const struct load_spec *const spec = &result->spec;
    const struct traffic traffic = load_traffic(spec, row);
    const bool is_ours = !load_has_server(spec);
    record_format(record);
    record_time(record, result->started);
    record_text(record, "model", is_ours ? spec->model : result->server.model);
    record_text(record, "weights", is_ours ? "random" : NULL);
    record_text(record, "dtype",
                !is_ours                 ? NULL
                : spec->has_stored_types ? load_types(spec).text
                                         : dtype_names[spec->dtype]);
    record_count(record, "rank", is_ours && traffic.adapters > 0,
                 decoder_spec_highest_rank(&spec->decoder));
    record_count(record, "threads", is_ours, spec->threads);
    record_text(record, "isa", is_ours ? loraprof_isa_name(spec->isa) : NULL);
    record_real(record, "rate", traffic.rate > 0 ? traffic.rate : (double)NAN);
    record_count(record, "prompt_tokens", true, traffic.requests.prompt_tokens);
    record_count(record, "output_tokens", true, traffic.requests.output_tokens);
    record_count(record, "long_requests", load_has_convoy(spec), traffic.convoy.count);
    record_count(record, "long_prompt_tokens", traffic.convoy.count, traffic.convoy.prompt_tokens);
    record_count(record, "long_output_tokens", traffic.convoy.count, traffic.convoy.output_tokens);
    record_count(record, "chunk", is_ours, spec->batching.chunk_tokens);
    record_count(record, "page_size", is_ours, spec->batching.page_tokens);
    record_count(record, "seed", true, traffic.seed);
    record_text(record, "stop", load_stop_names[result->stop]);
    record_text(record, "error", result->error.message);
}

static void add_times(struct record *record, const struct load_row *row)
{
    record_real(record, "seconds", row->duration_ns / NS_PER_S);
    record_ms(record, "ttft_max_ms", row->first_token.max);
    record_count(record, "itl_samples", true, row->inter_token.samples);
    record_ms(record, "itl_mean_ms", row->inter_token_mean_ns);
    record_ms(record, "itl_max_ms", row->inter_token.max);
    record_ms(record, "request_p50_ms", row->last_token.p50);
    record_ms(record, "request_p99_ms", row->last_token.p99);
    record_ms(record, "worst_wait_ms", row->worst_wait_ns);
    record_text(record, "latency_class", latency_class_name(row->inter_token.p50));
    record_text(record, "latency_class_p99", latency_class_name(row->inter_token.p99));
    RECORD_CHANGE(record, "overhead", row->overheads[MEASURE_DECODING]);
    record_amount(record, "rounds", (double)row->rounds[MEASURE_DECODING]);
}

static void add_resources(struct record *record, const struct load_result *result,
                          const struct load_row *row)
{
    record_amount(record, "adapters_used", (double)row->adapters_used);
    record_amount(record, "peak_batch", row->peak_batch);
    record_count(record, "kv_waits", !isnan(row->kv_waits), (size_t)fmax(row->kv_waits, 0));
    record_amount(record, "kv_pool_bytes", result->kv_pool_bytes);
    record_amount(record, "weight_bytes", result->weight_bytes);
    record_amount(record, "adapter_bytes",
                  row->adapters > 0 || load_has_server(&result->spec) ? result->adapter_bytes : 0);
    record_amount(record, "memory_bytes", row->memory_bytes);
    record_amount(record, "peak_resident_bytes", result->conditions.peak_resident_bytes);
    record_real(record, "peak_gbps", result->peak_gbps);
    record_real(record, "bandwidth_pct", 100 * row->bandwidth_share);
    record_ms(record, "startup_ms", result->startup_ns);
    record_real(record, "watts", row->watts);
    record_text(record, "energy_source", energy_source_name(result->energy_source));
}

static void add_checks(struct record *record, const struct load_rows *rows, size_t row)
{
    const struct load_result *const result = rows->result;
    const struct convoy_verdict convoy = load_check_convoy(result);
    const double unknown = (double)NAN;
    struct check checks[MAX_CHECKS];
    const size_t count = load_check_budgets(rows->budgets, result, row, checks);
    const bool is_adapted = result->rows[row].adapters > 0;
    record_real(record, "kl_quantised", is_adapted ? result->quality.quantised : unknown);
    record_real(record, "kl_merged", is_adapted ? result->quality.merged : unknown);
    record_text(record, "convoy", row == 0 ? grade_name(convoy.grade) : NULL);
    record_real(record, "convoy_p99_rise_pct",
                row == 0 ? 100 * convoy.checks[CONVOY_P99_RISE].value : unknown);
    columns_add_checks(record, checks, count);
}

static void add_conditions(struct record *record, const struct load_result *result)
{
    const struct traffic *const traffic = &result->spec.traffic;
    const bool is_unpinned =
        !result->is_pinned && !load_has_server(&result->spec) && load_result_has_tokens(result);
    char flags[128];
    text_format(flags, sizeof flags, "%s%s%s%s%s%s", traffic->skewed ? " skewed" : "",
                traffic->fixed_lengths ? " fixed_lengths" : "", is_unpinned ? " unpinned" : "",
                result->server.text_check == TEXT_SAME ? " same_text" : "",
                result->server.guesses_counts ? " guessed_counts" : "",
                result->has_restarted ? " restarted" : "");
    record_real(record, "temp_c", result->conditions.temp_c);
    record_text(record, "thermal", thermal_name(result->conditions.thermal));
    columns_add_flags(record, flags,
                      (struct provenance){.disturbances = result->conditions.disturbances});
}

static void add_rates(struct record *record, const struct load_result *result,
                      const struct load_row *row)
{
    record_text(record, "runtime",
                load_has_server(&result->spec) ? result->server.runtime : "loraprof");
    record_count(record, "failed_requests", true, row->failed + row->untimed_failures);
    record_real(record, "decode_tokens_per_s", load_rate_in(row, MEASURE_DECODING));
    record_real(record, "prompt_tokens_per_s", load_rate_in(row, MEASURE_PROMPT));
    RECORD_CHANGE(record, "prompt_overhead", row->overheads[MEASURE_PROMPT]);
    RECORD_CHANGE(record, "ttft_overhead", row->overheads[MEASURE_FIRST_TOKEN]);
    RECORD_CHANGE(record, "throughput_overhead", row->overheads[MEASURE_THROUGHPUT]);
}

static void add_server(struct record *record, const struct load_result *result, size_t side)
{
    const struct load_row *const row = &result->rows[side];
    const struct expected_cost expected = side == 0 ? result->expected : UNKNOWN_EXPECTED_COST;
    record_text(record, "url", result->spec.server.url.base);
    record_text(record, "served_adapters", row->adapters > 0 ? result->server.adapters : NULL);
    record_real(record, "server_decode_tokens_per_s", row->said_decode_per_s);
    record_real(record, "server_prompt_tokens_per_s", row->said_prompt_per_s);
    record_real(record, "arithmetic_pct", 100 * expected.arithmetic);
    record_real(record, "bytes_pct", 100 * expected.bytes);
    record_real(record, "decoder_overhead_pct", 100 * expected.decoder_overhead.value);
}

/* What a server computes with is not ours to say. */
static struct device_facts machine_of(const struct load_rows *rows)
{
    struct device_facts facts =
        load_has_server(&rows->result->spec) ? facts_without_blas(rows->facts) : *rows->facts;
    if (!load_is_local(&rows->result->spec))
        facts.processor[0] = '\0';
    return facts;
}

static void fill(const void *source, size_t row, struct record *record)
{
    const struct load_rows *const rows = source;
    const struct load_result *const result = rows->result;
    add_headline(record, &result->spec, &result->rows[row]);
    add_spec(record, result, row);
    add_times(record, &result->rows[row]);
    add_resources(record, result, &result->rows[row]);
    add_checks(record, rows, row);
    add_conditions(record, result);
    const struct device_facts machine = machine_of(rows);
    columns_add_machine(record, &machine);
    add_rates(record, result, &result->rows[row]);
    add_server(record, result, row);
    record_real(record, "steal_pct", 100 * result->conditions.steal);
    record_real(record, "cgroup_throttled_pct", 100 * result->conditions.cgroup_throttled);
    record_real(record, "preempted_pct", 100 * result->conditions.preempted);
    record_text(record, "adapter_dtype",
                load_has_server(&result->spec)
                    ? NULL
                    : adapter_dtype_names[result->spec.decoder.adapter_dtype]);
}

struct records load_columns_of(const struct load_rows *rows)
{
    return (struct records){rows->result->spec.side_count, fill, rows};
}
