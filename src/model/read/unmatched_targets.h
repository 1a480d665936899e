/* Judges the targets of a config that match no module of the model. */
#ifndef MODEL_READ_UNMATCHED_TARGETS_H
#define MODEL_READ_UNMATCHED_TARGETS_H

#include "model/adapter.h"
#include "model/read/adapter_config.h"

/*
 * Call it after the config has been applied to the model. It lists such targets in the adapter's
 * notes, or fails if they show that this is the wrong model. The error names no file.
 */
bool unmatched_targets_check(const struct adapter_config *config, const struct model *model,
                             struct adapter *adapter, struct error *error);

#endif
