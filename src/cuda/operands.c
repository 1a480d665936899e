#include "cuda/operands.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/sizes.h"
#include "cuda/device.h"
#include "cuda/kernels.h"

enum {
    LINE_BYTES = 128,
    COPY_ALIGNMENT = 256, /* what cudaMalloc gives, and cuBLAS expects */
    COLD_CACHES = 3,
};

static struct matrix output_view(const struct cuda_problem *problem, const float *values)
{
    return problem->workload == CUDA_MERGE ? matrix_dense(values, 1, problem->out, problem->in)
                                           : matrix_dense(values, 1, problem->batch, problem->out);
}

static size_t touched_bytes(const struct cuda_problem *problem, size_t elements)
{
    return size_round_up(elements * cuda_type_bytes(problem->type), LINE_BYTES);
}

/* Enough copies that every variant's weights add up to at least three times the L2 cache. */
static size_t count_copies(const struct cuda_problem *problem, size_t l2_bytes)
{
    if (!problem->cold)
        return 1;
    size_t bytes = touched_bytes(problem, problem->in * problem->out);
    if (problem->workload == CUDA_FORWARD || problem->workload == CUDA_MIXED) {
        size_t used_rank = 0;
        for (size_t i = 0; i < problem->adapters; i++)
            used_rank += problem->group_rows[i] ? problem->rank : 0;
        bytes = touched_bytes(problem, used_rank * problem->in) +
                touched_bytes(problem, used_rank * problem->out);
    }
    return size_divide_up(COLD_CACHES * l2_bytes, bytes);
}

static size_t piece_bytes(const struct tensor *tensor, size_t count)
{
    return size_round_up(count * layout_bytes(&tensor->layout), COPY_ALIGNMENT);
}

/* A view without values gives zeros. */
static bool fill(struct tensor *tensor, const struct matrix *view, size_t copies,
                 struct error *error)
{
    const size_t bytes = piece_bytes(tensor, view->count);
    void *staging = error_calloc(bytes, error);
    if (!staging)
        return false;
    const int64_t start = clock_now(&system_clock);
    if (view->values)
        layout_write(&tensor->layout, view, staging);
    tensor->pack_ns = (double)(clock_now(&system_clock) - start);
    const bool done =
        device_upload(tensor->data, staging, bytes, tensor->copy_bytes ? copies : 1, error);
    free(staging);
    return done;
}

static bool create(struct tensor *tensor, const struct matrix *view, struct layout layout,
                   size_t copies, struct error *error)
{
    tensor->layout = layout;
    const size_t bytes = piece_bytes(tensor, view->count);
    tensor->copy_bytes = copies > 1 ? bytes : 0;
    if (!device_allocate(&tensor->data, size_multiply(bytes, copies), error))
        return false;
    if (fill(tensor, view, copies, error))
        return true;
    (void)cudaFree(tensor->data);
    tensor->data = NULL;
    return false;
}

bool operands_open(struct operands *operands, const struct cuda_problem *problem, size_t l2_bytes,
                   struct error *error)
{
    const size_t in = problem->in, out = problem->out, rank = problem->rank;
    const enum cuda_type type = problem->type;
    operands->problem = *problem;
    operands->copies = count_copies(problem, l2_bytes);

    struct matrix *views = operands->weight_views;
    views[WEIGHT_A] = matrix_dense(problem->a, problem->adapters, rank, in);
    views[WEIGHT_B] = matrix_dense(problem->b, problem->adapters, out, rank);
    views[WEIGHT_W] = matrix_dense(problem->w, 1, out, in);
    views[WEIGHT_MERGED] = matrix_dense(problem->merged, 1, out, in);
    struct matrix input = matrix_dense(problem->x, 1, problem->batch, in);
    size_t input_pitch = LINE_BYTES, copies = 1;
    if (problem->workload == CUDA_MERGE) {
        input = views[WEIGHT_B];
        views[WEIGHT_B] = matrix_transposed(views[WEIGHT_A]);
        input_pitch = FRAGMENT_INPUT_BYTES;
        copies = operands->copies;
    }
    const struct matrix output = output_view(problem, NULL);
    const struct matrix narrow = matrix_dense(NULL, 1, problem->batch, rank);
    return create(&operands->input, &input, layout_rows(type, &input, input_pitch), copies,
                  error) &&
           create(&operands->output, &output, layout_rows(type, &output, LINE_BYTES), copies,
                  error) &&
           create(&operands->narrow, &narrow, layout_rows(type, &narrow, VECTOR_BYTES), 1, error);
}

void operands_close(struct operands *operands)
{
    for (size_t weight = 0; weight < WEIGHT_COUNT; weight++)
        for (size_t form = 0; form < FORM_COUNT; form++)
            (void)cudaFree(operands->weights[weight][form].data);
    (void)cudaFree(operands->input.data);
    (void)cudaFree(operands->output.data);
    (void)cudaFree(operands->narrow.data);
}

static struct layout packed_layout(const struct cuda_problem *problem, enum weight weight,
                                   const struct matrix *view)
{
    if (problem->workload == CUDA_MERGE) {
        const size_t tiles = MERGE_ROW_BYTES / cuda_type_bytes(problem->type) / TILE_OUTPUTS;
        return layout_fragments(problem->type, view, 1, tiles, tiles);
    }
    return layout_fragments(problem->type, view, weight == WEIGHT_B ? 1 : STEP_FRAGMENTS, 1,
                            weight == WEIGHT_A ? 1 : PRODUCT_TILES);
}

const struct tensor *operands_weight(struct operands *operands, enum weight weight, enum form form,
                                     struct error *error)
{
    struct tensor *tensor = &operands->weights[weight][form];
    if (tensor->data)
        return tensor;
    struct matrix view = operands->weight_views[weight];
    if (form == FORM_TRANSPOSED)
        view = matrix_transposed(view);
    const struct layout layout = form == FORM_PACKED
                                     ? packed_layout(&operands->problem, weight, &view)
                                     : layout_rows(operands->problem.type, &view, VECTOR_BYTES);
    return create(tensor, &view, layout, operands->copies, error) ? tensor : NULL;
}

bool operands_set_output(struct operands *operands, const float *values, struct error *error)
{
    const struct matrix view = output_view(&operands->problem, values);
    return fill(&operands->output, &view, operands->copies, error);
}

bool operands_get_output(const struct operands *operands, float *values, struct error *error)
{
    const struct tensor *output = &operands->output;
    const size_t bytes = layout_bytes(&output->layout);
    void *staging = error_calloc(bytes, error);
    if (!staging)
        return false;
    const void *last = tensor_row(output, operands->copies - 1, 0, 0);
    const bool done = device_check(cudaMemcpy(staging, last, bytes, cudaMemcpyDeviceToHost),
                                   "copy from the GPU", error);
    if (done)
        layout_read(&output->layout, staging, output_view(&operands->problem, NULL).columns,
                    values);
    free(staging);
    return done;
}

void *tensor_row(const struct tensor *tensor, size_t copy, size_t adapter, size_t row)
{
    const struct layout *layout = &tensor->layout;
    return (char *)tensor->data + copy * tensor->copy_bytes +
           (adapter * layout->rows + row) * layout->columns * cuda_type_bytes(layout->type);
}
