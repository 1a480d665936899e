#include "features/load/load_result.h"

#include <string.h>

#include "features/load/generator.h"

/* An energy counter ticks each millisecond, so a shorter time is not known to 1%. */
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

static void update_row(struct load_row *row, const struct load_side *side,
                       const struct load_result *result)
{
    const struct latencies *const latencies = side->latencies;
    row->adapters_used = side->requests.adapters_used;
    row->requests = side->finished;
    row->failed = side->failed;
    row->tokens = side->tokens;
    row->queued = load_side_backlog(side);

    row->first_token = latency_of(&latencies->first_token);
    row->last_token = latency_of(&latencies->last_token);
    row->inter_token = latency_of(&latencies->gaps);
    row->inter_token_mean_ns = if_known(latencies->gaps.count > 0, latencies->gap_moments.mean);
    row->inter_token_stddev_ns = moments_stddev(&latencies->gap_moments);
    histogram_digest(&latencies->gaps, &row->inter_token_digest);
    row->worst_wait_ns = latencies->worst_wait;

    const double tokens = if_known(side->tokens > 0, (double)side->tokens);
    const double joules =
        if_known(side->now_ns >= LEAST_METERED_NS && side->joules > 0, side->joules);
    row->duration_ns = (double)side->now_ns;
    row->tokens_per_s = tokens * NS_PER_S / row->duration_ns;
    row->joules_per_token = joules / tokens;
    row->watts = joules * NS_PER_S / row->duration_ns;
    row->battery_hours = result->battery_wh / row->watts;
}

static void update_overhead(struct load_row *row, const struct paired *paired)
{
    const struct estimate speedup = paired_speedup(paired, true).repeats;
    row->overhead = estimate_overhead(speedup);
    row->rounds = paired->gains.count + paired->losses.count;
}

void load_result_update(struct load_result *result, const struct generator *generator)
{
    const struct generator_setup *const setup = &generator->setup;
    result->fraction = generator_progress(generator);
    for (size_t i = 0; i < generator->side_count; i++) {
        update_row(&result->rows[i], &generator->sides[i], result);
        if (!load_has_convoy(&result->spec))
            update_overhead(&result->rows[i], &generator->sides[i].latencies->versus_baseline);
    }
    if (setup->target->report)
        setup->target->report(setup->target_state, result);
}

static void init_row(struct load_row *row, size_t adapters)
{
    const double unknown = (double)NAN;
    row->adapters = adapters;
    row->first_token = row->last_token = row->inter_token =
        (struct load_latency){0, unknown, unknown, unknown, unknown};
    row->kv = row->peak_kv = (struct load_kv){unknown, unknown, unknown};
    row->overhead = UNKNOWN_ESTIMATE;
    row->duration_ns = row->tokens_per_s = row->worst_wait_ns = unknown;
    row->inter_token_mean_ns = row->inter_token_stddev_ns = unknown;
    row->joules_per_token = row->watts = row->battery_hours = unknown;
    row->step_rows = row->peak_batch = row->kv_waits = unknown;
    row->bandwidth_share = row->memory_bytes = unknown;
}

void load_result_init(struct load_result *result, const struct load_spec *spec)
{
    memset(result, 0, sizeof *result);
    result->spec = *spec;
    result->phase = spec->with_quality ? LOAD_QUALITY : LOAD_PREPARING;
    result->started = time(NULL);
    result->left_ns = result->startup_ns = result->peak_gbps = result->battery_wh = NAN;
    result->weight_bytes = result->adapter_bytes = result->kv_pool_bytes = NAN;
    result->conditions = conditions_unknown();
    result->quality = (struct quality){NAN, NAN};
    for (size_t i = 0; i < spec->side_count; i++)
        init_row(&result->rows[i], spec->adapters[i]);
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
    for (size_t i = 0; i < result->spec.side_count; i++)
        if (result->rows[i].tokens > 0)
            return true;
    return false;
}
