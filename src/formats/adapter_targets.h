#ifndef FORMATS_ADAPTER_TARGETS_H
#define FORMATS_ADAPTER_TARGETS_H

#include "formats/adapter_config.h"
#include "model/adapter.h"

/* Adds the modules that the config would adapt in the model. The error names no file. */
bool adapter_targets_apply(struct adapter_config *config, const struct model *model,
                           struct adapter *adapter, struct error *error);

#endif
