#ifndef ENGINE_CASE_H
#define ENGINE_CASE_H

#include "stats/cv_rule.h"
#include "workloads/workload.h"

enum stop_rule { STOP_RULE_PRECISE, STOP_RULE_CV, STOP_RULE_COUNT };

extern const char *const stop_rule_names[STOP_RULE_COUNT];

/* Times count sampling only: not set-up, warm-up or pauses. */
struct sampling_rules {
    enum stop_rule stop;
    int64_t min_ns; /* go on for this long even when settled */
    int64_t max_ns;
    size_t warmup_calls;
    size_t min_samples;
    bool min_samples_outrank_time;
    size_t max_samples; /* 0 for no limit */
    struct cv_rule cv;
};

/* A workload at one shape, with the variants that are measured against each other. */
struct case_spec {
    const struct workload *workload;
    struct problem problem;
    struct variant variants[MAX_VARIANTS]; /* the baseline first, probes last */
    size_t variant_count;
    struct sampling_rules rules;
    bool isolated; /* run in a child process, which can be stopped in mid-call and may crash */
    size_t index;  /* in its agenda */
};

struct case_title {
    char text[128];
};

/* As "layer 4096x4096, rank 16, batch 1, f32, warm", without what the workload ignores. */
struct case_title case_title(const struct workload *workload, const struct problem *problem);

#endif
