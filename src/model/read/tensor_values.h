/* The numbers in an adapter's tensors. */
#ifndef MODEL_READ_TENSOR_VALUES_H
#define MODEL_READ_TENSOR_VALUES_H

#include "io/input_file.h"
#include "model/adapter.h"

/* From its bits. NaN for STORED_OTHER. */
double tensor_values_decode(uint64_t bits, enum stored_type type);

/* A tensor's first value. The error is for input_file_add_path(). */
bool tensor_values_read_scalar(struct input_file *file, struct stored stored, double *value,
                               struct error *error);

/* Stops at the first value that is not. The error is for input_file_add_path(). */
bool tensor_values_are_zero(struct input_file *file, struct stored stored, size_t bytes,
                            bool *are_zero, struct error *error);

/*
 * The first of the group's modules, from the file of its adapter's tensors: `a` is rank x in and
 * `b` is out x rank, both row by row. Values that are not finite are refused.
 */
bool tensor_values_read_module(const char *path, const struct adapter_module *module, float *a,
                               float *b, struct error *error);

#endif
