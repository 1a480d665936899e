#ifndef FORMATS_MODELS_SAFETENSORS_H
#define FORMATS_MODELS_SAFETENSORS_H

#include "formats/models/tensor_file.h"

/* Lists the tensors of the open input. */
bool safetensors_read_header(struct tensor_file *file, struct error *error);

#endif
