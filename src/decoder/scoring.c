#include "decoder/scoring.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "decoder/logits.h"

enum { SAMPLED_SEQUENCES = 8, LEAST_SAMPLED_LENGTH = 8, LOGIT_ROWS = 64 };

void scoring_shape_text(size_t tokens, struct token_text *text)
{
    text->sequences = size_max(1, size_min(SAMPLED_SEQUENCES, tokens / LEAST_SAMPLED_LENGTH));
    text->length = size_max(2, size_min(tokens, MAX_SCORED_TOKENS) / text->sequences);
}

struct row_scores {
    double loss, divergence, agreement;
};

/* Each sequence has one page of the KV cache. */
struct text_run {
    const struct token_text *text;
    struct decoder_threads threads;
    struct arena arena;
    struct kv_pool pool;
    struct kv_cache cache;
    struct decoder decoder;
    struct step_row *rows;

    /* For scoring. */
    struct scored_model *models;
    size_t count, first_row, row_count;
    float *residuals[MAX_SCORED_MODELS], *logits[MAX_SCORED_MODELS];
    struct row_scores *scores; /* by model, and then by row of the logits */
};

/* Scoring takes all the tokens in one step, and so needs only one block's keys at a time. */
static void lay_out(struct text_run *run, struct file_model *model)
{
    const struct token_text *const text = run->text;
    const struct decoder_spec *const spec = &model->spec;
    const size_t rows = text->sequences * (run->count > 0 ? text->length : 1);
    struct arena *const arena = &run->arena;
    kv_pool_lay_out(&run->pool, text->sequences, text->length, arena);
    kv_cache_lay_out(&run->cache, &run->pool, spec,
                     run->count > 0 ? ONE_BLOCK_RESIDENT : ALL_BLOCKS_RESIDENT, arena);
    decoder_lay_out(&run->decoder, file_model_decoder(model), run->threads,
                    (struct decoder_limits){rows, size_min(rows, LOGIT_ROWS), text->length}, arena);
    run->rows = arena_take(arena, rows, sizeof *run->rows);
    run->scores = arena_take(arena, run->count * LOGIT_ROWS, sizeof *run->scores);
    for (size_t i = 0; i < run->count; i++) {
        run->residuals[i] = arena_take(arena, rows, spec->hidden * sizeof(float));
        run->logits[i] =
            arena_take(arena, size_min(rows, LOGIT_ROWS), spec->vocabulary * sizeof(float));
    }
}

static bool open_run(struct text_run *run, struct file_model *model, struct error *error)
{
    lay_out(run, model);
    if (!arena_map(&run->arena, error))
        return false;
    lay_out(run, model);
    return true;
}

static struct step_row row_at(const struct token_text *text, size_t index)
{
    return (struct step_row){text->tokens[index], .position = index % text->length,
                             .first_page = (uint32_t)(index / text->length), .slot = index};
}

/* `start` and `share` place this step in the progress of the whole. */
static bool run_blocks(struct text_run *run, struct file_model *model, struct step *step,
                       struct progress_hook hook, double start, double share, struct error *error)
{
    const size_t blocks = model->spec.blocks;
    run->decoder.model = file_model_decoder(model);
    decoder_begin(&run->decoder, step, &run->cache);
    for (size_t block = 0; block < blocks; block++) {
        if (!progress_hook_call(hook, start + share * (double)block / (double)blocks))
            return false;
        decoder_block(&run->decoder, block);
        if (!shared_error_check(&model->failure, error))
            return false;
    }
    return true;
}

bool scoring_sample(struct file_model *model, struct decoder_threads threads, uint64_t seed,
                    struct token_text *text, struct progress_hook hook, struct error *error)
{
    const size_t vocabulary = model->spec.vocabulary, length = text->length;
    const double share = 1 / (double)(length - 1);
    struct text_run run = {text, .threads = threads};
    struct random random = {seed};
    bool ok = open_run(&run, model, error);
    for (size_t i = 0; i < text->sequences; i++)
        text->tokens[i * length] = file_model_first_token(model);
    for (size_t position = 0; ok && position + 1 < length; position++) {
        struct step step = {run.rows, text->sequences, false};
        for (size_t i = 0; i < step.count; i++)
            run.rows[i] = row_at(text, i * length + position);
        ok = run_blocks(&run, model, &step, hook, (double)position * share, share, error);
        if (ok)
            decoder_logits_of(&run.decoder, run.decoder.residual, step.count);
        for (size_t i = 0; ok && i < step.count; i++)
            text->tokens[i * length + position + 1] = (uint32_t)logits_sample(
                decoder_logits(&run.decoder) + i * vocabulary, vocabulary, random_unit(&random));
    }
    arena_unmap(&run.arena);
    return ok && shared_error_check(&model->failure, error) && !progress_hook_is_cancelled(hook);
}

