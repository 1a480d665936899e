/* Builds an adapter from the tensors in its file. */
#ifndef MODEL_READ_ADAPTER_TENSORS_H
#define MODEL_READ_ADAPTER_TENSORS_H

#include "model/read/adapter_config.h"
#include "model/read/tensor_file.h"

/*
 * Adds the modules that the file has tensors for, and checks them against the model. The config may
 * be zeroed, and the model may have no layers. With `is_for_peft`, it also checks that PEFT would
 * load them. The error names no file.
 */
bool adapter_tensors_apply(struct tensor_file *file, bool is_for_peft,
                           struct adapter_config *config, const struct model *model,
                           struct adapter *adapter, struct error *error);

#endif
