/*
 * A command's options as values. Nothing in this folder opens a file or a device: resolve/ fills in
 * what depends on them.
 */
#ifndef OPTIONS_OPTIONS_H
#define OPTIONS_OPTIONS_H

#include "engine/engine.h"
#include "engine/plan.h"
#include "features/check/adapter_check.h"
#include "features/choose/choose.h"
#include "features/compare/change_limits.h"
#include "features/fusion/fusion.h"
#include "features/load/load_plan.h"
#include "features/stress/stress.h"
#include "features/tune/tuner.h"
#include "io/exporter.h"
#include "model/read/model_source.h"
#include "options/words.h"

#define MAX_CALLS UINT64_C(1000000000000)

/* The commands that an option belongs to. */
enum {
    FOR_UI = 1 << 0,
    FOR_RUN = 1 << 1,
    FOR_LIST = 1 << 2,
    FOR_FUSE = 1 << 3,
    FOR_TUNE = 1 << 4,
    FOR_INSPECT = 1 << 5,
    FOR_MODEL = 1 << 6,
    FOR_LOAD = 1 << 7,
    FOR_STRESS = 1 << 8,
    FOR_COMPARE = 1 << 9,
    FOR_VIEW = 1 << 10,
    FOR_DOCTOR = 1 << 11,
    FOR_NEW_PLUGIN = 1 << 12,
    FOR_CHECK = 1 << 13,
    FOR_GENERATE = 1 << 14,
};

/* The strings are borrowed from the words. */
struct options {
    unsigned command;   /* its FOR_ flag */
    struct words words; /* what was parsed, without the defaults */

    struct option_line implied; /* the same, with the defaults that follow from other options */
    struct plan plan;
    struct engine_config engine;
    bool time_given;
    char *warning; /* on the heap, or NULL */
    bool watch;
    bool energy, no_guard, no_remeasure;
    struct budgets budgets;
    double threshold, learning_rate, min_gain;
    int64_t check_ns;
    bool predict, clear, show, fresh;
    struct axis stress_tests;
    struct stress_limits stress_limits;
    uint64_t calls;                           /* per adapter */
    const char *exports[EXPORT_FORMAT_COUNT]; /* paths, or NULL */
    bool force;
    const char *theme;
    struct model_words model_words;
    struct adapter adapter;       /* once resolved; no modules without --adapter or --targets */
    struct adapter *heap_adapter; /* a shallow copy, which the plan points to */
    struct model model;           /* once resolved; no layers without --model */
    const char *operands[MAX_OPERANDS]; /* the arguments that belong to no option */
    const char *merged, *token_ids;     /* paths for `check`, or NULL */
    struct training_options training;   /* `check` takes its `tokens` too */
    struct change_limits alarms;
    struct load_choices load;
    bool markdown;

    bool no_mouse;
    bool no_settings;
    int64_t log_ns; /* how often a watched case is logged */
};

/* Call options_resolve() before measuring, and options_free() even after a failure. */
bool options_parse(unsigned command, const struct words *words, struct options *options,
                   struct error *error);
void options_free(struct options *options);

static inline struct load_plan options_load_plan(const struct options *options)
{
    return (struct load_plan){&options->load, &options->plan, &options->model, &options->adapter,
                              &options->model_words};
}

static inline struct check_request options_check_request(const struct options *options)
{
    return (struct check_request){options->model_words, options->merged, options->token_ids,
                                  words_have(&options->words, "--tokens") ? options->training.tokens
                                                                          : TOKENS_BY_SIZE,
                                  options->plan.seed};
}

static inline enum cost_ranks options_cost_ranks(const struct options *options)
{
    return options->model_words.rank > 0 ? RANKS_OF_PLAN : RANKS_OF_ADAPTER;
}

static inline struct choose_request options_choose_request(const struct options *options)
{
    return (struct choose_request){&options->plan,    &options->model,
                                   &options->adapter, line_get(&options->words.line, "--targets"),
                                   &options->budgets, &options->training};
}

/* On the screen, each of these opens the table of choices. */
static inline bool options_ask_for_choices(const struct options *options)
{
    return options->training.chooses || training_has_sequences(&options->training);
}

static inline struct fusion_rules options_fusion_rules(const struct options *options)
{
    return (struct fusion_rules){options->threshold, options->learning_rate, options->calls,
                                 options->plan.selection.isa};
}

static inline struct tuner_rules options_tuner_rules(const struct options *options, size_t cpus)
{
    return (struct tuner_rules){options->plan.device == DEVICE_CPU ? kernel_knobs : gpu_knobs,
                                options->min_gain,
                                options->watch ? options->check_ns : 0,
                                options->fresh,
                                cpus,
                                NULL};
}

#endif
