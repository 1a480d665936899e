#include "decoder/decoder.h"

#include <math.h>

#include "base/sizes.h"

typedef void decoder_task(const struct decoder *decoder, size_t index, size_t thread);

struct tasks {
    const struct decoder *decoder;
    decoder_task *task;
    size_t count;
};

static size_t width_of(const struct decoder *decoder, enum projection projection)
{
    return network_spec_weights(&decoder->network->spec, projection).out;
}

void decoder_lay_out(struct decoder *decoder, const struct network *network,
                     struct projector threads, struct decoder_limits limits, struct arena *arena)
{
    const struct network_spec *const net = &network->spec;
    *decoder = (struct decoder){network, threads, .vectors = vectors_of(threads.settings.isa)};
    projector_lay_out(&decoder->projector, net, arena);
    decoder->stream = arena_take(arena, limits.rows, net->hidden * sizeof(float));
    decoder->normed = arena_take(arena, limits.rows, net->hidden * sizeof(float));
    for (enum projection projection = 0; projection < PROJECTION_COUNT; projection++)
        decoder->outputs[projection] =
            arena_take(arena, projection == PROJECT_HEAD ? limits.logit_rows : limits.rows,
                       width_of(decoder, projection) * sizeof(float));
    decoder->rope_cos_sin = arena_take(arena, limits.rows, net->head_dim * sizeof(float));
    decoder->scores_stride =
        size_round_up(net->heads / net->kv_heads * limits.context, CACHE_LINE / sizeof(float));
    decoder->scores = arena_take(arena, threads.threads, decoder->scores_stride * sizeof(float));
    decoder->choices = arena_take(arena, limits.rows, sizeof(uint32_t));
}

/* Dealt out in turn, since neighbours take about as long. */
static void run_share(const void *argument, size_t thread)
{
    const struct tasks *const tasks = argument;
    for (size_t i = thread; i < tasks->count; i += tasks->decoder->projector.threads)
        tasks->task(tasks->decoder, i, thread);
}

static void run_tasks(const struct decoder *decoder, decoder_task *task, size_t count)
{
    team_run(count > 1 ? decoder->projector.team : NULL, run_share,
             &(struct tasks){decoder, task, count});
}

static float *output_row(const struct decoder *decoder, enum projection projection, size_t row)
{
    return decoder->outputs[projection] + row * width_of(decoder, projection);
}

static float *stream_row(const struct decoder *decoder, size_t row)
{
    return decoder->stream + row * decoder->network->spec.hidden;
}

static void project(const struct decoder *decoder, enum projection first, enum projection last,
                    const float *x, size_t rows)
{
    projector_run(&decoder->projector, decoder->network,
                  &(struct projections){decoder->block, first, last, rows,
                                        decoder->step->is_adapted ? decoder->choices : NULL, x,
                                        decoder->outputs});
}

static void normalise(const struct decoder *decoder, enum projection reader, size_t row, size_t to)
{
    const size_t hidden = decoder->network->spec.hidden;
    decoder->vectors->rms_norm(stream_row(decoder, row),
                               network_layer(decoder->network, decoder->block, reader).gains,
                               hidden, DECODER_EPSILON, decoder->normed + to * hidden);
}

static void add_to_stream(const struct decoder *decoder, enum projection projection, size_t row)
{
    decoder->vectors->add(output_row(decoder, projection, row), width_of(decoder, projection),
                          stream_row(decoder, row));
}

static void embed(const struct decoder *decoder, size_t index, size_t thread)
{
    (void)thread;
    const struct step_row *const row = &decoder->step->rows[index];
    const size_t half = decoder->network->spec.head_dim / 2;
    float *const rope_cos_sin = decoder->rope_cos_sin + index * 2 * half;
    network_embed(decoder->network, row->token, stream_row(decoder, index));
    decoder->choices[index] = row->adapter;
    for (size_t i = 0; i < half; i++) {
        const double angle =
            (double)row->position * pow(DECODER_ROPE_BASE, -(double)i / (double)half);
        rope_cos_sin[i] = (float)cos(angle);
        rope_cos_sin[half + i] = (float)sin(angle);
    }
}

static void enter_attention(const struct decoder *decoder, size_t row, size_t thread)
{
    (void)thread;
    normalise(decoder, PROJECT_QUERY, row, row);
}

