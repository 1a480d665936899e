/* How one case and implementation differs between two exports. */
#ifndef FEATURES_COMPARE_CHANGE_H
#define FEATURES_COMPARE_CHANGE_H

#include "features/compare/change_limits.h"
#include "features/compare/export_rows.h"
#include "stats/welch.h"

enum age { OLD, NEW, AGE_COUNT };

/* Worst first. */
enum outcome {
    OUTCOME_BROKEN, /* it ran, and now fails */
    OUTCOME_REGRESSION,
    OUTCOME_WARNING,
    OUTCOME_UNCLEAR, /* measured as over --fail, but the interval is not over --warn */
    OUTCOME_FASTER,
    OUTCOME_MENDED,
    OUTCOME_PASS,
    OUTCOME_DRIFT, /* a baseline: its change is put down to the machine */
    OUTCOME_UNJUDGED,
    OUTCOME_ONLY_OLD,
    OUTCOME_ONLY_NEW,
    OUTCOME_COUNT,
};

/* Why a row that is clearly slower only warns. */
enum excuse {
    EXCUSE_NONE,
    EXCUSE_HOT,
    EXCUSE_DISTURBED,
    EXCUSE_LIBRARY,
    EXCUSE_OWN_BASELINE,
    EXCUSE_MEDIANS,
};

/*
 * The change in the mean or a percentile. Apart from `ns`, these are logarithms of new / old, and
 * NaN unless both files have the statistic.
 */
struct statistic_change {
    float ns[AGE_COUNT];
    float value, standard_error, degrees_of_freedom;
    float low, high; /* allows for the baselines' noise; changes_judge() widens it */
    enum outcome outcome;
};

/* The repeats of a row in one file. */
struct change_side {
    const struct timed_row *row; /* of the best quality, disturbed if any is; or NULL */
    const char *failure;         /* the error of one that failed, or NULL */
    uint32_t runs, used, failures;
    float median_ns, speedup, baseline_ns; /* pooled; NaN if unknown */
};

struct change {
    struct change_side sides[AGE_COUNT];
    bool same_machine;  /* the same CPU, and the same BLAS if either side uses it */
    bool is_baseline;   /* in each file that has it */
    bool is_under_test; /* neither a baseline nor the BLAS library's code */
    enum basis basis;
    struct uncertain log_slowdown; /* NaN for a row that cannot be judged */
    float log_slowdown_of_medians;
    struct estimate slowdown; /* as a fraction of the time: 0.15 is 15% slower */
    struct statistic_change statistics[STATISTIC_COUNT];
    enum outcome typical_outcome; /* of `slowdown` */
    enum outcome outcome;         /* the worst of that and the statistics' */
    enum excuse excuse;
};

/*
 * Either side may be empty. `scratch` has a value for each repeat of the larger. A change that has
 * a slowdown still needs changes_judge().
 */
struct change change_between(struct row_span old, struct row_span new, double *scratch);

/* The newer row, where there is one. */
const struct timed_row *change_row(const struct change *change);

/* The baseline's slowdown, as a fraction, or NaN. */
double change_drift(const struct change *change);

extern const char *const age_names[AGE_COUNT], *const basis_names[BASIS_COUNT],
                                                   *const outcome_names[OUTCOME_COUNT];

/* "speedup", "medians" or "time"; NULL for a row without a slowdown. */
const char *change_basis(const struct change *change);

/* Why a row says nothing about the code under test: the column `not_judged`. */
enum not_judged {
    JUDGED,
    NOT_JUDGED_ONLY_OLD,
    NOT_JUDGED_ONLY_NEW,
    NOT_JUDGED_UNTIMED,
    NOT_JUDGED_MENDED,
    NOT_JUDGED_HOT,
    NOT_JUDGED_DISTURBED,
    NOT_JUDGED_LIBRARY,
    NOT_JUDGED_BASELINE,
    NOT_JUDGED_COUNT,
};

/* As fractions of the time. */
struct estimate change_of_statistic(const struct change *change, enum statistic statistic);

enum not_judged change_not_judged(const struct change *change);

/* As far as the outcome alone tells. */
enum not_judged outcome_not_judged(enum outcome outcome);

/*
 * The statistic that sets the outcome: the typical call if it does, or else the one that slowed
 * most.
 */
struct deciding_statistic {
    const char *name; /* "typical", "mean", "p95" or "p99"; NULL without a slowdown */
    double ns[AGE_COUNT];
    struct estimate slowdown;
};
struct deciding_statistic change_deciding_statistic(const struct change *change);

/* NULL for a row that was judged. */
extern const char *const not_judged_names[NOT_JUDGED_COUNT];

struct noise_estimate {
    double scatter;    /* the standard deviation of the rows' changes; or 0 */
    double detectable; /* the least slowdown that fails the median row; or NaN */
};

/* Sets the interval and outcome of each timed change. `scratch` has room for `count` values. */
struct noise_estimate changes_judge(struct change *changes, size_t count,
                                    struct change_limits limits, double *scratch);

#endif
