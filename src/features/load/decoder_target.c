#include "features/load/decoder_target.h"

#include <stdlib.h>

#include "base/sizes.h"
#include "decoder/random_weights.h"
#include "decoder/real_quality.h"
#include "features/load/decoder_memory.h"
#include "features/load/decoder_scheduler.h"
#include "features/load/generator.h"
#include "features/load/load_result.h"
#include "machine/ceilings.h"
#include "machine/subnormals.h"

/* A read of this many times the caches' size comes from memory alone. */
enum { CACHES_IN_A_READ = 8 };

/* Trials of the bandwidth after the load. */
enum { LEAST_FINAL_TRIALS = 3, MOST_FINAL_TRIALS = 8 };

struct decoder_state {
    struct load_result *result;
    const struct load_host *host;
    struct progress_hook hook;
    uint64_t suspensions;
    struct team *team;

    struct arena arena;
    struct decoder_weights weights;
    struct decoder decoder;
    struct scheduler schedulers[MAX_SIDES];
    struct kv_cache caches[MAX_SIDES];
};

static struct decoder_threads threads_of(const struct load_spec *spec, struct team *team)
{
    return (struct decoder_threads){team, spec->threads, loraprof_default_settings(spec->isa)};
}

static void lay_out(struct decoder_state *state, const struct load_spec *spec)
{
    const struct decoder_limits limits = {scheduler_most_rows(&spec->traffic, spec->batching),
                                          traffic_most_in_flight(&spec->traffic),
                                          traffic_context(&spec->traffic)};
    struct arena *const arena = &state->arena;
    decoder_weights_lay_out(&state->weights, &spec->decoder, ALL_BLOCKS_RESIDENT, arena);
    decoder_lay_out(&state->decoder, decoder_weights_model(&state->weights),
                    threads_of(spec, state->team), limits, arena);
    for (size_t i = 0; i < spec->side_count; i++) {
        const struct traffic traffic = load_traffic(spec, i);
        scheduler_lay_out(&state->schedulers[i], &traffic, spec->batching, spec->decoder.vocabulary,
                          arena);
        kv_cache_lay_out(&state->caches[i], &state->schedulers[i].pool, &spec->decoder,
                         ALL_BLOCKS_RESIDENT, arena);
    }
}

size_t decoder_target_bytes(const struct load_spec *spec)
{
    struct decoder_state state = {0};
    lay_out(&state, spec);
    return size_max(
        size_add(state.arena.used, spec->side_count * generator_side_bytes(&spec->traffic)),
        spec->with_quality && !load_has_real_quality(spec)
            ? quality_bytes(&spec->decoder, threads_of(spec, NULL))
            : 0);
}

static bool prepare(struct load_result *result, const struct load_host *host, struct error *error)
{
    const struct load_spec *const spec = &result->spec;
    result->weight_bytes = (double)decoder_spec_weight_bytes(&spec->decoder);
    result->adapter_bytes = (double)decoder_spec_adapter_bytes(&spec->decoder);
    result->kv_pool_bytes = (double)(spec->batching.pool_pages * spec->batching.page_tokens) *
                            (double)decoder_spec_token_bytes(&spec->decoder);
    for (size_t i = 0; i < spec->side_count; i++)
        result->rows[i].memory_bytes = result->weight_bytes + result->kv_pool_bytes +
                                       (double)spec->adapters[i] * result->adapter_bytes;
    if (spec->threads > host->topology->cpu_count)
        return FAIL(error,
                    "%zu threads are more than the CPUs that this process may use: lower --threads",
                    spec->threads);
    if (!decoder_memory_check(spec, decoder_memory_room(host->sysroot, spec), error))
        return false;
    topology_avoid_cpus(host->topology, spec->threads);
    return true;
}

/* Steps */

static bool run_step(void *context, size_t side, struct step *step, struct error *error)
{
    struct decoder_state *const state = context;
    decoder_begin(&state->decoder, step, &state->caches[side]);
    for (size_t block = 0; block < state->weights.spec.blocks; block++) {
        if (progress_hook_is_cancelled(state->hook))
            return false;
        decoder_block(&state->decoder, block);
    }
    return decoder_finish(&state->decoder, error);
}

static bool was_suspended(void *context)
{
    struct decoder_state *const state = context;
    const uint64_t before = state->suspensions;
    state->suspensions = suspensions_count(state->host->suspensions);
    return state->suspensions != before;
}

static void submit(void *context, size_t side, const struct request *request)
{
    struct decoder_state *const state = context;
    scheduler_submit(&state->schedulers[side], request);
}

static bool poll_side(void *context, struct target_poll *poll, struct error *error)
{
    struct decoder_state *const state = context;
    return scheduler_poll(&state->schedulers[poll->side],
                          &(struct step_runner){&system_clock, run_step, was_suspended, state},
                          poll, error);
}

/* Figures */

/* Raises peak_gbps to the best read pattern's, over as much memory as the weights take. */
static void measure_bandwidth(const struct decoder_state *state)
{
    const struct topology *const topology = state->host->topology;
    struct load_result *const result = state->result;
    const struct thread_group group = {state->team, result->spec.threads,
                                       topology->cache_bytes *
                                           topology_llc_count(topology, result->spec.threads)};
    const size_t bytes = size_min((size_t)result->weight_bytes,
                                  size_max(CACHES_IN_A_READ * group.cache_bytes, 256 * MIB));
    for (unsigned pattern = 0; pattern < READ_PATTERNS && bytes >= ceilings_least_bytes(group) &&
                               !progress_hook_is_cancelled(state->hook);
         pattern++)
        result->peak_gbps =
            fmax(result->peak_gbps, ceilings_try_read(group, state->arena.base, bytes, 0, pattern));
}