static void rotate_and_store(const struct decoder *decoder, size_t row, size_t thread)
{
    (void)thread;
    const size_t head_dim = decoder->network->spec.head_dim;
    for (enum projection projection = PROJECT_QUERY; projection <= PROJECT_KEY; projection++) {
        float *const heads = output_row(decoder, projection, row);
        for (size_t at = 0, end = width_of(decoder, projection); at < end; at += head_dim)
            decoder->vectors->rotate(heads + at, decoder->rope_cos_sin + row * head_dim,
                                     head_dim / 2);
    }
    kv_cache_store(decoder->cache, decoder->block, decoder->step->rows[row].slot,
                   output_row(decoder, PROJECT_KEY, row), output_row(decoder, PROJECT_VALUE, row));
}

/* One KV head of one row. The result replaces its queries. */
static void attend(const struct decoder *decoder, size_t index, size_t thread)
{
    const struct network_spec *const net = &decoder->network->spec;
    const size_t heads = net->heads / net->kv_heads;
    kv_cache_attend(
        decoder->cache, decoder->vectors,
        &(struct attention){&decoder->step->rows[index / net->kv_heads], decoder->block,
                            index % net->kv_heads, heads,
                            decoder->outputs[PROJECT_QUERY] + index * heads * net->head_dim,
                            decoder->scores + thread * decoder->scores_stride});
}

static void enter_mlp(const struct decoder *decoder, size_t row, size_t thread)
{
    (void)thread;
    add_to_stream(decoder, PROJECT_OUTPUT, row);
    normalise(decoder, PROJECT_GATE, row, row);
}

static void apply_gate(const struct decoder *decoder, size_t row, size_t thread)
{
    (void)thread;
    decoder->vectors->gate(output_row(decoder, PROJECT_GATE, row), width_of(decoder, PROJECT_UP),
                           output_row(decoder, PROJECT_UP, row));
}

static void leave_mlp(const struct decoder *decoder, size_t row, size_t thread)
{
    (void)thread;
    add_to_stream(decoder, PROJECT_DOWN, row);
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
    run_tasks(decoder, enter_attention, rows);
    project(decoder, PROJECT_QUERY, PROJECT_VALUE, decoder->normed, rows);
    run_tasks(decoder, rotate_and_store, rows);
    run_tasks(decoder, attend, rows * decoder->network->spec.kv_heads);
    project(decoder, PROJECT_OUTPUT, PROJECT_OUTPUT, decoder->outputs[PROJECT_QUERY], rows);

    run_tasks(decoder, enter_mlp, rows);
    project(decoder, PROJECT_GATE, PROJECT_UP, decoder->normed, rows);
    run_tasks(decoder, apply_gate, rows);
    project(decoder, PROJECT_DOWN, PROJECT_DOWN, decoder->outputs[PROJECT_UP], rows);
    run_tasks(decoder, leave_mlp, rows);
}

/* The adapters have been used by now, so their place takes the answer. */
static void choose_token(const struct decoder *decoder, size_t row, size_t thread)
{
    (void)thread;
    decoder->choices[row] = (uint32_t)decoder->vectors->find_largest(
        output_row(decoder, PROJECT_HEAD, row), width_of(decoder, PROJECT_HEAD));
}

bool decoder_finish(struct decoder *decoder, struct error *error)
{
    struct step *const step = decoder->step;
    size_t wanted = 0;
    decoder->block = 0;
    for (size_t row = 0; row < step->count; row++) {
        if (step->rows[row].wants_logits) {
            decoder->choices[wanted] = step->rows[row].adapter;
            normalise(decoder, PROJECT_HEAD, row, wanted++);
        }
    }
    if (wanted == 0)
        return true;
    project(decoder, PROJECT_HEAD, PROJECT_HEAD, decoder->normed, wanted);
    run_tasks(decoder, choose_token, wanted);

    bool is_finite = true;
    for (size_t row = 0, answer = 0; row < step->count; row++) {
        if (step->rows[row].wants_logits) {
            step->rows[row].next_token = decoder->choices[answer++];
            is_finite &= step->rows[row].next_token < width_of(decoder, PROJECT_HEAD);
        }
    }
    return is_finite || FAIL(error, "a logit is not finite: try another --isa, and report this");
}
