#ifndef OPTIONS_OPTIONS_H
#define OPTIONS_OPTIONS_H

#include "engine/engine.h"
#include "engine/plan.h"
#include "features/compare/change_limits.h"
#include "features/fusion/fusion.h"
#include "features/load/load_plan.h"
#include "features/stress/stress.h"
#include "features/tune/tuner.h"
#include "io/exporter.h"
#include "model/read/model_source.h"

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
    FOR_GENERATE = 1 << 13,
};

enum { MAX_OPERANDS = 2 };

/* Strings point into argv. */
struct options {
    struct plan plan;
    struct engine_config engine;
    bool time_given;
    const char *warning; /* or NULL. A refusal would stop a screen that keeps a hidden field */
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
    struct adapter adapter;             /* no modules without --adapter or --targets */
    struct adapter *lent_adapter;       /* the same on the heap, for the plan's cases */
    struct model model;                 /* no layers without --model */
    const char *operands[MAX_OPERANDS]; /* files named without an option */
    struct change_limits alarms;
    struct load_choices load;
    bool markdown;
    bool help, version;
    bool no_mouse;
    bool no_settings;
    int64_t log_ns; /* between the snapshots that are logged of a watched case */
    int argc;       /* the words that were parsed */
    char *const *argv;
};

/* Parses the words after the command's name. Call options_free() even if it fails. */
bool options_parse(unsigned command, int argc, char *const *argv, struct options *options,
                   struct error *error);
void options_free(struct options *options);

static inline struct load_plan options_load_plan(const struct options *options)
{
    return (struct load_plan){&options->load, &options->plan, &options->model, &options->adapter};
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

/* The operands that a command needs, as its usage line shows them, or "". */
const char *options_operands(unsigned command);

#endif
