/* One row of an export, read back. Unknown numbers are NaN, and unknown text is empty. */
#ifndef REPORT_IMPORT_SAVED_ROW_H
#define REPORT_IMPORT_SAVED_ROW_H

#include "engine/result.h"

/* The members are named after their columns. Keywords are in lower case. */
struct saved_row {
    size_t line; /* where it starts in its file, from 1 */
    double format;
    char time_utc[40]; /* as the file spells it */

    char workload[32], impl[64], kernel[96];
    double in, out, rank, batch, threads, adapters;
    char dtype[16], device[16], launch[16];
    enum cache_mode cache;

    double samples, calls_per_sample, rounds, cv;
    struct latency ns; /* `round` is not saved */
    enum stop stop;    /* STOP_TIME in a file without that column */
    struct error error;

    char baseline[64];
    struct estimate speedup, overhead_pct;
    double speedup_rounds_low, speedup_rounds_high;

    double gflops, rows_per_s, roofline_pct, temp_c;

    double steal_pct, cgroup_throttled_pct, preempted_pct;
    enum thermal thermal;
    char flags[256];
    char cpu[128], blas[128], blas_core[64], version[32];
};

#endif
