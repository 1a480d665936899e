/* Budgets: limits such as "p99 < 2 ms", and the checks of results against them. */
#ifndef REPORT_BUDGET_H
#define REPORT_BUDGET_H

#include "engine/result.h"
#include "report/wording.h"

enum metric {
    METRIC_MEDIAN, /* nanoseconds, as is the next */
    METRIC_P99,
    METRIC_MEMORY, /* bytes */
    METRIC_WATTS,
    METRIC_CALLS_PER_JOULE,
    METRIC_BATTERY,  /* hours */
    METRIC_OVERHEAD, /* a fraction */
    METRIC_COUNT
};

extern const struct metric_kind {
    const char *name, *example;
    bool is_floor; /* more is better */
    bool needs_energy;
    struct quantity (*format)(double value);
} metric_kinds[METRIC_COUNT];

struct budget {
    enum metric metric;
    double limit;
};

enum { MAX_BUDGETS = 16, MAX_CHECKS = MAX_BUDGETS + 1 };

struct budgets {
    size_t count;
    struct budget list[MAX_BUDGETS];
    bool enforces_default; /* otherwise a case's default budget is only shown */
};

/* From best to worst. */
enum grade { GRADE_NONE, GRADE_PASSED, GRADE_UNMEASURABLE, GRADE_FAILED };

struct check {
    struct budget budget;
    double value;
    enum grade grade;
    bool is_advisory; /* a default budget that was not asked for: it sets no exit status */
    bool is_known_unmeasurable; /* known before measuring to be not measurable */
    bool is_at_least;           /* the value is a lower bound */
    const char *note;           /* why it is not measurable and the fix, or a caveat, or NULL */
    double low, high;           /* a range that holds both the true value and the limit; or zeros */
};

#define NO_ENERGY_READ                                                                             \
    "no energy was read: `loraprof doctor` says why; without a meter, drop this budget"
#define NO_BATTERY_READ                                                                            \
    "this needs a discharging battery that reports its power: unplug, or drop this budget"

/* A NaN value gives "not measurable", with `note` as the reason. */
struct check budget_check(struct budget budget, double value, const char *note);

/* A check that no measurement could decide. */
struct check budget_check_unmeasurable(struct budget budget, const char *cause);

/* A failed check if a lower bound on the value already reaches the limit; otherwise `undecided`. */
struct check budget_check_at_least(struct check undecided, double bound);

/* Noise can be as large as an overhead, so the whole interval must be on one side of the limit. */
struct check budget_check_overhead(struct budget budget, struct estimate overhead);

/* Checks one row against the budgets, and the case's default. `checks` holds MAX_CHECKS. */
size_t budgets_check_row(const struct budgets *budgets, const struct case_result *result,
                         size_t row, struct check *checks);
struct check budget_check_row(struct budget budget, const struct case_result *result, size_t row);

/* The worst grade among the checks that are not advisory. */
enum grade checks_grade(const struct check *checks, size_t count);

/* Whether an overhead check is still undecided, and more rounds might decide it. */
bool checks_need_more_rounds(const struct check *checks, size_t count);

/* The tightest limit on this metric, or NaN. */
double budgets_limit(const struct budgets *budgets, enum metric metric);

/* For the sampling rules. */
struct row_limits budgets_row_limits(const struct budgets *budgets);

/* As "p99 < 2.00 ms: failed, at 2.31 ms". */
struct remark check_describe(const struct check *check);

/* "passed", "failed", "not measurable", or NULL for none. */
const char *grade_name(enum grade grade);

/* For one step of a whole model, fastest first. */
enum { LATENCY_CLASS_COUNT = 3 };
extern const struct latency_class {
    const char *name;
    double limit_ns;
} latency_classes[LATENCY_CLASS_COUNT];

/* The best class that such a step is in; "slower than batch"; or NULL for NaN. */
const char *latency_class_name(double step_ns);

#endif
