/* The figures of `model` and `load` that `compare` judges, and how far one run can be trusted. */
#ifndef FEATURES_COMPARE_FIGURES_H
#define FEATURES_COMPARE_FIGURES_H

#include "report/import/saved_row.h"

enum figure_unit {
    UNIT_TIME,     /* nanoseconds */
    UNIT_RATE,     /* tokens a second */
    UNIT_OVERHEAD, /* a fraction of the time without the adapter */
    UNIT_FAILURES, /* a count of requests */
};

/* One run's figure. */
struct figure_reading {
    double value;
    double error;   /* the standard error of figure_cost(); NaN if one run cannot show it */
    double freedom; /* of that error */
};

struct judged_figure {
    const char *name;  /* in the export */
    const char *label; /* in the table */
    enum figure_unit unit;
    bool is_optional; /* it is left out if neither an interval nor repeats show its noise */
    struct figure_reading (*read)(const struct saved_row *row);
};

enum { LEAST_REPEATS = 3 };

/* The list ends with a zeroed figure. Its first is the row's time, which every row has. */
const struct judged_figure *figures_of(enum saved_kind kind);

/* A logarithm that grows as the row gets slower, and the way back from it. */
double figure_cost(const struct judged_figure *figure, double value);
double figure_from_cost(const struct judged_figure *figure, double cost);

#endif
