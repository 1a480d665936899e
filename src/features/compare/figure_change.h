/* How one figure of a row differs between two exports of `model` or `load`. */
#ifndef FEATURES_COMPARE_FIGURE_CHANGE_H
#define FEATURES_COMPARE_FIGURE_CHANGE_H

#include "features/compare/change.h"
#include "features/compare/figure_rows.h"
#include "features/compare/figures.h"

/* Why the verdict is not simply the one that the change suggests. */
enum doubt {
    DOUBT_NONE,
    DOUBT_HOT,
    DOUBT_DISTURBED,     /* the new run was, and is slower */
    DOUBT_OLD_DISTURBED, /* the old run was, and the new one is faster */
    DOUBT_FASTER_BASE,   /* an overhead rose because the rest got faster */
    DOUBT_NOISY,         /* the interval cannot rule out a large slowdown */
    DOUBT_NO_SPREAD,     /* nothing shows how noisy the figure is */
    DOUBT_OTHER_LINES,   /* the two totals add up different lines */
};

struct figure_side {
    const struct saved_row *row; /* one that was used, disturbed if most are; or NULL */
    const char *failure;         /* why a run failed, or NULL */
    size_t runs, used, failures;
    bool is_disturbed;
    double value; /* pooled, in the figure's unit; or NaN */
};

struct figure_change {
    const struct judged_figure *figure;
    struct figure_side sides[AGE_COUNT];
    bool is_baseline;
    enum basis basis;
    struct uncertain log_slowdown; /* NaN where there is no interval to give */
    double log_drift;              /* the baseline's, where that is cancelled; or NaN */
    double log_time_change;        /* of the row's time, for an overhead */
    struct estimate slowdown;      /* as a fraction of the time */
    enum outcome outcome;
    enum doubt doubt;
};

/* A row's repeats in both files, and those of its baseline, which may be empty. */
struct row_pair {
    struct figure_span rows[AGE_COUNT], baselines[AGE_COUNT];
    bool is_baseline, has_other_lines;
};

/*
 * False for a figure that the row does not have. `scratch` has a value for each repeat. A change
 * with a slowdown still needs figure_changes_judge().
 */
bool figure_change_between(const struct judged_figure *figure, const struct row_pair *pair,
                           double *scratch, struct figure_change *change);

void figure_changes_judge(struct figure_change *changes, size_t count, struct change_limits limits);

/* The newer row, where there is one. */
const struct saved_row *figure_change_row(const struct figure_change *change);

bool figure_change_is_main(const struct figure_change *change);
enum not_judged figure_change_not_judged(const struct figure_change *change);

#endif
