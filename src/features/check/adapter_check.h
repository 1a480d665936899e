/*
 * `loraprof check`: is an adapter trained, will it load, and did a merge keep it?
 *
 *   adapter_check  reads the files, runs the stages, and gives the verdicts
 *   modules        streams the weights, and fills a check_row for each module
 *   remarks        says what that means; report and columns present it
 */
#ifndef FEATURES_CHECK_ADAPTER_CHECK_H
#define FEATURES_CHECK_ADAPTER_CHECK_H

#include "decoder/progress_hook.h"
#include "features/check/check_row.h"
#include "model/read/model_source.h"

#define TOKENS_BY_SIZE SIZE_MAX

/* By default, a model with more weights than this is not run: sampling would take minutes. */
#define MOST_SAMPLED_WEIGHTS 2e9

struct check_request {
    struct model_words words;       /* `adapter` is required; `targets` and `rank` are not used */
    const char *merged, *token_ids; /* paths, or NULL */
    size_t tokens;                  /* to sample without `token_ids`; or 0, or TOKENS_BY_SIZE */
    uint64_t seed;
};

enum check_stage { CHECK_READING, CHECK_SAMPLING, CHECK_SCORING };

enum checked_model { CHECKED_BASE, CHECKED_ADAPTED, CHECKED_MERGED, CHECKED_MODELS };

/* As in struct scored_model, each against the base with the adapter. NaN if it was not run. */
struct model_scores {
    double loss, divergence, agreement;
};

struct adapter_check {
    enum check_stage stage; /* for the hook, which is called on the thread that runs the check */
    struct model model;
    struct adapter adapter;
    struct error refusal;    /* why the adapter would not load at all; it then has no modules */
    struct error not_finite; /* the name of a tensor beside A and B that holds NaN; or empty */
    bool is_for_peft;

    struct check_row *modules, *kinds, total; /* a kind's modules differ only in their numbers */
    size_t module_count, kind_count;

    /* Clauses, or empty: why a part of the check is missing. */
    struct error unread_base, unread_merged, not_run, merged_not_run;

    const char *base_type, *merged_type; /* the commonest stored types, or NULL */
    char merged_name[96];                /* empty without a merged model */
    bool has_other_norms, mixes_formats;

    struct model_scores scores[CHECKED_MODELS];
    size_t predicted_tokens; /* 0 if the model was not run */
    bool is_text_sampled, is_too_large;
};

/*
 * It uses every CPU. An adapter that is at fault is a result, not a failure. False for bad input,
 * with an error that is left as it was if the hook said to stop. Call adapter_check_free() either
 * way.
 */
bool adapter_check_run(const struct check_request *request, struct progress_hook hook,
                       struct adapter_check *check, struct error *error);
void adapter_check_free(struct adapter_check *check);

/* It does nothing, holds NaN, or would not load whole. */
bool adapter_check_has_fault(const struct adapter_check *check);

/* No fault, and a merged model, if there is one, holds the adapter. */
bool adapter_check_passes(const struct adapter_check *check);

#endif
