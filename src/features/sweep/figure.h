/* The figures by which a sweep's cases can be compared. */
#ifndef FEATURES_SWEEP_FIGURE_H
#define FEATURES_SWEEP_FIGURE_H

#include "base/units.h"
#include "features/sweep/results.h"

enum figure {
    FIGURE_WINNER, /* its value is the winner's lead */
    FIGURE_LATENCY,
    FIGURE_P99,
    FIGURE_THROUGHPUT,
    FIGURE_GFLOPS,
    FIGURE_SPEEDUP,
    FIGURE_OVERHEAD,
    FIGURE_ROOFLINE,
    FIGURE_CV,
    FIGURE_BREAK_EVEN, /* INFINITY where merging never pays */
    FIGURE_COUNT
};

struct figure_kind {
    const char *name, *title;
    struct quantity (*format)(double value);
    bool is_of_variant; /* rather than of the whole case */
    size_t offset;      /* of its float in struct sweep_row, if it is of a variant */
};

extern const struct figure_kind figures[FIGURE_COUNT];

/* What a figure depends on, besides the case. */
struct figure_basis {
    size_t variant; /* an index into the sweep's names */
    uint64_t calls; /* per adapter */
};

/* NaN if it is not known. */
double figure_value(enum figure figure, struct sweep_case measured, struct figure_basis basis);
double figure_of_row(enum figure figure, struct sweep_case measured, size_t row);

/* True if the figure's interval includes "no effect". figure_text() then marks it. */
bool figure_may_be_noise(enum figure figure, struct sweep_case measured, struct figure_basis basis);
struct quantity figure_text(enum figure figure, struct sweep_case measured,
                            struct figure_basis basis);

#endif
