#include "decoder/quality.h"

#include <math.h>
#include <string.h>

#include "base/random.h"
#include "base/sizes.h"
#include "decoder/decoder.h"

/* Each is compared with the one before it. */
enum pass { PASS_EXACT, PASS_ROUNDED, PASS_MERGED, PASS_COUNT };

struct prompt_run {
    struct network network;
    struct kv_pool pool;
    struct kv_cache cache;
    struct decoder decoder;
    float *earlier_logits;
    void *merge_scratch;
    struct step_row rows[QUALITY_TOKENS];
    struct step step;
};

static void lay_out(struct prompt_run *run, struct network_spec net, enum pass pass,
                    struct projector projector, struct arena *arena)
{
    net.adapters = 1;
    net.dtype = pass == PASS_EXACT ? DTYPE_F32 : net.dtype;
    const size_t widest =
        size_max(size_max(net.hidden, net.intermediate), net.heads * net.head_dim);
    arena->used = 0;
    run->earlier_logits = arena_take(arena, QUALITY_TOKENS, net.vocabulary * sizeof(float));
    run->merge_scratch = arena_take(arena, 1, loraprof_merge_scratch_bytes(widest));
    kv_pool_lay_out(&run->pool, 1, QUALITY_TOKENS, arena);
    kv_cache_lay_out(&run->cache, &run->pool, &net, 1, arena);
    network_lay_out(&run->network, &net, 1, arena);
    decoder_lay_out(&run->decoder, &run->network, projector,
                    (struct decoder_limits){QUALITY_TOKENS, QUALITY_TOKENS, QUALITY_TOKENS}, arena);
}

size_t quality_bytes(const struct network_spec *net, struct projector projector)
{
    struct prompt_run run;
    size_t bytes = 0;
    for (enum pass pass = 0; pass < PASS_COUNT; pass++) {
        struct arena arena = {0};
        lay_out(&run, *net, pass, projector, &arena);
        bytes = size_max(bytes, arena.used);
    }
    return bytes;
}

static void merge(const struct prompt_run *run, size_t block, enum projection projection)
{
    const struct network_layer layer = network_layer(&run->network, block, projection);
    if (layer.adapters)
        loraprof_merge(
            &(struct loraprof_context){run->decoder.projector.settings, 0, 1, run->merge_scratch},
            &layer.weights, layer.adapters);
}

static void fill(const struct prompt_run *run, size_t block, enum projection projection)
{
    network_fill_weights(&run->network, block, projection);
    network_fill_adapter(&run->network, block, projection, 0);
}

static void begin_prompt(struct prompt_run *run, enum pass pass)
{
    const struct network_spec *const net = &run->network.spec;
    struct random random = {net->seed};
    for (size_t i = 0; i < QUALITY_TOKENS; i++)
        run->rows[i] = (struct step_row){(uint32_t)random_below(&random, net->vocabulary),
                                         .position = i, .slot = i, .wants_logits = true};
    run->step = (struct step){run->rows, QUALITY_TOKENS, pass != PASS_MERGED};
    fill(run, 0, PROJECT_HEAD);
    decoder_begin(&run->decoder, &run->step, &run->cache);
}

static bool run_pass(struct prompt_run *run, enum pass pass, struct progress_hook hook,
                     struct error *error)
{
    const size_t blocks = run->network.spec.blocks;
    begin_prompt(run, pass);
    for (size_t block = 0; block < blocks; block++) {
        for (enum projection projection = 0; projection < PROJECT_HEAD; projection++) {
            if (!progress_hook_call(hook,
                                    ((double)pass + (double)block / (double)blocks) / PASS_COUNT))
                return false;
            fill(run, block, projection);
            if (pass == PASS_MERGED)
                merge(run, block, projection);
        }
        decoder_block(&run->decoder, block);
    }
    if (pass == PASS_MERGED)
        merge(run, 0, PROJECT_HEAD);
    return decoder_finish(&run->decoder, error);
}

static double log_of_total(const float *logits, size_t count)
{
    double largest = -(double)INFINITY, total = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, (double)logits[i]);
    for (size_t i = 0; i < count; i++)
        total += exp((double)logits[i] - largest);
    return largest + log(total);
}

/* No term of p (e^d - 1 - d), where d = log(q / p), is negative, so none cancels another. */
double quality_divergence(const float *reference, const float *logits, size_t count)
{
    const double reference_total = log_of_total(reference, count);
    const double total = log_of_total(logits, count);
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        const double log_p = (double)reference[i] - reference_total;
        const double change = (double)logits[i] - total - log_p;
        sum += exp(log_p) * (expm1(change) - change);
    }
    return sum;
}

static double mean_divergence(const struct prompt_run *run)
{
    const size_t vocabulary = run->network.spec.vocabulary;
    double sum = 0;
    for (size_t row = 0; row < QUALITY_TOKENS; row++)
        sum += quality_divergence(run->earlier_logits + row * vocabulary,
                                  decoder_logits(&run->decoder) + row * vocabulary, vocabulary);
    return sum / QUALITY_TOKENS;
}

bool quality_measure(const struct network_spec *net, struct projector projector,
                     struct progress_hook hook, struct quality *quality, struct error *error)
{
    struct arena arena = {.used = quality_bytes(net, projector)};
    struct prompt_run run;
    error->message[0] = '\0';
    bool goes_on = arena_map(&arena, error);
    for (enum pass pass = 0; goes_on && pass < PASS_COUNT; pass++) {
        lay_out(&run, *net, pass, projector, &arena);
        goes_on = run_pass(&run, pass, hook, error);
        if (goes_on && pass != PASS_EXACT)
            *(pass == PASS_ROUNDED ? &quality->rounded : &quality->merged) = mean_divergence(&run);
        memcpy(run.earlier_logits, decoder_logits(&run.decoder),
               QUALITY_TOKENS * net->vocabulary * sizeof(float));
    }
    arena_unmap(&arena);
    return goes_on;
}
