/*
 * The operations of a training step, as workloads. They are in no catalog: `model --train` gives
 * them their shapes. Each lists its tensors, and op.c fills them, checks them and has the rows.
 */
#ifndef WORKLOADS_TRAINING_OP_H
#define WORKLOADS_TRAINING_OP_H

#include <loraprof/training.h>

#include "workloads/providers/ours/packed.h"
#include "workloads/providers/ours/runner.h"
#include "workloads/providers/torch/training.h"
#include "workloads/verify/reference.h"

enum pass { PASS_FORWARD, PASS_BACKWARD, PASS_COUNT };
enum { BY_FORWARD = 1 << PASS_FORWARD, BY_BACKWARD = 1 << PASS_BACKWARD };
enum { MAX_OP_TENSORS = 10 };

/* A row-major matrix of f32. One with no elements is absent, and its `values` are NULL. */
struct op_tensor {
    const char *name; /* training_row.py knows it by this */
    size_t rows, columns;
    float limit;      /* it starts as random values within this, or else unset */
    unsigned written; /* by which pass; it is then compared with `answer` */

    /* Of a written one. Without a `depth`, the answer is given element by element. */
    double typical;
    size_t depth;
    size_t unchecked_columns; /* so many at the start only have to be finite */

    float *values;
    float *start; /* what `values` were at first, if it has a limit and is written */
    struct reference answer;
};

struct op_operands {
    const struct training_op *op;
    const struct setup *setup;
    const struct problem *problem;
    struct op_tensor tensors[MAX_OP_TENSORS];
    struct kernel_runner runner;
    struct packed packed; /* what our kernels take in a form of their own */
    struct ring plain_w;  /* OpenBLAS's copies of W */
    double *scratch;      /* for working out the answers */
    struct torch_op torch;
};

struct training_op {
    struct workload workload;

    /* Fills in the tensors up to `values`, and takes any other memory. See arena.h. */
    void (*lay_out)(struct op_operands *operands, struct arena *arena);

    /* Once, when the random values are there. It may change them, and adds up each answer. */
    void (*prepare)(struct op_operands *operands);

    /* Their argument is the operands. An operation may have no backward pass. */
    kernel_job *ours[PASS_COUNT];
    void (*openblas[PASS_COUNT])(struct op_operands *operands); /* for matmuls only */

    /* Optional, around a pass of ours that is verified, for what it keeps in `packed`. */
    void (*reset_packed)(struct op_operands *operands);
    void (*unpack)(struct op_operands *operands);
};

/*
 * A problem's `batch` is the rows, and `out` their width. It is in bf16 where PyTorch's activations
 * would be; ours are always f32.
 */
extern const struct training_op frozen_op; /* x Wᵀ, and dy W */
extern const struct training_op adapter_op;
extern const struct training_op attention_op, rope_op; /* on one sequence */
extern const struct training_op norm_op, activation_op;
extern const struct training_op loss_op;  /* with its gradient, in one pass */
extern const struct training_op adamw_op; /* a row is one of PyTorch's parameters */

/* NULL if the provider does not have that pass. */
const struct implementation *training_op_row(const struct training_op *op,
                                             const struct provider *provider, enum pass pass);

/* For the definitions of those. */

enum { TRAINING_ROW_COUNT = 6 };
extern const struct implementation training_rows[TRAINING_ROW_COUNT];

void training_op_lay_out(void *own, const struct setup *setup, struct arena *arena);
bool training_op_prepare(void *operands, struct error *error);
bool training_op_verify(void *operands, const struct variant *variant, struct mismatch *mismatch,
                        struct error *error);
void training_op_describe(const void *own, const struct variant *variant,
                          struct variant_facts *facts);
void training_op_release(void *own);

#define TRAINING_WORKLOAD(word, has_one_width)                                                     \
    {                                                                                              \
        .name = (word), .varies = VARIES_LAYER, .is_pointwise = (has_one_width),                   \
        .dtypes = ALL_DTYPES, .implementations = training_rows,                                    \
        .implementation_count = TRAINING_ROW_COUNT, .operands_bytes = sizeof(struct op_operands),  \
        .lay_out = training_op_lay_out, .prepare = training_op_prepare,                            \
        .verify = training_op_verify, .describe = training_op_describe,                            \
        .release = training_op_release                                                             \
    }

static inline struct op_tensor op_input(const char *name, size_t rows, size_t columns, float limit)
{
    return (struct op_tensor){name, rows, columns, .limit = limit};
}

static inline struct op_tensor op_output(const char *name, size_t rows, size_t columns,
                                         unsigned written, double typical)
{
    return (struct op_tensor){name, rows, columns, .written = written, typical};
}

static inline struct loraprof_matrix op_matrix(const struct op_tensor *tensor)
{
    return row_major(tensor->values, tensor->columns);
}

#endif
