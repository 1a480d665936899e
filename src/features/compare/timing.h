/* One row of an export, cut down to what a comparison needs. */
#ifndef FEATURES_COMPARE_TIMING_H
#define FEATURES_COMPARE_TIMING_H

#include "features/compare/labels.h"
#include "features/compare/slow_calls.h"

enum extent {
    EXTENT_IN,
    EXTENT_OUT,
    EXTENT_RANK,
    EXTENT_BATCH,
    EXTENT_THREADS,
    EXTENT_ADAPTERS,
    EXTENT_COUNT
};

/* Three views of a row's time, as logarithms that grow as it gets slower. */
enum measure {
    MEASURE_SPEEDUP, /* over the baseline's, from paired rounds */
    MEASURE_MEDIANS, /* its median over the baseline's */
    MEASURE_TIME,    /* its median */
    MEASURE_COUNT,
};

/* Of a row's repeats, only the soundest are used. */
enum soundness {
    SOUND,
    UNSOUND_UNFINISHED, /* interrupted, or a snapshot */
    UNSOUND_HOT,        /* thermally invalid */
    UNSOUND_UNTIMED,    /* too few rounds, or a file without the spread of its times */
    UNSOUND_FAILED,
};

struct timing {
    const struct labels *labels;
    const struct distribution *calls, *baseline_calls;         /* the latter may be NULL */
    uint32_t shape[EXTENT_COUNT];                              /* 0 where it has none */
    float value[MEASURE_COUNT], standard_error[MEASURE_COUNT]; /* or NaN */
    float rounds;
    uint32_t run;         /* a hash of when its case started */
    uint32_t fingerprint; /* of its times */
    uint32_t line;
    enum soundness soundness;
};

/* Leaves out the labels, the distribution, and what takes the baseline's row. */
bool timing_read(const struct saved_row *row, struct timing *timing, struct error *error);
bool timing_is_baseline(const struct timing *timing);

/* Orders by shape, then by the labels before `end`. */
int timing_order(const struct timing *a, const struct timing *b, enum label end);

/* Neighbours in a finished list. */
struct timings {
    const struct timing *first;
    size_t count;
};

/* Takes from the front of `rest` all that agree with its first in shape and in the labels before
 * `end`. */
struct timings timings_take(struct timings *rest, enum label end);

/* As "layer 768x768 r16 b1 cold": without the usual settings, so that it fits a table. */
struct case_title timing_title(const struct timing *timing);

#endif
