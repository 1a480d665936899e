/* One row of an export, read back. Unknown numbers are NaN, and unknown text is empty. */
#ifndef REPORT_IMPORT_SAVED_ROW_H
#define REPORT_IMPORT_SAVED_ROW_H

#include "engine/result.h"

/* The command that wrote an export. */
enum saved_kind { SAVED_RUN, SAVED_MODEL, SAVED_LOAD, SAVED_KIND_COUNT };

struct saved_model {
    char module[256];
    double count, adapted_ns, arithmetic_pct;
    struct estimate base_ns;
};

struct saved_load {
    char runtime[128], served_adapters[160], weights[32], isa[16], stop[16];
    double concurrency, rate, prompt_tokens, output_tokens, chunk, page_size, seed;
    double long_requests, long_prompt_tokens, long_output_tokens;
    double requests, failed_requests, tokens, seconds, tokens_per_s, ttft_p50_ms;
    double itl_samples, itl_p50_ms, itl_p99_ms, itl_mean_ms, itl_stddev_ms, itl_max_ms;
    double prompt_tokens_per_s;
    struct estimate prompt_overhead_pct;
};

/* The members are named after their columns. Keywords are in lower case. */
struct saved_row {
    size_t line; /* where it starts in its file, from 1 */
    enum saved_kind kind;
    double format;
    char time_utc[40]; /* as the file spells it */

    char workload[32], impl[64], kernel[96];
    double in, out, rank, batch, threads, adapters;
    char adapter_dtype[16]; /* f32 where the file has none */
    char dtype[64], device[16], launch[16];
    enum cache_mode cache;

    double samples, calls_per_sample, rounds, cv;
    struct latency ns; /* `round` is not saved */
    enum stop stop;    /* STOP_TIME in a file without that column */
    struct error error;

    char baseline[64];
    struct estimate speedup, overhead_pct;
    double speedup_rounds_low, speedup_rounds_high;

    char decision[16];
    double calls, merge_ns;
    struct estimate break_even;

    double gflops, rows_per_s, roofline_pct, temp_c;

    double steal_pct, cgroup_throttled_pct, preempted_pct;
    enum thermal thermal;
    char flags[256];
    char cpu[128], blas[128], blas_core[64], version[32];

    char model_name[256]; /* the column `model` */
    struct saved_model model;
    struct saved_load load;
};

enum saved_type {
    SAVED_TEXT,
    SAVED_KEYWORD,
    SAVED_CACHE,
    SAVED_STOP,
    SAVED_THERMAL,
    SAVED_COUNT, /* the numbers come last */
    SAVED_POSITIVE,
    SAVED_REAL,
};

enum saved_need {
    NEED_NOTHING,
    NEED_COLUMN = 1, /* the header must have this column */
    NEED_VALUE = 2,  /* if the column is there, no cell may be empty */
    NEED_BOTH = NEED_COLUMN | NEED_VALUE,
};

/* A column that `compare` or `view` uses, and where it goes in a saved_row. */
struct saved_column {
    const char *name;
    size_t offset, size;
    enum saved_type type;
    enum saved_need need;
};

enum { MAX_SAVED_COLUMNS = 96 };

/* The columns that are read from one kind of export. The first is `format`. */
struct saved_schema {
    const char *command;
    const char *mark; /* a column that the other kinds lack */
    const struct saved_column *columns;
    size_t count;
};

extern const struct saved_schema saved_schemas[SAVED_KIND_COUNT];

/* Finds "Median NS" as well as "median_ns". NULL for a column that is not read. */
const struct saved_column *saved_column_find(enum saved_kind kind, const char *name);

static inline bool saved_column_is_number(const struct saved_column *column)
{
    return column->type >= SAVED_COUNT;
}

/* A row in which everything is unknown. */
void saved_row_clear(struct saved_row *row);

/*
 * Reads a finite number as a spreadsheet shows it: 1234.5, 1.234,5, 1 234,5 or 1,2E+05. `decimal`
 * is '.' or ','. Scientific notation may have either mark.
 */
bool saved_number_read(const char *cell, char decimal, double *value);

/* `decimal` is the file's decimal mark. An empty cell leaves the row as it is. */
bool saved_column_read(const struct saved_column *column, const char *cell, char decimal,
                       struct saved_row *row, struct error *error);

#endif
