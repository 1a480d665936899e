#include "decoder/quality.h"

#include <math.h>
#include <string.h>

#include "base/random.h"
#include "base/sizes.h"
#include "decoder/logits.h"

/* The logits of each pass are compared with those of the one before. */
enum pass { PASS_F32, PASS_QUANTISED, PASS_MERGED, PASS_COUNT };

struct prompt_run {
    struct decoder_weights weights;
    struct kv_pool pool;
    struct kv_cache cache;
    struct decoder decoder;
    float *earlier_logits;
    void *merge_scratch;
    struct step_row rows[QUALITY_TOKENS];
};

/* `earlier_logits` comes first, so that it stays in place from pass to pass. */
static void lay_out(struct prompt_run *run, struct decoder_spec spec, enum pass pass,
                    struct decoder_threads threads, struct arena *arena)
{
    spec.adapters = 1;
    spec.adapter_dtype = ADAPTER_F32; /* which a merge needs */
    if (pass == PASS_F32)
        decoder_spec_set_dtype(&spec, DTYPE_F32);
    const size_t widest =
        size_max(size_max(spec.hidden, spec.intermediate), spec.heads * spec.head_dim);
    arena->used = 0;
    run->earlier_logits = arena_take(arena, QUALITY_TOKENS, spec.vocabulary * sizeof(float));
    run->merge_scratch = arena_take(arena, 1, loraprof_merge_scratch_bytes(widest));
    kv_pool_lay_out(&run->pool, 1, QUALITY_TOKENS, arena);
    kv_cache_lay_out(&run->cache, &run->pool, &spec, ONE_BLOCK_RESIDENT, arena);
    decoder_weights_lay_out(&run->weights, &spec, ONE_BLOCK_RESIDENT, arena);
    decoder_lay_out(&run->decoder, decoder_weights_model(&run->weights), threads,
                    (struct decoder_limits){QUALITY_TOKENS, QUALITY_TOKENS, QUALITY_TOKENS}, arena);
}

size_t quality_bytes(const struct decoder_spec *spec, struct decoder_threads threads)
{
    struct prompt_run run;
    size_t bytes = 0;
    for (enum pass pass = 0; pass < PASS_COUNT; pass++) {
        struct arena arena = {0};
        lay_out(&run, *spec, pass, threads, &arena);
        bytes = size_max(bytes, arena.used);
    }
    return bytes;
}

static void merge(const struct prompt_run *run, size_t block, enum projection projection)
{
    const struct decoder_layer *const layer = &run->weights.layers[block][projection];
    if (layer->adapters)
        loraprof_merge(
            &(struct loraprof_context){run->decoder.threads.settings, 0, 1, run->merge_scratch},
            &layer->base, layer->adapters);
}

static bool run_pass(struct prompt_run *run, enum pass pass, struct weight_source source,
                     struct progress_hook hook, struct error *error)
{
    const struct decoder_weights *const weights = &run->weights;
    const size_t blocks = weights->spec.blocks;
    struct step step = {run->rows, QUALITY_TOKENS, pass != PASS_MERGED};
    if (!decoder_weights_load_layer(weights, source, 0, PROJECT_HEAD, hook,
                                    (double)pass / PASS_COUNT, error))
        return false;
    decoder_begin(&run->decoder, &step, &run->cache);
    for (size_t block = 0; block < blocks; block++) {
        const double fraction = ((double)pass + (double)block / (double)blocks) / PASS_COUNT;
        for (enum projection projection = 0; projection < PROJECT_HEAD; projection++) {
            if (!decoder_weights_load_layer(weights, source, block, projection, hook, fraction,
                                            error))
                return false;
            if (pass == PASS_MERGED)
                merge(run, block, projection);
        }
        decoder_block(&run->decoder, block);
    }
    /* Only now, since the head is also the embedding, which is not adapted. */
    if (pass == PASS_MERGED)
        merge(run, 0, PROJECT_HEAD);
    return decoder_finish(&run->decoder, error);
}

static double mean_divergence(const struct prompt_run *run)
{
    const size_t vocabulary = run->weights.spec.vocabulary;
    double sum = 0;
    for (size_t row = 0; row < QUALITY_TOKENS; row++)
        sum += logits_divergence(run->earlier_logits + row * vocabulary,
                                 decoder_logits(&run->decoder) + row * vocabulary, vocabulary);
    return sum / QUALITY_TOKENS;
}

bool quality_measure(const struct decoder_spec *spec, struct weight_source source,
                     struct decoder_threads threads, uint64_t prompt_seed,
                     struct progress_hook hook, struct quality *quality, struct error *error)
{
    struct arena arena = {.used = quality_bytes(spec, threads)};
    struct prompt_run run;
    struct random random = {prompt_seed};
    for (size_t i = 0; i < QUALITY_TOKENS; i++)
        run.rows[i] = (struct step_row){(uint32_t)random_below(&random, spec->vocabulary),
                                        .position = i, .slot = i, .wants_logits = true};
    bool ok = arena_map(&arena, error);
    for (enum pass pass = 0; ok && pass < PASS_COUNT; pass++) {
        lay_out(&run, *spec, pass, threads, &arena);
        ok = run_pass(&run, pass, source, hook, error);
        if (ok && pass != PASS_F32)
            *(pass == PASS_MERGED ? &quality->merged : &quality->quantised) = mean_divergence(&run);
        memcpy(run.earlier_logits, decoder_logits(&run.decoder),
               QUALITY_TOKENS * spec->vocabulary * sizeof(float));
    }
    arena_unmap(&arena);
    return ok;
}
