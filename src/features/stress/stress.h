/* Stress tests: whether a kernel stays fast over a long run, and under background load. */
#ifndef FEATURES_STRESS_STRESS_H
#define FEATURES_STRESS_STRESS_H

#include "engine/plan.h"
#include "report/budget.h"

enum stress_test { STRESS_SUSTAINED, STRESS_MEMORY, STRESS_SATURATION, STRESS_TEST_COUNT };

extern const char *const stress_test_names[STRESS_TEST_COUNT];

/* Each is a fraction. */
struct stress_limits {
    double slowdown; /* of a sustained run, from its first tenth to its last */
    double throughput_loss, p99_rise;
};

/* Each test, on our kernel or the one that is named, for each of the plan's cases. */
struct stress {
    const struct plan *plan;
    const struct axis *tests;
    int64_t sustained_ns;
    struct stress_limits limits;
};

/* The case source borrows `stress`. */
struct case_source stress_cases(struct stress *stress);

/* Changes are fractions: from the first tenth to the last, or from without load to with it. */
struct stress_verdict {
    enum stress_test test;
    enum grade grade;
    struct period_latency before, after;
    struct estimate throughput; /* only a paired test has an interval */
    double p99;
    struct remark reason; /* a sentence with the figures and the limits */
    struct remark cause;  /* what the sensors say of the cause, or empty */
};

struct stress_verdict stress_judge(const struct case_result *result, struct stress_limits limits);

/* The error of the case or of either row, or NULL. */
const struct error *stress_error(const struct case_result *result);

/* True where the kernel and the other work together need more CPUs than there are. */
bool stress_shares_a_cpu(const struct case_result *result, size_t cpus);

#endif