static struct row_scores score_row(const struct text_run *run, size_t index, size_t row)
{
    const size_t vocabulary = run->decoder.model.spec->vocabulary, token = run->first_row + row + 1;
    const float *const own = run->logits[index] + row * vocabulary;
    const float *const other = run->logits[run->models[index].reference] + row * vocabulary;
    if (token % run->text->length == 0)
        return (struct row_scores){0, 0, 0};
    const size_t likeliest = run->decoder.kernels->argmax(own, vocabulary),
                 others = run->decoder.kernels->argmax(other, vocabulary);
    if (likeliest == vocabulary)
        return (struct row_scores){NAN, NAN, NAN};
    const double loss = logits_loss(own, vocabulary, run->text->tokens[token]);
    if (others == vocabulary)
        return (struct row_scores){loss, NAN, NAN};
    return (struct row_scores){loss, own == other ? 0 : logits_divergence(other, own, vocabulary),
                               likeliest == others};
}

static void score_share(const void *argument, size_t thread)
{
    const struct text_run *const run = argument;
    for (size_t index = 0; index < run->count; index++)
        for (size_t row = thread; row < run->row_count; row += run->threads.count)
            run->scores[index * LOGIT_ROWS + row] = score_row(run, index, row);
}

static bool score_rows(struct text_run *run, struct error *error)
{
    const double predicted = (double)scoring_predicted(run->text);
    for (size_t i = 0; i < run->count; i++) {
        struct file_model *const model = run->models[i].model;
        run->decoder.model = file_model_decoder(model);
        decoder_logits_of(&run->decoder, run->residuals[i] + run->first_row * model->spec.hidden,
                          run->row_count);
        if (!shared_error_check(&model->failure, error))
            return false;
        memcpy(run->logits[i], decoder_logits(&run->decoder),
               run->row_count * model->spec.vocabulary * sizeof(float));
    }
    team_run(run->threads.team, score_share, run);
    for (size_t i = 0; i < run->count; i++) {
        for (size_t row = 0; row < run->row_count; row++) {
            const struct row_scores *const scores = &run->scores[i * LOGIT_ROWS + row];
            run->models[i].loss += scores->loss / predicted;
            run->models[i].divergence += scores->divergence / predicted;
            run->models[i].agreement += scores->agreement / predicted;
        }
    }
    return true;
}

bool scoring_run(struct scored_model *models, size_t count, struct decoder_threads threads,
                 const struct token_text *text, struct progress_hook hook, struct error *error)
{
    const struct decoder_spec *const spec = &models->model->spec;
    const size_t rows = text->sequences * text->length;
    const double head_share = (double)(spec->hidden * spec->vocabulary * sizeof(float)) /
                              (double)decoder_spec_weight_bytes(spec);
    const double share = (1 - head_share) / (double)count;
    struct text_run run = {text, threads, .models = models, .count = count};
    bool ok = open_run(&run, models->model, error);
    for (size_t row = 0; ok && row < rows; row++)
        run.rows[row] = row_at(text, row);
    for (size_t i = 0; ok && i < count; i++) {
        models[i].loss = models[i].divergence = models[i].agreement = 0;
        ok = run_blocks(&run, models[i].model, &(struct step){run.rows, rows, false}, hook,
                        (double)i * share, share, error);
        memcpy(run.residuals[i], run.decoder.residual, rows * spec->hidden * sizeof(float));
    }
    for (; ok && run.first_row < rows; run.first_row += LOGIT_ROWS) {
        run.row_count = size_min(LOGIT_ROWS, rows - run.first_row);
        ok = progress_hook_call(hook,
                                1 - head_share * (double)(rows - run.first_row) / (double)rows) &&
             score_rows(&run, error);
    }
    arena_unmap(&run.arena);
    return ok && !progress_hook_is_cancelled(hook);
}
