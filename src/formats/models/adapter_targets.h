#ifndef FORMATS_MODELS_ADAPTER_TARGETS_H
#define FORMATS_MODELS_ADAPTER_TARGETS_H

#include "formats/models/adapter_config.h"
#include "model/adapter.h"

/* Adds the modules that the config would adapt in the model. The error names no file. */
bool adapter_targets_apply(struct adapter_config *config, const struct model *model,
                           struct adapter *adapter, struct error *error);

#endif
