/* The numbers in an adapter's tensors. */
#ifndef MODEL_READ_TENSOR_VALUES_H
#define MODEL_READ_TENSOR_VALUES_H

#include "io/input_file.h"
#include "model/adapter.h"

/* Converts a stored value's bits. NaN for STORED_OTHER. */
double tensor_values_decode(uint64_t bits, enum stored_type type);

/* A tensor's first value. The error is for input_file_add_path(). */
bool tensor_values_read_scalar(struct input_file *file, struct tensor_location location,
                               double *value, struct error *error);

/* Stops at the first non-zero value. The error is for input_file_add_path(). */
bool tensor_values_are_zero(struct input_file *file, struct tensor_location location, size_t bytes,
                            bool *are_zero, struct error *error);

/* True for a type other than F32, F16 and BF16. The error is for input_file_add_path(). */
bool tensor_values_are_finite(struct input_file *file, struct tensor_location location,
                              size_t bytes, bool *are_finite, struct error *error);

/*
 * Reads A and B of the group's first module from the adapter's file: `a` is rank x in and `b` is
 * out x rank, both row-major. Fails on a value that is not finite.
 */
bool tensor_values_read_module(const char *path, const struct adapter_module *module, float *a,
                               float *b, struct error *error);

/* The same for any values, and with DoRA's magnitudes unless that pointer is NULL. */
bool tensor_values_read_as_stored(const char *path, const struct adapter_module *module, float *a,
                                  float *b, float *magnitudes, struct error *error);

/* Returns false. */
bool tensor_values_refuse_not_finite(const char *path, const struct adapter_module *module,
                                     struct error *error);

#endif
