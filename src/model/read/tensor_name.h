/* Parses the tensor names that PEFT, kohya, diffusers, MLX and GGUF use. */
#ifndef MODEL_READ_TENSOR_NAME_H
#define MODEL_READ_TENSOR_NAME_H

#include "base/error.h"
#include "model/model.h"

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

struct tensor_name {
    /* Without PEFT's prefix or a wrapper. For PART_OTHER, all the rest of the name. */
    char module[MODULE_NAME_SIZE];
    enum tensor_part part;
    enum tensor_writer writer; /* of an A or a B */
};

/* Fails on a tensor of another method than LoRA. */
bool tensor_name_parse(const char *text, struct tensor_name *name, struct error *error);

/* What torch.compile, FSDP, DDP or activation checkpointing left in a PEFT key, or NULL. */
const char *tensor_name_wrapper(const char *text);

/* An embedding's A and B are looked up, not multiplied. */
bool tensor_name_is_embedding(const char *module);

#endif
