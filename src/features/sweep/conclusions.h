/* What a sweep shows so far, in sentences. */
#ifndef FEATURES_SWEEP_CONCLUSIONS_H
#define FEATURES_SWEEP_CONCLUSIONS_H

#include "features/sweep/figure.h"

/* The most important comes first. */
struct conclusions {
    size_t count;
    struct conclusion {
        char text[320];
        bool is_warning;
    } items[10];
};

/* Begins a sentence, for SAY(). */
struct conclusion *conclusions_add(struct conclusions *conclusions, bool is_warning);

/* Some sentences are about the cases that differ from `at` only on the axis `along`. */
void conclusions_of_sweep(const struct sweep_results *results, struct figure_basis basis,
                          const struct grid_index *at, enum axis_name along,
                          struct conclusions *conclusions);

#endif
