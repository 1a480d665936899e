/* Pairs a file's tensors by module, as PEFT, kohya, diffusers, MLX and GGUF name them. */
#ifndef MODEL_READ_TENSOR_PAIRS_H
#define MODEL_READ_TENSOR_PAIRS_H

#include "model/read/tensor_file.h"

#define PEFT_PREFIX "base_model.model."

enum tensor_part { PART_A, PART_B, PART_ALPHA, PART_MAGNITUDE, PART_OTHER };
enum tensor_writer {
    WRITER_PEFT,
    WRITER_KOHYA,
    WRITER_DIFFUSERS,
    WRITER_MLX,
    WRITER_GGUF,
    WRITER_COUNT
};

extern const char *const tensor_writer_names[WRITER_COUNT];

/* What torch.compile, FSDP, DDP or activation checkpointing left in a PEFT key, or NULL. */
const char *tensor_name_wrapper(const char *text);

/* A linear module's A and B, with what goes with them. */
struct tensor_pair {
    const char *module;
    enum tensor_writer writer;
    const struct tensor *parts[PART_OTHER]; /* an alpha or a magnitude may be NULL */
    size_t in, out, rank;
    size_t count;  /* 1, or the experts that one tensor stacks */
    bool is_stack; /* as PEFT lays them out; if transposed, A and B then change places too */
    bool is_transposed;
};

/*
 * Calls `take` for each pair, in natural order of the names (layer 2 before layer 10). Other
 * tensors are listed in the adapter as not timed. Fails if there is no pair.
 */
bool tensor_pairs_visit(const struct tensor_file *file,
                        bool (*take)(void *context, const struct tensor_pair *pair,
                                     struct error *error),
                        void *context, struct adapter *adapter, struct error *error);

#endif
