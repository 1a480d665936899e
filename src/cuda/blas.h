/* One matmul on cuBLAS. A route is one API call and algorithm for it, and the fastest is used. */
#ifndef CUDA_BLAS_H
#define CUDA_BLAS_H

#include <cublasLt.h>
#include <cublas_v2.h>

#include "cuda/operands.h"
#include "cuda/timer.h"

struct blas_library {
    cublasHandle_t handle;
    cublasLtHandle_t lt;
    void *workspace;
    struct timer *timer;
};

enum blas_batching {
    BLAS_EACH,    /* a call for each adapter */
    BLAS_STRIDED, /* one batched call */
    BLAS_BY_ROW,  /* one batched call on all rows of the problem, each with its own pointers */
};

/* output = alpha input weight' + beta output, for `adapters` groups of `rows` rows each. */
struct blas_task {
    enum weight weight;
    const struct tensor *input, *output;
    float alpha, beta;
    size_t first_row, rows;
    size_t first_adapter, adapters;
    enum blas_batching batching;
};

enum blas_routine { BLAS_GEMM, BLAS_GEMV, BLAS_LT };

struct blas_route {
    enum blas_routine routine;
    enum form form;
    cublasLtMatmulAlgo_t algorithm;
};

struct blas_descriptors {
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t weight, input, output;
    void *row_pointers;
};

struct blas_product {
    const struct blas_library *library;
    const struct operands *operands;
    struct blas_task task;
    struct blas_route route;
    struct blas_descriptors forms[FORM_PACKED];
};

/* Both structs start zeroed, and are closed even if opening fails. */
bool blas_open(struct blas_library *library, struct timer *timer, struct error *error);
void blas_close(struct blas_library *library);

/* Times each route, and keeps the fastest. That changes the task's output. */
bool blas_product_open(struct blas_product *product, const struct blas_library *library,
                       struct operands *operands, const struct blas_task *task,
                       struct error *error);
void blas_product_close(struct blas_product *product);

bool blas_product_enqueue(const struct blas_product *product, size_t copy, struct error *error);
const char *blas_product_name(const struct blas_product *product);

#endif
