/* Where on a sweep's map the adapter stops being cheap, in one sentence. */
#ifndef FEATURES_SWEEP_HEADLINE_H
#define FEATURES_SWEEP_HEADLINE_H

#include "features/sweep/figure.h"
#include "report/wording.h"

/* The cases that differ from `at` only on two axes. `rows` may be AXIS_COUNT, for none. */
struct sweep_slice {
    struct grid_index at;
    enum axis_name rows, columns;
};

/* It counts the cases that are unsettled or missing. With `is_measuring`, it says "so far". */
struct remark sweep_headline(const struct sweep_results *results, struct figure_basis basis,
                             const struct sweep_slice *slice, bool is_measuring);

#endif
