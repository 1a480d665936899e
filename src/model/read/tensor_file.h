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
    const char *type_name; /* in lower case, as "bf16" or "q4_k": a literal */
    size_t shard;          /* which of a checkpoint's files holds it */
    size_t bytes;          /* checked to lie within the file */
};

struct tensor_file {
    struct input_file input;
    struct tensor *tensors;
    size_t count;
    bool is_gguf;
    double alpha;     /* that GGUF states for every module, or 0 */
    json_t *settings; /* that diffusers puts in the header, or NULL */
    json_t *metadata; /* a GGUF's numbers and strings, by key; NULL for safetensors */
};

enum file_kind { FILE_TEXT, FILE_SAFETENSORS, FILE_GGUF, FILE_PICKLE, FILE_NUMPY };

enum file_kind file_kind_by_name(const char *name);

/* The first bytes outrank the name: files get renamed, and cached ones have no suffix. */
enum file_kind file_kind_of(const char *path, const struct input_file *input);

/* Opens a safetensors or GGUF file and lists its tensors. Close it even on failure. */
bool tensor_file_open(const char *path, struct tensor_file *file, struct error *error);

/* A string of a GGUF's metadata, or "". */
const char *gguf_text(const json_t *metadata, const char *key);

/* Each lists the tensors of the open input. */
bool safetensors_read_header(struct tensor_file *file, struct error *error);
bool gguf_read_header(struct tensor_file *file, struct error *error);

/* Helpers for those two. */
bool tensor_file_reserve(struct tensor_file *file, size_t count, struct error *error);
bool tensor_set_name(struct tensor *tensor, const char *name, size_t length, struct error *error);

/* SIZE_MAX on overflow. */
size_t tensor_elements(const struct tensor *tensor);

/* Sets the tensor's bytes from its shape and its type's block, and checks them against the file. */
bool tensor_file_place(const struct tensor_file *file, struct tensor *tensor, size_t block_elements,
                       size_t block_bits, struct error *error);

void tensor_file_close(struct tensor_file *file);

#endif
