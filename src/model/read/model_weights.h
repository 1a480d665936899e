/* Reads a model from its weights, and from what its config or a GGUF's metadata adds to them. */
#ifndef MODEL_READ_MODEL_WEIGHTS_H
#define MODEL_READ_MODEL_WEIGHTS_H

#include "model/read/checkpoint.h"

/*
 * `path` is as for checkpoint_open(). Safetensors use the config.json beside them, if there is one.
 * A model of a known family gets that family's names and sizes. The error names a file.
 */
bool model_weights_read(const char *path, struct model *model, struct error *error);

/* The same for open weights. `*config` starts as NULL; release it even on failure. */
bool model_weights_describe(const struct checkpoint *checkpoint, json_t **config,
                            struct model *model, struct error *error);

#endif
