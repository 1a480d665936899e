#ifndef FORMATS_MODELS_UNMATCHED_TARGETS_H
#define FORMATS_MODELS_UNMATCHED_TARGETS_H

#include "formats/models/adapter_config.h"
#include "model/adapter.h"

/*
 * Once a config has been applied to a model, notes its targets that matched nothing in the adapter,
 * or refuses the pair. The error names no file.
 */
bool unmatched_targets_check(const struct adapter_config *config, const struct model *model,
                             struct adapter *adapter, struct error *error);

#endif
