#include "decoder/real_quality.h"

#include <math.h>

#include "decoder/scoring.h"

/* The logits of each are compared with those of the one before. The base only samples the text. */
enum { AS_STORED, QUANTISED, MERGED, BASE, MODEL_COUNT };

static bool score(struct scored_model *models, struct file_model_source source,
                  struct decoder_threads threads, uint64_t seed, struct progress_hook hook,
                  struct error *error)
{
    struct token_text text;
    scoring_shape_text(USUAL_SAMPLED_TOKENS, &text);
    for (size_t i = 0; i < MODEL_COUNT; i++) {
        struct file_model_source own = source;
        own.adapter = i == BASE ? NULL : source.adapter;
        own.types = i == QUANTISED || i == MERGED ? source.types : NULL;
        own.is_merged = i == MERGED;
        models[i].model = file_model_open(own, text.length, error);
        models[i].reference = i == MERGED ? QUANTISED : AS_STORED;
        if (!models[i].model)
            return FAIL(error,
                        "--quality cannot run %.40s: %.300s; for random weights, give its "
                        "config.json as --model",
                        source.weights->model.name, error->message);
    }
    return scoring_sample(models[BASE].model, threads, seed, &text, hook, error) &&
           scoring_run(models, source.adapter ? MERGED + 1 : MERGED, threads, &text, hook, error);
}

bool real_quality_measure(const struct model_words *words, const struct decoder_spec *types,
                          struct decoder_threads threads, uint64_t seed, struct progress_hook hook,
                          struct quality *quality, struct error *error)
{
    struct scored_model models[MODEL_COUNT] = {[MERGED].divergence = NAN};
    struct model model;
    struct adapter adapter;
    if (!model_source_load(words, &model, &adapter, error))
        return false;
    struct weight_file *const weights = weight_file_open(model.weights.text, error);
    const struct file_model_source source = {weights, adapter.has_tensors ? &adapter : NULL, types,
                                             .cancelled = hook.cancelled};
    const bool is_scored = weights && score(models, source, threads, seed, hook, error);
    if (is_scored)
        *quality = (struct quality){models[QUANTISED].divergence, models[MERGED].divergence};
    for (size_t i = 0; i < MODEL_COUNT; i++)
        file_model_close(models[i].model);
    weight_file_close(weights);
    adapter_free(&adapter);
    return is_scored;
}
