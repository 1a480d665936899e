#include "decoder/decoder.h"

#include <math.h>

#include "base/sizes.h"

static size_t output_width(const struct decoder *decoder, enum projection projection)
{
    return decoder->weights->layers[0][projection].base.out;
}

void decoder_lay_out(struct decoder *decoder, const struct decoder_weights *weights,
                     struct decoder_threads threads, struct decoder_limits limits,
                     struct arena *arena)
{
    const struct decoder_spec *const spec = &weights->spec;
    *decoder =
        (struct decoder){weights, threads, .kernels = decoder_kernels_of(threads.settings.isa)};
    decoder->residual = arena_take(arena, limits.rows, spec->hidden * sizeof(float));
    decoder->normed = arena_take(arena, limits.rows, spec->hidden * sizeof(float));
    for (enum projection projection = 0; projection < PROJECTION_COUNT; projection++)
        decoder->outputs[projection] =
            arena_take(arena, projection == PROJECT_HEAD ? limits.logit_rows : limits.rows,
                       output_width(decoder, projection) * sizeof(float));
    decoder->rope_cos_sin = arena_take(arena, limits.rows, spec->head_dim * sizeof(float));
    decoder->row_adapters = arena_take(arena, limits.rows, sizeof(uint32_t));
    decoder->next_tokens = arena_take(arena, limits.logit_rows, sizeof(uint32_t));
    decoder->scores_stride =
        size_round_up(spec->heads / spec->kv_heads * limits.context, CACHE_LINE / sizeof(float));
    decoder->scores = arena_take(arena, threads.count, decoder->scores_stride * sizeof(float));
    decoder->scratch_stride = size_round_up(
        loraprof_scratch_bytes(&threads.settings, decoder_spec_highest_rank(spec)), CACHE_LINE);
    decoder->scratch = arena_take(arena, threads.count, decoder->scratch_stride);
}

/* Linear layers */

/* Consecutive projections of the current block, which take the same input. */
struct projections {
    const struct decoder *decoder;
    enum projection first, last;
    const float *x;
    size_t rows;
};

static const struct decoder_layer *layer_of(const struct decoder *decoder,
                                            enum projection projection)
{
    return &decoder->weights->layers[decoder->block][projection];
}

static struct loraprof_context context_of(const struct decoder *decoder, size_t thread)
{
    return (struct loraprof_context){decoder->threads.settings, thread, decoder->threads.count,
                                     decoder->scratch + thread * decoder->scratch_stride};
}

static void multiply_base(const void *argument, size_t thread)
{
    const struct projections *const job = argument;
    const struct loraprof_context context = context_of(job->decoder, thread);
    for (enum projection projection = job->first; projection <= job->last; projection++)
        loraprof_linear(&context, &layer_of(job->decoder, projection)->base, job->rows, job->x,
                        job->decoder->outputs[projection]);
}

static void add_adapters(const void *argument, size_t thread)
{
    const struct projections *const job = argument;
    const struct loraprof_context context = context_of(job->decoder, thread);
    for (enum projection projection = job->first; projection <= job->last; projection++) {
        const struct loraprof_adapter *const adapters =
            layer_of(job->decoder, projection)->adapters;
        if (adapters)
            loraprof_forward_mixed(&context, adapters, job->decoder->row_adapters, job->rows,
                                   job->x, job->decoder->outputs[projection]);
    }
}

/* Two jobs, since threads split y by columns for the base weights and by rows for the adapters. */
static void project(const struct decoder *decoder, enum projection first, enum projection last,
                    const float *x, size_t rows)
{
    const struct projections job = {decoder, first, last, x, rows};
    team_run(decoder->threads.team, multiply_base, &job);
    if (decoder->step->is_adapted)
        team_run(decoder->threads.team, add_adapters, &job);
}

/* Everything else, as independent tasks: one for each row, or for each KV head of each row */

typedef void decoder_task(const struct decoder *decoder, size_t index);

struct tasks {
    const struct decoder *decoder;
    decoder_task *task;
    size_t count;
};

/* Task i goes to thread i % count. Neighbours take about as long, so that is balanced. */
static void run_share(const void *argument, size_t thread)
{
    const struct tasks *const tasks = argument;
    for (size_t i = thread; i < tasks->count; i += tasks->decoder->threads.count)
        tasks->task(tasks->decoder, i);
}

static void run_tasks(const struct decoder *decoder, decoder_task *task, size_t count)
{
    team_run(count > 1 ? decoder->threads.team : NULL, run_share,
             &(struct tasks){decoder, task, count});
}

static float *output_row(const struct decoder *decoder, enum projection projection, size_t row)
{
    return decoder->outputs[projection] + row * output_width(decoder, projection);
}

static float *residual_row(const struct decoder *decoder, size_t row)
{
    return decoder->residual + row * decoder->weights->spec.hidden;
}

/* Applies the RMSNorm that comes before the projection, into row `to` of `normed`. */
static void normalise(const struct decoder *decoder, enum projection projection, size_t row,
                      size_t to)
{
    const struct decoder_spec *const spec = &decoder->weights->spec;
    decoder->kernels->rms_norm(residual_row(decoder, row), layer_of(decoder, projection)->norm,
                               spec->hidden, (float)spec->rms_norm_eps,
                               decoder->normed + to * spec->hidden);
}

