#ifndef MODEL_READ_GGUF_H
#define MODEL_READ_GGUF_H

#include "model/read/tensor_file.h"

/* Lists the tensors of the open input, which must say that it is a LoRA adapter. */
bool gguf_read_header(struct tensor_file *file, struct error *error);

#endif
