/*
 * The operations in a training step. Each is a slice that is quick to time, and a count of those.
 */
#ifndef FEATURES_TRAIN_WORK_H
#define FEATURES_TRAIN_WORK_H

#include "features/train/step.h"
#include "workloads/training/op.h"

enum train_part {
    PART_FORWARD, /* through the frozen weights, as is the next */
    PART_BACKWARD,
    PART_ADAPTER_FORWARD,
    PART_ADAPTER_BACKWARD,
    PART_ATTENTION,
    PART_ELEMENTWISE,
    PART_HEAD,
    PART_RECOMPUTE,
    PART_ADAMW,
    TRAIN_PART_COUNT
};

struct train_work {
    const struct training_op *op;
    struct problem problem; /* without a seed or a cache mode */
    enum train_part parts[PASS_COUNT];
    double slices[PASS_COUNT]; /* in one step */
    double recomputed;         /* forward slices that checkpointing adds */
};

typedef void work_visitor(void *context, const struct train_work *work);

void train_step_visit(const struct train_step *step, work_visitor *visit, void *context);

#endif
