/* The sizes and flags in a model's config. */
#ifndef MODEL_READ_MODEL_SIZES_H
#define MODEL_READ_MODEL_SIZES_H

#include "io/json_file.h"
#include "model/architecture.h"

/* Sets a zeroed model's sizes and flags from its config, as transformers reads them. */
bool model_sizes_read(const json_t *config, const struct architecture *architecture,
                      struct model *model, struct error *error);

#endif
