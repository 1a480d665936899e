/* Works out which modules a config adapts, without any tensors, as PEFT and mlx-lm do. */
#ifndef MODEL_READ_ADAPTER_TARGETS_H
#define MODEL_READ_ADAPTER_TARGETS_H

#include "model/adapter.h"
#include "model/read/adapter_config.h"

/* Adds the modules that the config would adapt in the model. The error names no file. */
bool adapter_targets_apply(struct adapter_config *config, const struct model *model,
                           struct adapter *adapter, struct error *error);

#endif
