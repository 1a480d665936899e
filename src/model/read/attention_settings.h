/* A Llama decoder's RoPE scaling and sliding windows, as transformers or llama.cpp applies them. */
#ifndef MODEL_READ_ATTENTION_SETTINGS_H
#define MODEL_READ_ATTENTION_SETTINGS_H

#include "model/read/weight_file.h"

enum { MAX_ROPE_PAIRS = 512 };

struct attention_settings {
    double frequencies[MAX_ROPE_PAIRS];     /* radians a position, for each pair of a head */
    double rope_gain;                       /* multiplies the cosines and sines */
    size_t windows[MODEL_MAX_MIXED_BLOCKS]; /* tokens that a block attends to, or 0 for all */
};

/* Some kinds of scaling depend on a sequence's `tokens`. The error names no file. */
bool attention_settings_read(const struct weight_file *file, size_t tokens,
                             struct attention_settings *settings, struct error *error);

#endif