static void add_to_residual(const struct decoder *decoder, enum projection projection, size_t row)
{
    decoder->kernels->add(output_row(decoder, projection, row), output_width(decoder, projection),
                          residual_row(decoder, row));
}

static void embed(const struct decoder *decoder, size_t index)
{
    const struct decoder_spec *const spec = &decoder->weights->spec;
    const struct step_row *const row = &decoder->step->rows[index];
    const size_t half = spec->head_dim / 2;
    float *const rope_cos_sin = decoder->rope_cos_sin + index * spec->head_dim;
    decoder_weights_embed(decoder->weights, row->token, residual_row(decoder, index));
    decoder->row_adapters[index] = row->adapter;
    for (size_t i = 0; i < half; i++) {
        const double angle =
            (double)row->position * pow(spec->rope_theta, -(double)i / (double)half);
        rope_cos_sin[i] = (float)cos(angle);
        rope_cos_sin[half + i] = (float)sin(angle);
    }
}

static void before_attention(const struct decoder *decoder, size_t row)
{
    normalise(decoder, PROJECT_QUERY, row, row);
}

static void rope_and_cache(const struct decoder *decoder, size_t row)
{
    const size_t head_dim = decoder->weights->spec.head_dim;
    for (enum projection projection = PROJECT_QUERY; projection <= PROJECT_KEY; projection++) {
        float *const heads = output_row(decoder, projection, row);
        for (size_t at = 0, end = output_width(decoder, projection); at < end; at += head_dim)
            decoder->kernels->rope(heads + at, decoder->rope_cos_sin + row * head_dim,
                                   head_dim / 2);
    }
    kv_cache_store(decoder->cache, decoder->block, decoder->step->rows[row].slot,
                   output_row(decoder, PROJECT_KEY, row), output_row(decoder, PROJECT_VALUE, row));
}

/* One KV head of one row. The result replaces its queries. */
static void attend(const struct decoder *decoder, size_t index)
{
    const struct decoder_spec *const spec = &decoder->weights->spec;
    const size_t heads = spec->heads / spec->kv_heads, thread = index % decoder->threads.count;
    kv_cache_attend(
        decoder->cache, decoder->kernels,
        &(struct attention){&decoder->step->rows[index / spec->kv_heads], decoder->block,
                            index % spec->kv_heads, heads,
                            decoder->outputs[PROJECT_QUERY] + index * heads * spec->head_dim,
                            decoder->scores + thread * decoder->scores_stride});
}

static void before_mlp(const struct decoder *decoder, size_t row)
{
    add_to_residual(decoder, PROJECT_OUTPUT, row);
    normalise(decoder, PROJECT_GATE, row, row);
}

static void apply_gate(const struct decoder *decoder, size_t row)
{
    decoder->kernels->swiglu(output_row(decoder, PROJECT_GATE, row),
                             output_width(decoder, PROJECT_UP),
                             output_row(decoder, PROJECT_UP, row));
}

static void after_mlp(const struct decoder *decoder, size_t row)
{
    add_to_residual(decoder, PROJECT_DOWN, row);
}

static void choose_token(const struct decoder *decoder, size_t row)
{
    decoder->next_tokens[row] = (uint32_t)decoder->kernels->argmax(
        output_row(decoder, PROJECT_HEAD, row), output_width(decoder, PROJECT_HEAD));
}

void decoder_begin(struct decoder *decoder, struct step *step, const struct kv_cache *cache)
{
    decoder->step = step;
    decoder->cache = cache;
    run_tasks(decoder, embed, step->count);
}

void decoder_block(struct decoder *decoder, size_t block)
{
    const size_t rows = decoder->step->count;
    decoder->block = block;
    run_tasks(decoder, before_attention, rows);
    project(decoder, PROJECT_QUERY, PROJECT_VALUE, decoder->normed, rows);
    run_tasks(decoder, rope_and_cache, rows);
    run_tasks(decoder, attend, rows * decoder->weights->spec.kv_heads);
    project(decoder, PROJECT_OUTPUT, PROJECT_OUTPUT, decoder->outputs[PROJECT_QUERY], rows);

    run_tasks(decoder, before_mlp, rows);
    project(decoder, PROJECT_GATE, PROJECT_UP, decoder->normed, rows);
    run_tasks(decoder, apply_gate, rows);
    project(decoder, PROJECT_DOWN, PROJECT_DOWN, decoder->outputs[PROJECT_UP], rows);
    run_tasks(decoder, after_mlp, rows);
}

bool decoder_finish(struct decoder *decoder, struct error *error)
{
    struct step *const step = decoder->step;
    size_t wanted = 0;
    decoder->block = 0;
    for (size_t row = 0; row < step->count; row++) {
        if (step->rows[row].wants_logits) {
            decoder->row_adapters[wanted] = step->rows[row].adapter;
            normalise(decoder, PROJECT_HEAD, row, wanted++);
        }
    }
    if (wanted == 0)
        return true;
    project(decoder, PROJECT_HEAD, PROJECT_HEAD, decoder->normed, wanted);
    run_tasks(decoder, choose_token, wanted);

    bool is_finite = true;
    for (size_t row = 0, next = 0; row < step->count; row++) {
        if (step->rows[row].wants_logits) {
            step->rows[row].next_token = decoder->next_tokens[next++];
            is_finite &= step->rows[row].next_token < output_width(decoder, PROJECT_HEAD);
        }
    }
    return is_finite || FAIL(error, "a logit is not finite: try another --isa, and report this");
}
