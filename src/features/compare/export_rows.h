/* The rows of one export of `run`, cut down to what a comparison needs. */
#ifndef FEATURES_COMPARE_EXPORT_ROWS_H
#define FEATURES_COMPARE_EXPORT_ROWS_H

#include "features/compare/slow_calls.h"

enum label {
    /* With the shape, these identify a row. */
    LABEL_WORKLOAD,
    LABEL_DTYPE,
    LABEL_ADAPTER_DTYPE,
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

/* The text columns of a row. Rows with the same text share one copy. */
struct labels {
    const char *of[LABEL_COUNT];
    size_t size;
    char text[];
};

/* Orders by the labels from `first` up to `end`, whatever their letter case. */
int labels_order(const struct labels *a, const struct labels *b, enum label first, enum label end);

/* True for an implementation that runs the BLAS library's code, and none of ours. */
bool labels_name_library(const char *implementation);

enum shape_part {
    SHAPE_IN,
    SHAPE_OUT,
    SHAPE_RANK,
    SHAPE_BATCH,
    SHAPE_THREADS,
    SHAPE_ADAPTERS,
    SHAPE_COUNT
};

/* What a row's change is based on. Each is a logarithm that grows as the row gets slower. */
enum basis {
    BASIS_SPEEDUP, /* its time over the baseline's, from paired rounds */
    BASIS_MEDIANS, /* its median over the baseline's */
    BASIS_TIME,    /* its median */
    BASIS_COUNT,
};

/* Best first. Only the best of a row's repeats are used. */
enum row_quality {
    QUALITY_GOOD,
    QUALITY_UNFINISHED, /* interrupted, or a snapshot */
    QUALITY_HOT,        /* thermally invalid */
    QUALITY_UNTIMED,    /* too few rounds, or a file without the spread of its times */
    QUALITY_FAILED,
};

/* One case and implementation, from one run. */
struct timed_row {
    const struct labels *labels;
    struct distribution calls, baseline_calls;
    bool has_baseline_calls;
    uint32_t shape[SHAPE_COUNT];                           /* 0 where it has none */
    float value[BASIS_COUNT], standard_error[BASIS_COUNT]; /* or NaN */
    float rounds;
    uint32_t run;         /* a hash of when its case started */
    uint32_t fingerprint; /* a hash of its times, to find exact copies */
    uint32_t line;
    enum row_quality quality;
};

bool timed_row_is_baseline(const struct timed_row *timed);

/* Orders by shape, then by the labels before `end`. */
int timed_row_order(const struct timed_row *a, const struct timed_row *b, enum label end);

/* Consecutive rows of a sorted export. */
struct row_span {
    const struct timed_row *first;
    size_t count;
};

/* Takes the leading rows of `rest` that match the first in shape and in the labels before `end`. */
struct row_span row_span_take(struct row_span *rest, enum label end);

/* As "layer 768x768 r16 b1 cold": without the usual settings, so that it fits a table. */
struct case_title timed_row_title(const struct timed_row *timed);

/* Zeroed means empty. */
struct export_rows {
    struct timed_row *rows;
    size_t count;
    size_t copies; /* rows left out as exact copies of others */
    void *label_pool;
};

bool export_rows_add(struct export_rows *list, const struct saved_row *row, struct error *error);

/* Call it after the last row. Sorts by shape and labels, so that repeats are consecutive. */
void export_rows_finish(struct export_rows *list);
void export_rows_free(struct export_rows *list);

#endif
