#include "features/load/load_result.h"

#include <string.h>

/* An energy counter ticks each millisecond. */
#define LEAST_METERED_NS (100 * NS_PER_MS)

const char *const load_stop_names[LOAD_STOP_COUNT] = {"running", "done", "interrupted", "error"};

static double if_known(bool is_known, double value)
{
    return is_known ? value : (double)NAN;
}

static struct load_latency latency_of(const struct histogram *histogram)
{
    return (struct load_latency){histogram->count, histogram_percentile(histogram, 500),
                                 histogram_percentile(histogram, 990),
                                 histogram_percentile(histogram, 999),
                                 if_known(histogram->count > 0, histogram->max)};
}

static struct load_kv kv_of(struct kv_usage usage, const struct network_spec *net)
{
    const double bytes = (double)network_spec_token_bytes(net);
    const double allocated = (double)usage.allocated, used = (double)usage.used;
    return (struct load_kv){allocated * bytes, used * bytes,
                            allocated > 0 ? 1 - used / allocated : (double)NAN};
}

static void take_latencies(struct load_row *row, const struct server *server)
{
    const struct latencies *const latencies = server->scheduler.latencies;
    row->first_token = latency_of(&latencies->first_token);
    row->last_token = latency_of(&latencies->last_token);
    row->inter_token = latency_of(&latencies->gaps);
    row->inter_token_mean_ns = if_known(latencies->gaps.count > 0, latencies->gap_moments.mean);
    row->inter_token_stddev_ns = moments_stddev(&latencies->gap_moments);
    histogram_digest(&latencies->gaps, &row->inter_token_digest);
    row->worst_wait_ns = latencies->worst_wait;
}

static void take_overhead(struct load_row *row, const struct paired *paired)
{
    const struct estimate speedup = paired_speedup(paired, true).repeats;
    row->overhead =
        (struct estimate){1 / speedup.value - 1, 1 / speedup.high - 1, 1 / speedup.low - 1};
    row->rounds = paired->gains.count + paired->losses.count;
}

static void take_row(struct load_row *row, const struct server *server,
                     const struct load_result *result)
{
    const struct scheduler *const scheduler = &server->scheduler;
    const double tokens = if_known(scheduler->output_tokens > 0, (double)scheduler->output_tokens);
    take_latencies(row, server);
    if (!load_has_convoy(&result->spec))
        take_overhead(row, server->versus_baseline);
    row->adapters_used = scheduler->requests.adapters_used;
    row->requests = scheduler->finished;
    row->prompt_tokens = scheduler->prompt_tokens;
    row->tokens = scheduler->output_tokens;
    row->duration_ns = (double)server->now_ns;
    row->tokens_per_s = tokens * NS_PER_S / row->duration_ns;
    row->queued = scheduler->arrived - scheduler->admitted;
    row->running = scheduler->running;
    row->step_rows = server->step_rows;
    row->peak_running = scheduler->peak_running;
    row->waits_for_pages = scheduler->waits_for_pages;
    row->kv = kv_of(scheduler->pool.now, &result->spec.network);
    row->peak_kv = kv_of(scheduler->pool.peak, &result->spec.network);
    row->bandwidth_share = row->step_bytes / result->peak_gbps / row->inter_token.p50;
    const double joules =
        if_known(server->now_ns >= LEAST_METERED_NS && server->joules > 0, server->joules);
    row->joules_per_token = joules / tokens;
    row->watts = joules * NS_PER_S / row->duration_ns;
    row->battery_hours = result->battery_wh / row->watts;
}

void load_result_take(struct load_result *result, const struct round_robin *round_robin)
{
    for (size_t i = 0; i < round_robin->count; i++)
        take_row(&result->rows[i], &round_robin->servers[i], result);
}

bool load_result_beats_peak(const struct load_result *result)
{
    for (size_t i = 0; i < result->spec.server_count; i++)
        if (result->rows[i].bandwidth_share > 1)
            return true;
    return false;
}

static void init_row(struct load_row *row, const struct load_result *result, size_t adapters)
{
    const double unknown = (double)NAN;
    row->adapters = adapters;
    row->step_bytes = result->weight_bytes + (adapters > 0 ? result->adapter_bytes : 0);
    row->memory_bytes =
        result->weight_bytes + (double)adapters * result->adapter_bytes + result->kv_pool_bytes;
    row->first_token = row->last_token = row->inter_token =
        (struct load_latency){0, unknown, unknown, unknown, unknown};
    row->kv = row->peak_kv = (struct load_kv){unknown, unknown, unknown};
    row->overhead = UNKNOWN_ESTIMATE;
    row->duration_ns = row->tokens_per_s = row->inter_token_mean_ns = row->inter_token_stddev_ns =
        row->worst_wait_ns = row->bandwidth_share = row->joules_per_token = row->watts =
            row->battery_hours = unknown;
}

void load_result_init(struct load_result *result, const struct load_spec *spec)
{
    memset(result, 0, sizeof *result);
    result->spec = *spec;
    result->phase = spec->with_quality ? LOAD_QUALITY : LOAD_PREPARING;
    result->started = time(NULL);
    result->left_ns = result->startup_ns = result->peak_gbps = result->battery_wh = NAN;
    result->weight_bytes = (double)network_spec_weight_bytes(&spec->network);
    result->adapter_bytes = (double)network_spec_adapter_bytes(&spec->network);
    result->kv_pool_bytes = (double)(spec->rules.pool_pages * spec->rules.page_tokens) *
                            (double)network_spec_token_bytes(&spec->network);
    result->conditions = conditions_unknown();
    result->quality = (struct quality){NAN, NAN};
    for (size_t i = 0; i < spec->server_count; i++)
        init_row(&result->rows[i], result, spec->adapters[i]);
}

void load_result_end(struct load_result *result, enum load_stop stop)
{
    result->phase = LOAD_ENDED;
    result->stop = stop;
}

void load_result_fail(struct load_result *result, const struct error *error)
{
    result->error = *error;
    load_result_end(result, LOAD_ERROR);
}

bool load_result_has_tokens(const struct load_result *result)
{
    for (size_t i = 0; i < result->spec.server_count; i++)
        if (result->rows[i].tokens > 0)
            return true;
    return false;
}
