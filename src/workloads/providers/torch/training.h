/* PyTorch's rows of a training step's operations. training_row.py is the other side. */
#ifndef WORKLOADS_PROVIDERS_TORCH_TRAINING_H
#define WORKLOADS_PROVIDERS_TORCH_TRAINING_H

#include "workloads/operands/fenced.h"
#include "workloads/operands/ring.h"

struct op_operands;

struct torch_op {
    struct fenced memory; /* the tensors in a row, in f32. Python works on copies of its own */
    struct ring copies;   /* only counts Python's copies of W */
    bool is_open[MAX_VARIANTS];
    char kernel[KERNEL_NAME_SIZE];
};

void torch_op_lay_out(struct op_operands *operands, struct arena *arena);
void torch_op_release(struct op_operands *operands);

/* One call, from the tensors as they are. It leaves its results in them. */
bool torch_op_run_once(struct op_operands *operands, const struct variant *variant,
                       struct error *error);

/* Only after that. */
bool torch_op_time(void *operands, const struct variant *variant, const struct burst *burst,
                   double *sample_ns, struct error *error);
void torch_op_describe(const struct op_operands *operands, struct variant_facts *facts);

#endif
