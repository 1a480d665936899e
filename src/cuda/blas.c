#include "cuda/blas.h"

#include <math.h>
#include <stdlib.h>

#include "base/sizes.h"
#include "cuda/kernels.h"

/* What cuBLAS's manual recommends for Hopper, and more than older cards use. */
#define WORKSPACE_BYTES (32 * MIB)

enum { LT_CANDIDATES = 8 };

static bool check(cublasStatus_t status, struct error *error)
{
    if (status == CUBLAS_STATUS_SUCCESS)
        return true;
    (void)cudaGetLastError();
    return FAIL(error, "cuBLAS failed: %s (%s)", cublasGetStatusString(status),
                cublasGetStatusName(status));
}

bool blas_open(struct blas_library *library, struct timer *timer, struct error *error)
{
    library->timer = timer;
    return device_allocate(&library->workspace, WORKSPACE_BYTES, error) &&
           check(cublasCreate(&library->handle), error) &&
           check(cublasLtCreate(&library->lt), error) &&
           check(cublasSetStream(library->handle, timer->stream), error) &&
           check(cublasSetWorkspace(library->handle, library->workspace, WORKSPACE_BYTES), error) &&
           check(
               cublasSetMathMode(library->handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
               error);
}

void blas_close(struct blas_library *library)
{
    if (library->lt)
        (void)cublasLtDestroy(library->lt);
    if (library->handle)
        (void)cublasDestroy(library->handle);
    (void)cudaFree(library->workspace);
}

/* One call in cuBLAS's column-major terms: c (m x n) = op(a) (m x k) times b (k x n). */
struct call {
    cublasOperation_t op;
    cudaDataType type;
    int m, n, k, count;
    int a_rows, a_columns;
    int lda, ldb, ldc;
    long long a_stride, b_stride, c_stride;
};

static const struct tensor *weight_of(const struct blas_product *product)
{
    return &product->operands->weights[product->task.weight][product->route.form];
}

static struct call describe_call(const struct blas_product *product)
{
    const struct blas_task *task = &product->task;
    const struct matrix *view = &product->operands->weight_views[task->weight];
    const struct layout *weight = &weight_of(product)->layout;
    const bool plain = product->route.form == FORM_PLAIN;
    struct call call = {
        .op = plain ? CUBLAS_OP_T : CUBLAS_OP_N,
        .type = weight->type == CUDA_F32 ? CUDA_R_32F : CUDA_R_16BF,
        .m = (int)view->rows,
        .n = (int)task->rows,
        .k = (int)view->columns,
        .count = task->batching == BLAS_EACH ? 1 : (int)task->adapters,
        .a_rows = (int)(plain ? view->columns : view->rows),
        .a_columns = (int)weight->rows,
        .lda = (int)weight->columns,
        .ldb = (int)task->input->layout.columns,
        .ldc = (int)task->output->layout.columns,
    };
    call.a_stride = (long long)call.lda * call.a_columns;
    call.b_stride = (long long)call.ldb * call.n;
    call.c_stride = (long long)call.ldc * call.n;
    return call;
}

static cublasStatus_t call_by_row(const struct blas_product *product, size_t copy)
{
    const struct call call = describe_call(product);
    const size_t batch = product->operands->problem.batch;
    const float *alpha = &product->task.alpha, *beta = &product->task.beta;
    void **c = product->forms[product->route.form].row_pointers;
    const void *b = c + batch, *a = c + (2 + copy) * batch;
    cublasHandle_t handle = product->library->handle;
    if (product->route.routine == BLAS_GEMV)
        return cublasSgemvBatched(handle, call.op, call.a_rows, call.a_columns, alpha, a, call.lda,
                                  b, 1, beta, (float **)c, 1, (int)batch);
    return cublasGemmBatchedEx(handle, call.op, CUBLAS_OP_N, call.m, 1, call.k, alpha, a, call.type,
                               call.lda, b, call.type, call.ldb, beta, c, call.type, call.ldc,
                               (int)batch, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}

static cublasStatus_t call_from(const struct blas_product *product, size_t copy, size_t group)
{
    const struct blas_task *task = &product->task;
    const struct blas_library *library = product->library;
    const struct call call = describe_call(product);
    const size_t row = task->first_row + group * task->rows;
    const void *a = tensor_row(weight_of(product), copy, task->first_adapter + group, 0);
    const void *b = tensor_row(task->input, copy, 0, row);
    void *c = tensor_row(task->output, copy, 0, row);
    const float *alpha = &task->alpha, *beta = &task->beta;

    if (product->route.routine == BLAS_LT) {
        const struct blas_descriptors *d = &product->forms[product->route.form];
        return cublasLtMatmul(library->lt, d->operation, alpha, a, d->weight, b, d->input, beta, c,
                              d->output, c, d->output, &product->route.algorithm,
                              library->workspace, WORKSPACE_BYTES, library->timer->stream);
    }
    if (product->route.routine == BLAS_GEMV && call.count == 1)
        return cublasSgemv(library->handle, call.op, call.a_rows, call.a_columns, alpha, a,
                           call.lda, b, 1, beta, c, 1);
    if (product->route.routine == BLAS_GEMV)
        return cublasSgemvStridedBatched(library->handle, call.op, call.a_rows, call.a_columns,
                                         alpha, a, call.lda, call.a_stride, b, 1, call.b_stride,
                                         beta, c, 1, call.c_stride, call.count);
    if (call.count == 1)
        return cublasGemmEx(library->handle, call.op, CUBLAS_OP_N, call.m, call.n, call.k, alpha, a,
                            call.type, call.lda, b, call.type, call.ldb, beta, c, call.type,
                            call.ldc, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    return cublasGemmStridedBatchedEx(
        library->handle, call.op, CUBLAS_OP_N, call.m, call.n, call.k, alpha, a, call.type,
        call.lda, call.a_stride, b, call.type, call.ldb, call.b_stride, beta, c, call.type,
        call.ldc, call.c_stride, call.count, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}

bool blas_product_enqueue(const struct blas_product *product, size_t copy, struct error *error)
{
    if (product->task.batching == BLAS_BY_ROW)
        return check(call_by_row(product, copy), error);
    const size_t calls = product->task.batching == BLAS_EACH ? product->task.adapters : 1;
    for (size_t group = 0; group < calls; group++)
        if (!check(call_from(product, copy, group), error))
            return false;
    return true;
}

/* A pointer for each row: into the output, into the input, then into each copy of the weights. */
static bool upload_row_pointers(struct blas_product *product, struct error *error)
{
    const struct cuda_problem *problem = &product->operands->problem;
    const size_t copies = product->operands->copies, batch = problem->batch;
    const size_t bytes = (2 + copies) * batch * sizeof(void *);
    void **table = &product->forms[product->route.form].row_pointers;
    if (!device_allocate(table, bytes, error))
        return false;
    void **pointers = error_calloc(bytes, error);
    if (!pointers)
        return false;
    for (size_t adapter = 0, row = 0; adapter < problem->adapters; adapter++)
        for (size_t i = 0; i < problem->group_rows[adapter]; i++, row++) {
            pointers[row] = tensor_row(product->task.output, 0, 0, row);
            pointers[batch + row] = tensor_row(product->task.input, 0, 0, row);
            for (size_t copy = 0; copy < copies; copy++)
                pointers[(2 + copy) * batch + row] =
                    tensor_row(weight_of(product), copy, adapter, 0);
        }
    const bool done = device_upload(*table, pointers, bytes, 1, error);
    free(pointers);
    return done;
}

static bool describe_matrix(cublasLtMatrixLayout_t *layout, const struct call *call, int rows,
                            int columns, int pitch, struct error *error)
{
    const int64_t stride = (int64_t)pitch * columns;
    return check(cublasLtMatrixLayoutCreate(layout, call->type, (uint64_t)rows, (uint64_t)columns,
                                            pitch),
                 error) &&
           check(cublasLtMatrixLayoutSetAttribute(*layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
                                                  &call->count, sizeof call->count),
                 error) &&
           check(cublasLtMatrixLayoutSetAttribute(
                     *layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride, sizeof stride),
                 error);
}

static bool describe_for_lt(struct blas_product *product, struct error *error)
{
    const struct call call = describe_call(product);
    struct blas_descriptors *d = &product->forms[product->route.form];
    return check(cublasLtMatmulDescCreate(&d->operation, CUBLAS_COMPUTE_32F, CUDA_R_32F), error) &&
           check(cublasLtMatmulDescSetAttribute(d->operation, CUBLASLT_MATMUL_DESC_TRANSA, &call.op,
                                                sizeof call.op),
                 error) &&
           describe_matrix(&d->weight, &call, call.a_rows, call.a_columns, call.lda, error) &&
           describe_matrix(&d->input, &call, call.k, call.n, call.ldb, error) &&
           describe_matrix(&d->output, &call, call.m, call.n, call.ldc, error);
}

/*
 * The algorithms that cuBLASLt's heuristic suggests, of those that add in f32. There may be none.
 */
static size_t list_lt_routes(const struct blas_product *product, struct blas_route *routes)
{
    const struct blas_descriptors *d = &product->forms[product->route.form];
    const uint64_t workspace = WORKSPACE_BYTES;
    const uint32_t alignment = VECTOR_BYTES;
    const uint32_t reductions = product->operands->problem.type == CUDA_F32
                                    ? CUBLASLT_REDUCTION_SCHEME_MASK
                                    : CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;
    cublasLtMatmulPreferenceOpaque_t wishes;
    (void)cublasLtMatmulPreferenceInit(&wishes);
    (void)cublasLtMatmulPreferenceSetAttribute(&wishes, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                               &workspace, sizeof workspace);
    (void)cublasLtMatmulPreferenceSetAttribute(&wishes, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                                               &reductions, sizeof reductions);
    /* Adapters' matrices are stored back to back, so only the alignment of a row is certain. */
    for (int operand = CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES;
         operand <= CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES; operand++)
        (void)cublasLtMatmulPreferenceSetAttribute(
            &wishes, (cublasLtMatmulPreferenceAttributes_t)operand, &alignment, sizeof alignment);

    cublasLtMatmulHeuristicResult_t found[LT_CANDIDATES];
    int count = 0;
    if (cublasLtMatmulAlgoGetHeuristic(product->library->lt, d->operation, d->weight, d->input,
                                       d->output, d->output, &wishes, LT_CANDIDATES, found,
                                       &count) != CUBLAS_STATUS_SUCCESS)
        return 0;
    for (int i = 0; i < count; i++)
        routes[i] = (struct blas_route){BLAS_LT, product->route.form, found[i].algo};
    return (size_t)count;
}

/* Adds the routes for the product's present form. */
static bool list_routes(struct blas_product *product, struct blas_route *routes, size_t *count,
                        struct error *error)
{
    const enum form form = product->route.form;
    routes[(*count)++] = (struct blas_route){.routine = BLAS_GEMM, .form = form};
    if (product->task.rows == 1 && product->operands->problem.type == CUDA_F32)
        routes[(*count)++] = (struct blas_route){.routine = BLAS_GEMV, .form = form};
    if (product->task.batching == BLAS_BY_ROW)
        return upload_row_pointers(product, error);
    if (!describe_for_lt(product, error))
        return false;
    *count += list_lt_routes(product, routes + *count);
    return true;
}

static bool enqueue_trial(const void *context, size_t copy, struct error *error)
{
    const struct blas_product *product = context;
    return check(product->task.batching == BLAS_BY_ROW ? call_by_row(product, copy)
                                                       : call_from(product, copy, 0),
                 error);
}

bool blas_product_open(struct blas_product *product, const struct blas_library *library,
                       struct operands *operands, const struct blas_task *task, struct error *error)
{
    *product = (struct blas_product){.library = library, .operands = operands, .task = *task};
    struct blas_route routes[FORM_PACKED * (2 + LT_CANDIDATES)];
    size_t count = 0, best = 0;
    for (enum form form = FORM_PLAIN; form < FORM_PACKED; form++) {
        product->route.form = form;
        if (!operands_weight(operands, task->weight, form, error) ||
            !list_routes(product, routes, &count, error))
            return false;
    }
    /* A route may reject the shape. If all do, the last one's error is reported. */
    double best_ns = INFINITY, call_ns;
    for (size_t i = 0; i < count; i++) {
        product->route = routes[i];
        if (timer_best(library->timer, (struct work){enqueue_trial, product}, &call_ns, error) &&
            call_ns < best_ns) {
            best_ns = call_ns;
            best = i;
        }
    }
    product->route = routes[best];
    return isfinite(best_ns);
}

void blas_product_close(struct blas_product *product)
{
    for (size_t form = 0; form < FORM_PACKED; form++) {
        const struct blas_descriptors *d = &product->forms[form];
        cublasLtMatrixLayout_t layouts[] = {d->weight, d->input, d->output};
        for (size_t i = 0; i < COUNT_OF(layouts); i++)
            if (layouts[i])
                (void)cublasLtMatrixLayoutDestroy(layouts[i]);
        if (d->operation)
            (void)cublasLtMatmulDescDestroy(d->operation);
        (void)cudaFree(d->row_pointers);
    }
}

const char *blas_product_name(const struct blas_product *product)
{
    static const char *const names[][FORM_PACKED] = {
        [BLAS_GEMM] = {"gemm-t", "gemm-n"},
        [BLAS_GEMV] = {"gemv-t", "gemv-n"},
        [BLAS_LT] = {"lt-t", "lt-n"},
    };
    return names[product->route.routine][product->route.form];
}
