/* What to measure in one case, and by which rules. */
#ifndef ENGINE_CASE_H
#define ENGINE_CASE_H

#include "engine/thermal_guard.h"
#include "machine/stressors.h"
#include "stats/cv_rule.h"
#include "workloads/merge_loss.h"
#include "workloads/workload.h"

enum stop_rule { STOP_RULE_PRECISE, STOP_RULE_CV, STOP_RULE_OVERHEAD, STOP_RULE_COUNT };

extern const char *const stop_rule_names[STOP_RULE_COUNT];

/* What the subjects will be judged by, so that a case takes the samples for it. 0 for none. */
struct row_limits {
    double median_ns, p99_ns, memory_bytes, overhead;
    double least_speedup; /* over the row's baseline */
};

/* Without a budget, an adapter counts as cheap while its overhead is under this. */
#define USUAL_OVERHEAD_LIMIT 0.05

enum {
    P99_SAMPLES = 100,
    EXTRA_TIME_FACTOR =
        5, /* time caps that a case may take, while a limit lies inside an interval */
};

/* Times count sampling only: not set-up, warm-up or pauses. */
struct sampling_rules {
    enum stop_rule stop;
    int64_t min_ns; /* go on for this long even when settled */
    int64_t max_ns;
    size_t warmup_calls;
    size_t min_samples;
    bool min_samples_outrank_time;
    size_t max_samples; /* 0 for no limit */
    struct row_limits limits;
    struct cv_rule cv;
    struct guard_rules guard;
    bool remeasures;   /* once, if the machine disturbed it */
    int64_t energy_ns; /* for each row in the energy phase; 0 for none */
    bool skips_roofline;
    bool has_short_rounds; /* as under STOP_RULE_OVERHEAD */
    int64_t delay_ns;      /* before the case begins */
    int64_t plugin_ns;     /* the longest that a plugin may keep the worker; 0 for ever */

    /* For stress tests. */
    int64_t lasts_ns; /* by the wall clock, in place of every other rule; or 0 */
    enum stressor_kind stressor_kind;
};

/* Short turns give more rounds, of which other load spoils fewer. */
static inline bool rules_have_short_rounds(const struct sampling_rules *rules)
{
    return rules->has_short_rounds || rules->stop == STOP_RULE_OVERHEAD;
}

enum { LASTING_PERIODS = 10 };

/* Of the case's timeline. */
static inline int64_t rules_period_ns(const struct sampling_rules *rules)
{
    return rules->lasts_ns > 0 ? rules->lasts_ns / LASTING_PERIODS : NS_PER_S;
}

/* A workload at one shape, with the variants that are measured against each other. */
struct case_spec {
    const struct workload *workload;
    struct problem problem;
    struct real_module real;
    struct path ggml;                      /* the folder of --ggml, or empty */
    struct path python;                    /* the program of --python, or empty */
    enum loss_scope loss_scope;            /* where a merge is timed */
    struct variant variants[MAX_VARIANTS]; /* the baseline first, probes last */
    size_t variant_count;
    struct sampling_rules rules;
    bool isolated;   /* run in a silent child process, which can be stopped in mid-call */
    bool is_untuned; /* the variants keep their settings, whatever the tuner has stored */
    size_t index;    /* in its case source */
};

static inline bool case_has_external_code(const struct case_spec *spec)
{
    for (size_t i = 0; i < spec->variant_count; i++)
        if (spec->variants[i].implementation->provider->is_external)
            return true;
    return false;
}

static inline bool case_has_python(const struct case_spec *spec)
{
    for (size_t i = 0; i < spec->variant_count; i++)
        if (variant_runs_in_python(&spec->variants[i]))
            return true;
    return false;
}

/*
 * Whether two variants run much the same code, so that a change in the machine's load moves both
 * alike: builds of one plugin, rows of one library, or our kernels on one instruction set.
 */
bool variants_are_related(const struct variant *a, const struct variant *b);

struct case_title {
    char text[128];
};

/* As "layer 4096x4096, rank 16, batch 1, f32, warm", without what the workload ignores. */
struct case_title case_title(const struct workload *workload, const struct problem *problem);

#endif
