#ifndef MODEL_READ_UNMATCHED_TARGETS_H
#define MODEL_READ_UNMATCHED_TARGETS_H

#include "model/adapter.h"
#include "model/read/adapter_config.h"

/*
 * Once a config has been applied to a model, notes its targets that matched nothing in the adapter,
 * or refuses the pair. The error names no file.
 */
bool unmatched_targets_check(const struct adapter_config *config, const struct model *model,
                             struct adapter *adapter, struct error *error);

#endif
