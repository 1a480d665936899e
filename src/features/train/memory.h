/*
 * An estimate of the tensors that transformers and PEFT hold in a training step, with AdamW and
 * PyTorch's fused attention. It follows what autograd saves for each operation.
 */
#ifndef FEATURES_TRAIN_MEMORY_H
#define FEATURES_TRAIN_MEMORY_H

#include "features/train/step.h"

enum memory_part {
    MEMORY_BASE,
    MEMORY_ADAPTER,
    MEMORY_GRADIENTS,
    MEMORY_OPTIMISER,
    MEMORY_ACTIVATIONS, /* those that are saved for the backward pass */
    MEMORY_LOGITS,
    MEMORY_BACKWARD, /* one block's, on its way back */
    MEMORY_PART_COUNT
};

/* Whether a peak that fits is within the 15% that the estimate may be off. */
static inline bool train_memory_is_close(double peak, double limit)
{
    return limit > 0 && 1.15 * peak > limit;
}

/* In bytes. The logits are freed before the backward pass, so the peak is under the parts' sum. */
struct train_memory {
    double parts[MEMORY_PART_COUNT];
    double peak;
};

struct train_memory train_memory_of(const struct train_step *step);

/* For nf4: after prepare_model_for_kbit_training(), which widens all that is not quantised. */
struct train_memory train_memory_widened(const struct train_step *step);

/* False for llama.cpp's types, which transformers loads as bf16. The estimate is then for that. */
static inline bool train_memory_keeps_type(const struct train_step *step)
{
    return step->dtype == DTYPE_NF4 || !dtype_is_quantised(step->dtype);
}

#endif
