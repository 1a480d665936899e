/* Finds a model's weights or its config from the path that a user gave, and reads it. */
#ifndef MODEL_READ_MODEL_FILES_H
#define MODEL_READ_MODEL_FILES_H

#include "base/error.h"
#include "model/model.h"

/*
 * `path` is a folder, a Hugging Face cache folder, a file of weights, an index of shards or a
 * config. A folder's weights win over its config. A config of a known family is read alone. The
 * error names a file.
 */
bool model_files_read(const char *path, struct model *model, struct error *error);

#endif
