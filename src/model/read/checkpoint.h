/* A model's tensors, in one safetensors or GGUF file or in several shards. Errors name a file. */
#ifndef MODEL_READ_CHECKPOINT_H
#define MODEL_READ_CHECKPOINT_H

#include "model/read/tensor_file.h"

enum { MAX_SHARDS = 4096, MAX_CHECKPOINT_TENSORS = 1048576 };

/* No file stays open. */
struct checkpoint {
    struct path path; /* the only file, the first shard or the index */
    size_t shard_count, count;
    struct path *shards;
    struct tensor *tensors; /* sorted by name, and each name once */
    json_t *metadata;       /* the first GGUF's; NULL for safetensors */
};

/* The NNNNN of NAME-NNNNN-of-MMMMM.EXT, or NULL if the file has no such name. */
const char *checkpoint_shard_number(const char *path);

/* For a file with such a name: whether its folder lacks every earlier shard. */
bool checkpoint_is_first_shard_here(const char *path);

bool checkpoint_is_index(const char *path);

/* Whether any shard that an index lists is there. True if the index cannot be read. */
bool checkpoint_has_shards(const char *index);

/* `path` is a file, any of the shards, or their index. Close the checkpoint even on failure. */
bool checkpoint_open(const char *path, struct checkpoint *checkpoint, struct error *error);
void checkpoint_close(struct checkpoint *checkpoint);

/* The tensor whose name is the two texts joined, or NULL. */
const struct tensor *checkpoint_find(const struct checkpoint *checkpoint, const char *module,
                                     const char *ending);

/* Reads the whole tensor as it is stored. */
bool checkpoint_read(const struct checkpoint *checkpoint, const struct tensor *tensor, void *bytes,
                     struct error *error);

#endif
