/* How one case and implementation differs between two exports. */
#ifndef FEATURES_COMPARE_CHANGE_H
#define FEATURES_COMPARE_CHANGE_H

#include "features/compare/timing.h"
#include "stats/welch.h"

enum age { OLD, NEW, AGE_COUNT };

/* Worst first. */
enum outcome {
    OUTCOME_BROKEN, /* it ran, and now fails */
    OUTCOME_REGRESSION,
    OUTCOME_WARNING,
    OUTCOME_UNCLEAR, /* measured as past the line for failing, but not clearly past either */
    OUTCOME_FASTER,
    OUTCOME_MENDED,
    OUTCOME_PASS,
    OUTCOME_DRIFT, /* a baseline, whose change is the machine's */
    OUTCOME_UNJUDGED,
    OUTCOME_ONLY_OLD,
    OUTCOME_ONLY_NEW,
    OUTCOME_COUNT,
};

/* Why a row that is clearly slower only warns. */
enum doubt {
    DOUBT_NONE,
    DOUBT_HOT,
    DOUBT_DISTURBED,
    DOUBT_LIBRARY,
    DOUBT_OWN_BASELINE,
    DOUBT_MEDIANS,
};

/* The mean or a percentile. Logarithms of slowdowns, and NaN unless both files have the figure. */
struct figure_change {
    float ns[AGE_COUNT];
    float value, standard_error, degrees_of_freedom;
    float low, high; /* with the noise that the baselines show; alarms_raise() adds the rest */
    enum outcome outcome;
};

/* The repeats of a row in one file. */
struct change_side {
    const struct timing *row; /* one of the soundest, disturbed if any is; NULL if unmatched */
    const char *failure;      /* the error of one that failed, or NULL */
    uint32_t runs, used, failures;
    float median_ns, speedup, baseline_ns; /* pooled; NaN if unknown */
};

struct change {
    struct change_side sides[AGE_COUNT];
    bool same_machine;  /* the CPU, and the library if the baseline is the library's */
    bool is_baseline;   /* in each file that has it */
    bool is_under_test; /* neither that, nor the library's own code */
    enum measure measure;
    struct uncertain log_slowdown; /* NaN for a row that cannot be judged */
    float log_slowdown_of_medians;
    struct estimate slowdown; /* as a fraction of the time: 0.15 is 15% slower */
    struct figure_change figures[STATISTIC_COUNT];
    enum outcome typical_outcome; /* of `slowdown` */
    enum outcome outcome;         /* the worst of that and the figures' */
    enum doubt doubt;
};

/*
 * Either side may be empty. `scratch` has room for the larger. A row with a slowdown gets its
 * interval and its outcome from alarms_raise().
 */
struct change change_between(struct timings old, struct timings new, double *scratch);

/* The newer row, where there is one. */
const struct timing *change_row(const struct change *change);

/* The baseline's slowdown, as a fraction, or NaN. */
double change_drift(const struct change *change);

const char *outcome_name(enum outcome outcome);

/* "speedup", "medians" or "time"; NULL for a row without a slowdown. */
const char *change_basis(const struct change *change);

#endif
