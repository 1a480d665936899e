/* The matrices among a checkpoint's tensors, with the shapes that they have once unpacked. */
#ifndef MODEL_READ_STORED_MATRIX_H
#define MODEL_READ_STORED_MATRIX_H

#include "model/read/checkpoint.h"

enum tensor_use {
    TENSOR_MATRIX,  /* of a linear layer or an embedding */
    TENSOR_KNOWN,   /* a vector, a convolution, a matrix's scales, and so on */
    TENSOR_UNKNOWN, /* it may be a matrix in a form that is not known */
};

struct stored_matrix {
    char module[MODULE_NAME_SIZE];
    size_t in, out;
    size_t stacked;   /* the experts in one tensor, or 0 */
    bool is_unpacked; /* so it may be stored as in x out, which only its neighbours can tell */
    bool has_bias;
    const char *type_name;
    size_t bytes; /* with its scales and zero points */
};

/*
 * Says what a tensor is, and fills in `matrix` if it is one. `config` is the model's config.json,
 * or NULL. The error names no file.
 */
bool stored_matrix_read(const struct checkpoint *checkpoint, const json_t *config,
                        const struct tensor *tensor, enum tensor_use *use,
                        struct stored_matrix *matrix, struct error *error);

/*
 * GPT-2 stores its layers as in x out. Other models use its names for usual layers, but c_attn and
 * c_fc always widen, which tells the two apart: one matrix that shows it speaks for all so named.
 */
bool stored_matrix_has_conv1d_name(const struct stored_matrix *matrix);
bool stored_matrix_shows_conv1d(const struct stored_matrix *matrix);

/* Stacked experts are stored either way too, and lead from or to the hidden width. */
bool stored_matrix_is_transposed_stack(const struct stored_matrix *matrix, size_t hidden);

#endif
