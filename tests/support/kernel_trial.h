/* Operands at guard pages, and plain double-precision arithmetic, for the kernel checker. */
#ifndef SUPPORT_KERNEL_TRIAL_H
#define SUPPORT_KERNEL_TRIAL_H

#include <loraprof/kernels.h>

#include "base/random.h"

enum { TRIAL_MOST_BUFFERS = 32 };

struct trial {
    struct random random;
    struct loraprof_settings settings;
    int varies_settings; /* draw small blocks and several threads */
    unsigned comparisons, failures;

    size_t in, out, rank, batch;
    enum loraprof_dtype dtype; /* for messages */
    struct loraprof_context context;
    bool guards_start; /* buffers start at a guard page; else they end at one */
    size_t buffer_count;
    struct {
        void *mapping;
        size_t bytes;
    } buffers[TRIAL_MOST_BUFFERS];
};

/* Threads never wait for each other, so their shares can run in turn. */
#define EACH_THREAD(trial)                                                                         \
    for ((trial)->context.thread_index = 0;                                                        \
         (trial)->context.thread_index < (trial)->context.thread_count;                            \
         (trial)->context.thread_index++)

void trial_begin(struct trial *trial, size_t in, size_t out, size_t rank, size_t batch);
void trial_end(struct trial *trial);

/* These last until trial_end(). Bytes and poisoned floats read as NaN; doubles copy, or are 0. */
void *trial_bytes(struct trial *trial, size_t bytes);
float *trial_poisoned(struct trial *trial, size_t count);
float *trial_floats(struct trial *trial, size_t count);
double *trial_doubles(struct trial *trial, const float *values, size_t count);
const float *trial_round_inputs(struct trial *trial, enum loraprof_dtype dtype, const float *x);

struct trial_weights {
    struct loraprof_weights packed;
    float *values; /* as rounded */
};

struct trial_adapter {
    struct loraprof_adapter packed;
    float *a, *b;
};

struct trial_weights trial_weights(struct trial *trial, enum loraprof_dtype dtype);

/* Of a quantised type, from a file's blocks whose levels are random, or all bytes of `filler`. */
enum { RANDOM_BYTES = -1 };
struct trial_weights trial_blocks(struct trial *trial, enum loraprof_dtype dtype, int filler);

struct trial_adapter trial_adapter(struct trial *trial, size_t out, size_t rank);
struct trial_adapter trial_adapter_as(struct trial *trial, enum loraprof_dtype dtype, size_t out,
                                      size_t rank);

void trial_require(struct trial *trial, const char *what, bool holds);
void trial_expect(struct trial *trial, const char *what, const float *actual,
                  const double *expected, size_t count);

/* Each weight must be as near as its number type allows. */
void trial_expect_rounded(struct trial *trial, const char *what,
                          const struct loraprof_weights *actual, const double *expected);

struct loraprof_matrix dense(const float *data, size_t columns);
struct loraprof_matrix flipped(const float *data, size_t stored_columns);

/* sum += scale left rightᵀ */
void add_product(double *sum, size_t rows, size_t columns, size_t depth,
                 struct loraprof_matrix left, struct loraprof_matrix right, float scale);

/* sum += scale (x aᵀ) bᵀ */
void add_low_rank(double *sum, size_t rows, struct loraprof_matrix x, size_t depth,
                  struct loraprof_matrix a, struct loraprof_matrix b, size_t inner, size_t columns,
                  float scale);

/* Gives each row of an out x in matrix its magnitude, and returns the gains. */
const double *normalise_rows(struct trial *trial, double *w, const float *magnitudes);

#endif
