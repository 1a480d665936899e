#include "decoder/decoder.h"

#include <math.h>

#include "base/sizes.h"
#include "model/read/attention_settings.h"

static size_t output_width(const struct decoder *decoder, enum projection projection)
{
    return decoder_spec_weights(decoder->model.spec, 0, projection).out;
}

void decoder_lay_out(struct decoder *decoder, struct decoder_model model,
                     struct decoder_threads threads, struct decoder_limits limits,
                     struct arena *arena)
{
    const struct decoder_spec *const spec = model.spec;
    *decoder =
        (struct decoder){model, threads, .kernels = decoder_kernels_of(threads.settings.isa)};
    decoder->residual = arena_take(arena, limits.rows, spec->hidden * sizeof(float));
    decoder->normed = arena_take(arena, limits.rows, spec->hidden * sizeof(float));
    for (enum projection projection = 0; projection < PROJECTION_COUNT; projection++)
        decoder->outputs[projection] =
            arena_take(arena, projection == PROJECT_HEAD ? limits.logit_rows : limits.rows,
                       output_width(decoder, projection) * sizeof(float));
    for (enum projection projection = 0; projection < PROJECTION_COUNT; projection++)
        decoder->shrunk[projection] =
            arena_take(arena, limits.rows, decoder_spec_rank(spec, projection) * sizeof(float));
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

struct loraprof_context decoder_context(const struct decoder *decoder, size_t thread)
{
    return (struct loraprof_context){decoder->threads.settings, thread, decoder->threads.count,
                                     decoder->scratch + thread * decoder->scratch_stride};
}

static void project(const struct decoder *decoder, enum projection first, enum projection last,
                    const float *x, size_t rows)
{
    decoder->model.project(decoder->model.context,
                           &(struct projections){decoder, first, last, x, rows});
}

/* The other steps are independent tasks: one for each row, or for each KV head of each row. */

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
    return decoder->residual + row * decoder->model.spec->hidden;
}

static const float *norm_of(const struct decoder *decoder, enum norm norm)
{
    return decoder->model.norm(decoder->model.context, decoder->block, norm);
}

/* Into row `to` of `normed`. */
static void normalise(const struct decoder *decoder, enum norm norm, const float *x, size_t to)
{
    const struct decoder_spec *const spec = decoder->model.spec;
    decoder->kernels->rms_norm(x, norm_of(decoder, norm), spec->hidden, (float)spec->rms_norm_eps,
                               decoder->normed + to * spec->hidden);
}

static void add_to_residual(const struct decoder *decoder, enum projection projection, size_t row)
{
    decoder->kernels->add(output_row(decoder, projection, row), output_width(decoder, projection),
                          residual_row(decoder, row));
}

static void embed(const struct decoder *decoder, size_t index)
{
    const struct decoder_spec *const spec = decoder->model.spec;
    const struct step_row *const row = &decoder->step->rows[index];
    const size_t half = spec->head_dim / 2;
    float *const rope_cos_sin = decoder->rope_cos_sin + index * spec->head_dim;
    const struct attention_settings *const scaled = decoder->model.attention;
    decoder->model.embed(decoder->model.context, row->token, residual_row(decoder, index));
    decoder->row_adapters[index] = row->adapter;
    for (size_t i = 0; i < half; i++) {
        const double gain = scaled ? scaled->rope_gain : 1;
        const double angle =
            (double)row->position *
            (scaled ? scaled->frequencies[i] : pow(spec->rope_theta, -(double)i / (double)half));
        rope_cos_sin[i] = (float)(gain * cos(angle));
        rope_cos_sin[half + i] = (float)(gain * sin(angle));
    }
}

static void before_attention(const struct decoder *decoder, size_t row)
{
    normalise(decoder, NORM_ATTENTION, residual_row(decoder, row), row);
}

static void rope_and_cache(const struct decoder *decoder, size_t row)
{
    const size_t head_dim = decoder->model.spec->head_dim;
    for (enum projection projection = PROJECT_QUERY; projection <= PROJECT_KEY; projection++) {
        float *const heads = output_row(decoder, projection, row);
        const float *const norm =
            norm_of(decoder, projection == PROJECT_QUERY ? NORM_QUERY : NORM_KEY);
        for (size_t at = 0, end = output_width(decoder, projection); at < end; at += head_dim) {
            if (norm)
                decoder->kernels->rms_norm(heads + at, norm, head_dim,
                                           (float)decoder->model.spec->rms_norm_eps, heads + at);
            decoder->kernels->rope(heads + at, decoder->rope_cos_sin + row * head_dim,
                                   head_dim / 2);
        }
    }
    kv_cache_store(decoder->cache, decoder->block, decoder->step->rows[row].slot,
                   output_row(decoder, PROJECT_KEY, row), output_row(decoder, PROJECT_VALUE, row));
}

/* One KV head of one row. The result replaces its queries. */
static void attend(const struct decoder *decoder, size_t index)
{
    const struct decoder_spec *const spec = decoder->model.spec;
    const size_t heads = spec->heads / spec->kv_heads, thread = index % decoder->threads.count;
    kv_cache_attend(
        decoder->cache, decoder->kernels,
        &(struct attention){
            &decoder->step->rows[index / spec->kv_heads], decoder->block, index % spec->kv_heads,
            heads, decoder->model.attention ? decoder->model.attention->windows[decoder->block] : 0,
            decoder->outputs[PROJECT_QUERY] + index * heads * spec->head_dim,
            decoder->scores + thread * decoder->scores_stride});
}

static void before_mlp(const struct decoder *decoder, size_t row)
{
    add_to_residual(decoder, PROJECT_OUTPUT, row);
    normalise(decoder, NORM_MLP, residual_row(decoder, row), row);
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
    run_tasks(decoder, attend, rows * decoder->model.spec->kv_heads);
    project(decoder, PROJECT_OUTPUT, PROJECT_OUTPUT, decoder->outputs[PROJECT_QUERY], rows);

    run_tasks(decoder, before_mlp, rows);
    project(decoder, PROJECT_GATE, PROJECT_UP, decoder->normed, rows);
    run_tasks(decoder, apply_gate, rows);
    project(decoder, PROJECT_DOWN, PROJECT_DOWN, decoder->outputs[PROJECT_UP], rows);
    run_tasks(decoder, after_mlp, rows);
}

void decoder_logits_of(struct decoder *decoder, const float *residual, size_t rows)
{
    decoder->block = 0;
    decoder->step = &(struct step){.is_adapted = false};
    for (size_t row = 0; row < rows; row++)
        normalise(decoder, NORM_FINAL, residual + row * decoder->model.spec->hidden, row);
    project(decoder, PROJECT_HEAD, PROJECT_HEAD, decoder->normed, rows);
    decoder->step = NULL;
}

bool decoder_finish(struct decoder *decoder, struct error *error)
{
    struct step *const step = decoder->step;
    size_t wanted = 0;
    decoder->block = 0;
    for (size_t row = 0; row < step->count; row++) {
        if (step->rows[row].wants_logits) {
            decoder->row_adapters[wanted] = step->rows[row].adapter;
            normalise(decoder, NORM_FINAL, residual_row(decoder, row), wanted++);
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
