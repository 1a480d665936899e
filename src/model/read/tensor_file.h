/* The tensors that a safetensors or GGUF file lists. Errors are for input_file_add_path(). */
#ifndef MODEL_READ_TENSOR_FILE_H
#define MODEL_READ_TENSOR_FILE_H

#include <jansson.h>

#include "io/input_file.h"
#include "model/adapter.h"

enum { MAX_HEADER_BYTES = 100000000, MAX_TENSORS = 262144, MAX_TENSOR_DIMS = 8 };

struct tensor {
    char name[MODULE_NAME_SIZE];
    size_t shape[MAX_TENSOR_DIMS], dims; /* outermost dimension first */
    struct tensor_location location;
    size_t bytes; /* checked to lie within the file */
};

struct tensor_file {
    struct input_file input;
    struct tensor *tensors;
    size_t count;
    bool is_gguf;
    double alpha;     /* that GGUF states for every module, or 0 */
    json_t *settings; /* that diffusers puts in the header, or NULL */
};

/* Each lists the tensors of the open input. A GGUF file must say that it is a LoRA adapter. */
bool safetensors_read_header(struct tensor_file *file, struct error *error);
bool gguf_read_header(struct tensor_file *file, struct error *error);

/* Helpers for those two. */
bool tensor_file_reserve(struct tensor_file *file, size_t count, struct error *error);
bool tensor_set_name(struct tensor *tensor, const char *name, size_t length, struct error *error);

/* SIZE_MAX on overflow. */
size_t tensor_elements(const struct tensor *tensor);

/* Sets the tensor's bytes from its shape, and checks them against the file. */
bool tensor_file_place(const struct tensor_file *file, struct tensor *tensor, size_t element_bits,
                       struct error *error);

void tensor_file_close(struct tensor_file *file);

#endif
