#include "features/load/load_result.h"

#include <string.h>

#include "features/load/generator.h"

/* An energy counter ticks each millisecond, so a shorter time is not known to 1%. */
#define LEAST_METERED_NS (100 * NS_PER_MS)

/* The least that a server's interval reaches either way: a scheduler may favour a side all run. */
#define SERVER_ALLOWANCE 0.01

/* A server's interval is widened by this over the number of rounds. */
#define SERVER_DOUBTED_ROUNDS 4

/* The measures other than decoding have one sample a request, so they settle at this noise. */
#define ROUGH_SPREAD 0.05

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

    row->prompt_tokens =
        if_known(side->prompts > 0, (double)side->prompt_tokens / (double)side->prompts);
    row->duration_ns = (double)side->now_ns;

    const double tokens = if_known(side->whole.tokens > 0, (double)side->whole.tokens),
                 ns = (double)side->whole.ns;
    const double joules =
        if_known(side->whole.ns >= LEAST_METERED_NS && side->whole.joules > 0, side->whole.joules);
    row->tokens_per_s = tokens * NS_PER_S / ns;
    row->joules_per_token = joules / tokens;
    row->watts = joules * NS_PER_S / ns;
    row->battery_hours = result->battery_wh / row->watts;

    for (enum load_measure measure = 0; measure < MEASURE_COUNT; measure++)
        row->typical_ns[measure] = paired_median(&latencies->round_means[measure]).value;
}

/* A server's load may end after few rounds, which all fall on one side of zero now and then. */
static struct estimate widen_for_server(struct estimate overhead, uint64_t rounds)
{
    const double stretch = 1 + SERVER_DOUBTED_ROUNDS / (double)rounds;
    const double below = fmax(SERVER_ALLOWANCE, stretch * (overhead.value - overhead.low));
    const double above = fmax(SERVER_ALLOWANCE, stretch * (overhead.high - overhead.value));
    return (struct estimate){overhead.value, fmax(-1, overhead.value - below),
                             overhead.value + above};
}

static void update_overheads(struct load_row *row, const struct paired *pairs, bool is_server)
{
    for (enum load_measure measure = 0; measure < MEASURE_COUNT; measure++) {
        const struct paired_speedup speedup = paired_speedup(&pairs[measure], true);
        const double target =
            measure == MEASURE_DECODING ? paired_target_spread(speedup.rounds.value) : ROUGH_SPREAD;
        struct estimate *const overhead = &row->overheads[measure];
        *overhead = estimate_overhead(speedup.repeats);
        row->rounds[measure] = pairs[measure].gains.count + pairs[measure].losses.count;
        if (is_server && !isnan(overhead->low))
            *overhead = widen_for_server(*overhead, row->rounds[measure]);
        row->has_settled[measure] = estimate_spread(speedup.rounds) <= target;
    }
}

void load_result_update(struct load_result *result, const struct generator *generator)
{
    const struct generator_setup *const setup = &generator->setup;
    result->rounds = generator->rounds;
    result->fraction = generator_progress(generator);
    for (size_t i = 0; i < generator->side_count; i++) {
        struct load_row *const row = &result->rows[i];
        update_row(row, &generator->sides[i], result);
        if (setup->target->can_pause || result->spec.traffic.turn_requests == 1)
            row->typical_ns[MEASURE_FIRST_TOKEN] = row->first_token.p50;
        if (setup->target->can_pause)
            row->typical_ns[MEASURE_THROUGHPUT] = NS_PER_S / row->tokens_per_s;
        if (!load_has_convoy(&result->spec))
            update_overheads(row, generator->sides[i].latencies->versus_baseline,
                             load_has_server(&result->spec));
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
    for (enum load_measure measure = 0; measure < MEASURE_COUNT; measure++) {
        row->overheads[measure] = UNKNOWN_ESTIMATE;
        row->typical_ns[measure] = unknown;
    }
    row->prompt_tokens = unknown;
    row->said_decode_per_s = row->said_prompt_per_s = unknown;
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
    result->phase = load_has_server(spec) ? LOAD_CONNECTING : result->phase;
    result->expected = UNKNOWN_EXPECTED_COST;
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

/*
 * A server may serve requests one after another, which speeds up each one's decoding. So where it
 * gets several at once, or does not stream, only its throughput shows what is lost. That has too
 * few pairs if requests fail or end early.
 */
enum load_measure load_leading_measure(const struct load_result *result)
{
    const struct traffic *const traffic = &result->spec.traffic;
    const uint64_t *const rounds = result->rows[0].rounds;
    const bool may_wait = traffic->concurrency > 1 || traffic->rate > 0;
    const uint64_t of_throughput = rounds[MEASURE_THROUGHPUT],
                   of_decoding = rounds[MEASURE_DECODING];
    return of_throughput > 0 &&
                   (may_wait ? 2 * of_throughput >= of_decoding : of_throughput > 2 * of_decoding)
               ? MEASURE_THROUGHPUT
               : MEASURE_DECODING;
}

size_t load_result_failures(const struct load_result *result)
{
    size_t count = 0;
    for (size_t i = 0; i < result->spec.side_count; i++)
        count += result->rows[i].failed + result->rows[i].untimed_failures;
    return count;
}

bool load_result_is_watched_on(const struct load_result *result)
{
    return result->spec.server.watches &&
           (result->stop == LOAD_DONE ||
            (result->stop == LOAD_ERROR && load_result_has_tokens(result)));
}

bool load_result_has_tokens(const struct load_result *result)
{
    for (size_t i = 0; i < result->spec.side_count; i++)
        if (result->rows[i].tokens > 0)
            return true;
    return false;
}
