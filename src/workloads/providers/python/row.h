/* A row whose calls the worker's Python helper makes and times. Only a case's process opens one. */
#ifndef WORKLOADS_PROVIDERS_PYTHON_ROW_H
#define WORKLOADS_PROVIDERS_PYTHON_ROW_H

#include <jansson.h>

#include "workloads/operands/fenced.h"
#include "workloads/operands/ring.h"

enum { MOST_PYTHON_OPERANDS = 12, MOST_PYTHON_SAMPLES = 256 };

/* Row-major matrices of f32 or bf16 within a shared buffer, `stride` bytes apart. */
struct python_operand {
    const char *name;
    const struct fenced *buffer;
    const void *first; /* NULL to leave the operand out */
    size_t rows, columns;
    size_t copies, stride; /* 0 for a single matrix */
    bool is_bf16, is_read_only;
};

/* A Python module with an open_row(), as loraprof_helper.py describes, and what to give that. */
struct python_opening {
    const char *module, *source;
    json_t *settings; /* the call takes it over */
    const struct python_operand *operands;
    size_t operand_count;
    int file; /* a descriptor, or 0 */
};

/* Returns the row's facts, for json_decref(); or NULL. */
json_t *python_row_open(const struct setup *setup, const struct variant *variant,
                        struct python_opening opening, struct error *error);

/* Calls in a row. Each takes the ring's next copy of the weights, and the next of the inputs. */
struct python_turn {
    struct burst burst; /* of MOST_PYTHON_SAMPLES at most */
    struct ring *copies;
    size_t window, windows;
    bool keeps; /* each sample's result */
};

/* Gives each sample's nanoseconds per call. */
bool python_row_run(const struct setup *setup, const struct variant *variant,
                    struct python_turn turn, double *sample_ns, struct error *error);

#endif
