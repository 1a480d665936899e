/* A problem's tensors on the card. Each layout is uploaded once, when a variant first needs it. */
#ifndef CUDA_OPERANDS_H
#define CUDA_OPERANDS_H

#include "cuda/layout.h"

/* In `merge`, B is the input, the transpose of A is WEIGHT_B, and W is the output. */
enum weight { WEIGHT_A, WEIGHT_B, WEIGHT_W, WEIGHT_MERGED, WEIGHT_COUNT };
enum form { FORM_PLAIN, FORM_TRANSPOSED, FORM_PACKED, FORM_COUNT };

struct tensor {
    void *data;
    struct layout layout;
    size_t copy_bytes; /* from one of cold mode's copies to the next; 0 if there is one */
    double pack_ns;
};

struct operands {
    struct cuda_problem problem;
    size_t copies;
    struct matrix weight_views[WEIGHT_COUNT]; /* outputs x inputs */
    struct tensor weights[WEIGHT_COUNT][FORM_COUNT];
    struct tensor input, output;
    struct tensor narrow; /* x A', between two cuBLAS calls */
};

/* `operands` is zeroed. Close it even if this fails. */
bool operands_open(struct operands *operands, const struct cuda_problem *problem, size_t l2_bytes,
                   struct error *error);
void operands_close(struct operands *operands);

/* NULL on failure. */
const struct tensor *operands_weight(struct operands *operands, enum weight weight, enum form form,
                                     struct error *error);

/* Setting fills every copy. Getting reads the last copy, which is the one that `run` uses. */
bool operands_set_output(struct operands *operands, const float *values, struct error *error);
bool operands_get_output(const struct operands *operands, float *values, struct error *error);

void *tensor_row(const struct tensor *tensor, size_t copy, size_t adapter, size_t row);

#endif
