/* Reads a model's config.json. */
#ifndef MODEL_READ_MODEL_CONFIG_H
#define MODEL_READ_MODEL_CONFIG_H

#include <jansson.h>

#include "base/error.h"
#include "model/model.h"

/* `path` is a config.json, the folder that holds it, or a model's Hugging Face cache folder. */
bool model_config_read(const char *path, struct model *model, struct error *error);

/* Fills in a zeroed model, but for its name. The error names no file. */
bool model_config_parse(const json_t *config, struct model *model, struct error *error);

#endif
