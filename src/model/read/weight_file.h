/* Finds the weights under an adapter's module, whichever format each of the two has. */
#ifndef MODEL_READ_WEIGHT_FILE_H
#define MODEL_READ_WEIGHT_FILE_H

#include "model/read/matrix_reader.h"

/* Once it is open, several threads may use it. */
struct weight_file {
    struct model model;
    struct checkpoint checkpoint;
    json_t *config;           /* the config.json beside safetensors, or NULL */
    const char *architecture; /* of a GGUF, or else "" */
    size_t heads, head_dim;   /* of its attention; 0 if they are not stated */

    struct indexed_matrix *matrices;
    size_t count;
    bool has_conv1d, has_transposed_stacks;
};

/* `path` is a model's `weights`. NULL on failure, with an error that names a file. */
struct weight_file *weight_file_open(const char *path, struct error *error);

/* NULL is fine. */
void weight_file_close(struct weight_file *file);

/* False for a tower's or a draft block's module, whose name only ends as a layer's name does. */
bool weight_file_is_own_name(const struct weight_file *file, const char *name, enum naming naming);

enum lookup {
    LOOKUP_FOUND,
    LOOKUP_ABSENT,  /* or it has another shape */
    LOOKUP_UNNAMED, /* no block has such a layer, so a converter may have renamed or dropped it */
    LOOKUP_UNREADABLE, /* its values, or the order of its rows */
};

/*
 * It uses the name, naming, expert and shape of a single module. A tied head is the embedding.
 * Unless it is found, the error says why.
 */
enum lookup weight_file_find(const struct weight_file *file, const struct adapter_module *module,
                             struct matrix_layout *layout, struct error *error);

/* The order of that module's rows in a GGUF of this architecture, such as an adapter's. */
bool weight_file_row_order(const struct weight_file *file, const char *architecture,
                           const struct adapter_module *module, struct row_order *order,
                           struct error *error);

#endif
