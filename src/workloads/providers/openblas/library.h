/* OpenBLAS, loaded at run time so that its environment can be set first. */
#ifndef WORKLOADS_PROVIDERS_OPENBLAS_LIBRARY_H
#define WORKLOADS_PROVIDERS_OPENBLAS_LIBRARY_H

#include <loraprof/kernels.h>

#include "machine/topology.h"
#include "workloads/catalog.h"

struct blas;

/* Call it before any thread starts. The library stays loaded, with no pool of threads. */
struct blas *blas_open(struct error *error);
void blas_close(struct blas *blas);

/* Fills in all but the processor. */
void blas_describe(const struct blas *blas, struct device_facts *facts);

/* "pthread", "OpenMP" or "serial". */
const char *blas_threading(const struct blas *blas);

/* False for a serial build, which two workers must not call at once. */
bool blas_is_thread_safe(const struct blas *blas);

/* Sets the process-wide thread count, and pins the pool to the CPUs that a team would take. */
bool blas_use_threads(const struct blas *blas, const struct topology *topology, size_t count,
                      struct error *error);

/* Why this OpenBLAS kernel is weaker than a CPU with `best` allows, or "" if it is not. */
void blas_judge_core(const char *core, enum loraprof_isa best, const char *forced_core, char *text,
                     size_t size);

enum blas_routine {
    ROUTINE_GEMM,
    ROUTINE_GEMV_BY_ROW,
    ROUTINE_GEMV_BY_OUTPUT,
    ROUTINE_DOT, /* never adds */
    ROUTINE_GER, /* only adds */
    ROUTINE_COUNT
};

/* result = scale x left Mᵀ, or += with `accumulate`. left is rows x depth, M outputs x depth. */
struct blas_product {
    size_t rows, outputs, depth;
    float scale;
    bool accumulate;
    enum blas_routine routine;
    bool transposed;      /* M is stored as depth x outputs */
    bool left_transposed; /* left is stored as depth x rows */
    size_t left_stride;   /* between its stored rows; 0 if they are dense */
};

struct loraprof_matrix blas_matrix(const struct blas_product *product, const float *m);

/* Adds to facts->kernel. */
void blas_name_routine(const struct blas_product *product, struct variant_facts *facts);

void blas_multiply(const struct blas *blas, const struct blas_product *product, const float *left,
                   const float *m, float *result);

/* As loraprof_apply(). */
void blas_apply(const struct blas *blas, struct loraprof_update update);

/* Scales each row of a row-major matrix to the given norm. */
void blas_normalise_rows(const struct blas *blas, size_t rows, size_t columns,
                         const float *magnitudes, float *matrix);

#endif
