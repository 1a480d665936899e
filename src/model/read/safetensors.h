#ifndef MODEL_READ_SAFETENSORS_H
#define MODEL_READ_SAFETENSORS_H

#include "model/read/tensor_file.h"

/* Lists the tensors of the open input. */
bool safetensors_read_header(struct tensor_file *file, struct error *error);

#endif