/* True if some side decoded faster than peak_gbps allows, which is then too low. */
static bool update_bandwidth_shares(struct load_result *result)
{
    bool beats_peak = false;
    for (struct load_row *row = result->rows; row < result->rows + result->spec.side_count; row++) {
        const double step_bytes =
            result->weight_bytes + (row->adapters > 0 ? result->adapter_bytes : 0);
        row->bandwidth_share = step_bytes / result->peak_gbps / row->inter_token.p50;
        beats_peak |= row->bandwidth_share > 1;
    }
    return beats_peak;
}

/* Another process may have slowed every trial so far. If decoding still beats it, it is unknown. */
static void remeasure_bandwidth(const struct decoder_state *state)
{
    struct load_result *const result = state->result;
    for (int trial = 0;
         trial < (update_bandwidth_shares(result) ? MOST_FINAL_TRIALS : LEAST_FINAL_TRIALS);
         trial++)
        measure_bandwidth(state);
    if (update_bandwidth_shares(result))
        result->peak_gbps = NAN;
}

static struct load_kv kv_of(struct kv_usage usage, const struct decoder_spec *spec)
{
    const double bytes = (double)decoder_spec_token_bytes(spec);
    const double allocated = (double)usage.allocated, used = (double)usage.used;
    return (struct load_kv){allocated * bytes, used * bytes,
                            allocated > 0 ? 1 - used / allocated : (double)NAN};
}

static void report(void *context, struct load_result *result)
{
    const struct decoder_state *const state = context;
    result->busy_ns = 0;
    for (size_t i = 0; i < result->spec.side_count; i++) {
        const struct scheduler *const scheduler = &state->schedulers[i];
        struct load_row *const row = &result->rows[i];
        row->queued += scheduler->count - scheduler->running;
        row->step_rows = (double)scheduler->step.count;
        row->peak_batch = (double)scheduler->peak_running;
        row->kv_waits = row->tokens > 0 ? (double)scheduler->kv_waits : (double)NAN;
        row->kv = kv_of(scheduler->pool.now, &result->spec.decoder);
        row->peak_kv = kv_of(scheduler->pool.peak, &result->spec.decoder);
        result->busy_ns += scheduler->busy_ns;
    }
    update_bandwidth_shares(result);
}

/* Opening and closing */

static bool load_weights(struct decoder_state *state, struct weight_source source,
                         struct error *error)
{
    lay_out(state, &state->result->spec);
    if (!arena_map(&state->arena, error))
        return false;
    lay_out(state, &state->result->spec);
    return decoder_weights_load(&state->weights, source, state->hook, error);
}

static bool measure_quality(const struct decoder_state *state, struct weight_source random,
                            struct error *error)
{
    const struct load_spec *const spec = &state->result->spec;
    const struct model_names *const names = &spec->names;
    const struct model_words words = {names->model.text, names->adapter.text, .alpha = names->alpha,
                                      .rslora = names->rslora};
    const struct decoder_threads threads = threads_of(spec, state->team);
    struct quality *const quality = &state->result->quality;
    return load_has_real_quality(spec)
               ? real_quality_measure(&words, &spec->decoder, threads, spec->traffic.seed,
                                      state->hook, quality, error)
               : quality_measure(&spec->decoder, random, threads, spec->traffic.seed, state->hook,
                                 quality, error);
}

static bool start_up(struct decoder_state *state, struct error *error)
{
    struct load_result *const result = state->result;
    const struct load_spec *const spec = &result->spec;
    const struct random_weights random = {spec->traffic.seed, spec->decoder.blocks,
                                          spec->adapter_size};
    const struct weight_source source = random_weights_source(&random);
    result->is_pinned = topology_pin(state->host->topology, 0);
    subnormals_flush();
    if (spec->threads > 1)
        state->team = team_open(state->host->topology, spec->threads, error);
    if (spec->threads > 1 && !state->team)
        return false;
    if (spec->with_quality && !measure_quality(state, source, error))
        return false;

    const int64_t start_ns = clock_now(&system_clock);
    result->phase = LOAD_PREPARING;
    if (!load_weights(state, source, error))
        return false;
    measure_bandwidth(state);
    /* The warm-up writes slot 0 of a KV cache. A request writes each slot before it reads it. */
    struct step warm_up = {&(struct step_row){.wants_logits = true}, 1, true};
    if (!run_step(state, 0, &warm_up, error))
        return false;
    result->startup_ns = (double)(clock_now(&system_clock) - start_ns);
    state->suspensions = suspensions_count(state->host->suspensions);
    return true;
}

static void free_state(struct decoder_state *state)
{
    team_close(state->team);
    arena_unmap(&state->arena);
    free(state);
}

static void *open_decoder(struct load_result *result, const struct load_host *host,
                          struct progress_hook hook, struct error *error)
{
    struct decoder_state *const state = error_calloc(sizeof *state, error);
    if (!state)
        return NULL;
    state->result = result;
    state->host = host;
    state->hook = hook;
    if (start_up(state, error))
        return state;
    free_state(state);
    return NULL;
}

static void close_decoder(void *context)
{
    struct decoder_state *const state = context;
    remeasure_bandwidth(state);
    update_bandwidth_shares(state->result);
    free_state(state);
}

const struct load_target decoder_target = {
    .can_pause = true,
    .prepare = prepare,
    .open = open_decoder,
    .submit = submit,
    .poll = poll_side,
    .report = report,
    .close = close_decoder,
};
