/* Reads which of a model's blocks differ from the others. */
#ifndef MODEL_READ_CONFIG_BLOCKS_H
#define MODEL_READ_CONFIG_BLOCKS_H

#include <jansson.h>

#include "base/error.h"
#include "model/architecture.h"

/* Sets the block_flags of a model that has its sizes, and the sizes that depend on them. */
bool config_blocks_read(const json_t *config, enum block_scheme scheme, struct model *model,
                        struct error *error);

/* After that: which blocks have a sliding window. `type` is the text model's. */
void config_blocks_read_window(const json_t *config, const char *type, struct model *model);

#endif
