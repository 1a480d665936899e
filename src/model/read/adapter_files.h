/* Finds an adapter's config and weights from the path that a user gave. */
#ifndef MODEL_READ_ADAPTER_FILES_H
#define MODEL_READ_ADAPTER_FILES_H

#include "base/path.h"
#include "model/read/tensor_file.h"

/* Either path may be empty, but not both. */
struct adapter_files {
    struct path config, weights;
    char name[96];
    bool is_for_peft; /* the weights are in adapter_model.safetensors, which PEFT opens */
};

/* `path` is a folder, a Hugging Face cache folder, or either file. The error names a file. */
bool adapter_files_find(const char *path, struct adapter_files *files, struct error *error);

/* Reads the header. Close the file even on failure. The error is for input_file_add_path(). */
bool adapter_files_open_weights(const char *path, struct tensor_file *file, struct error *error);

#endif
