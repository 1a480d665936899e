/* The text columns of a saved row. Rows with the same text share one copy. */
#ifndef FEATURES_COMPARE_LABELS_H
#define FEATURES_COMPARE_LABELS_H

#include "report/import/saved_row.h"

enum label {
    /* With the shape, these identify a row. */
    LABEL_WORKLOAD,
    LABEL_DTYPE,
    LABEL_CACHE,
    LABEL_DEVICE,
    LABEL_LAUNCH,
    LABEL_DETAILS, /* the flags that change the work */
    LABEL_IMPL,
    /* Rows that share these too are repeats. */
    LABEL_CPU,
    LABEL_BLAS,
    LABEL_BLAS_CORE,
    LABEL_BASELINE,
    /* The rest is only reported. */
    LABEL_VERSION,
    LABEL_SETTING,      /* the flags on how the run was set up */
    LABEL_DISTURBANCES, /* the flags on what disturbed it */
    LABEL_KERNEL,
    LABEL_ERROR,
    LABEL_COUNT,
};

struct labels {
    const char *of[LABEL_COUNT];
    size_t size;
    char text[];
};

/* `pool` starts as NULL, and owns the result. NULL if memory runs out. */
const struct labels *labels_share(void **pool, const struct saved_row *row, struct error *error);
void labels_free(void *pool);

/* Orders by the labels from `first` up to `end`, whatever their letter case. */
int labels_order(const struct labels *a, const struct labels *b, enum label first, enum label end);

/* True for an implementation that runs the BLAS library's code, and none of ours. */
bool labels_name_library(const char *implementation);

#endif
