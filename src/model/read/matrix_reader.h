/* Reads rows of a stored matrix as floats, without holding the whole of it. Errors name a file. */
#ifndef MODEL_READ_MATRIX_READER_H
#define MODEL_READ_MATRIX_READER_H

#include "model/read/block_types.h"
#include "model/read/checkpoint.h"
#include "model/row_order.h"

/* Consecutive rows of one tensor. It borrows from the checkpoint. */
struct matrix_part {
    const char *path;
    const struct block_type *type; /* it has a decoder */
    size_t offset;                 /* of the tensor, or of one expert in a stack */
    size_t stored_rows;            /* of that, once it is turned the right way */
    size_t first_row, rows;
    bool is_transposed; /* stored as in x out */
};

/* A matrix of out x in. It has two parts where an expert's gate and up are stored apart. */
struct matrix_layout {
    size_t in, out;
    struct matrix_part parts[2];
    struct row_order order;
};

/* All of a tensor, as out x in. Fails if it has another size, or if its values cannot be read. */
bool matrix_layout_of(const struct checkpoint *checkpoint, const struct tensor *tensor, size_t in,
                      size_t out, struct matrix_layout *layout, struct error *error);

/* Zeroed means closed. */
struct matrix_reader {
    struct matrix_layout layout;
    FILE *streams[2];
    float *transposed[2]; /* all of such a part's tensor, as it is stored */
};

/* Close it even on failure. */
bool matrix_reader_open(struct matrix_reader *reader, const struct matrix_layout *layout,
                        struct error *error);
void matrix_reader_close(struct matrix_reader *reader);

/* Rows are numbered as in transformers. Several threads may read at once. */
bool matrix_reader_read(const struct matrix_reader *reader, size_t first, size_t count, float *rows,
                        struct error *error);

/* Opens, reads every row, and closes. */
bool matrix_read_whole(const struct matrix_layout *layout, float *rows, struct error *error);

#endif
