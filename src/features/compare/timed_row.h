/* One row of an export, cut down to what a comparison needs. */
#ifndef FEATURES_COMPARE_TIMED_ROW_H
#define FEATURES_COMPARE_TIMED_ROW_H

#include "features/compare/labels.h"
#include "features/compare/slow_calls.h"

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

/* Leaves `labels` unset, and whatever needs the baseline's row. */
bool timed_row_read(const struct saved_row *row, struct timed_row *timed, struct error *error);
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

#endif
