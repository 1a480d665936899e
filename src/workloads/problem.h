/* The shape and number type that a workload runs at. */
#ifndef WORKLOADS_PROBLEM_H
#define WORKLOADS_PROBLEM_H

#include <loraprof/kernels.h>
#include <math.h>

#include "kernels/dtype.h"
#include "model/block_design.h"

enum { MAX_BATCH = 65536, MAX_THREADS = 256 };

enum device { DEVICE_CPU, DEVICE_CUDA, DEVICE_COUNT };
enum cache_mode { CACHE_WARM, CACHE_COLD, CACHE_MODE_COUNT };
enum launch { LAUNCH_SINGLE, LAUNCH_GRAPH, LAUNCH_COUNT };

#define LEARNING_RATE 0.01f
#define REWARD 0.8f
#define EWC_STRENGTH 0.1f
#define FISHER_DECAY 0.9f

extern const char *const device_names[DEVICE_COUNT];
extern const char *const cache_mode_names[CACHE_MODE_COUNT];
extern const char *const launch_names[LAUNCH_COUNT];

enum { GPU_NAME_SIZE = 64 };

/* What the operations of a training step need beside their shape. */
struct block_details {
    size_t kv_heads, head_dim;
    enum norm_kind norm;
    enum activation activation;
    bool is_bidirectional;
    bool has_dropout; /* in PyTorch; our kernels have none */
};

/* Choices that hold for a whole plan. Zeroed gives the usual ones. */
struct problem_details {
    double alpha; /* 0 for twice the rank */
    bool rslora;
    bool skewed;         /* rows choose adapter i with a weight of 1 / (i + 1) */
    bool with_dx;        /* a backward pass gives the adapter's part of dx too */
    double adapter_size; /* s B A over W, for what a merge loses; 0 for the usual, or the real */

    char gpu[GPU_NAME_SIZE];  /* the card that the plan is for, or empty */
    const char *foreign_type; /* a literal: W's type in place of `dtype`, if only ggml has it */
    struct block_details block;
};

/* The operands that a workload is to make. */
struct problem {
    size_t in, out, rank, batch;
    size_t adapters; /* how many the rows choose from, where they do */
    size_t threads;
    enum dtype dtype;
    enum cache_mode cache;
    enum launch launch; /* on a GPU */
    enum adapter_dtype adapter_dtype;
    uint64_t seed;
    struct problem_details details;
};

static inline const char *problem_dtype_name(const struct problem *problem)
{
    return problem->details.foreign_type ? problem->details.foreign_type
                                         : dtype_name(problem->dtype);
}

static inline float problem_scale(const struct problem *problem)
{
    const float rank = (float)problem->rank;
    const float alpha = problem->details.alpha > 0 ? (float)problem->details.alpha : 2 * rank;
    return alpha / (problem->details.rslora ? sqrtf(rank) : rank);
}

/* Each operand has a seed of its own, so that it can be made again. */
enum operand {
    OPERAND_X,
    OPERAND_Y,
    OPERAND_W,
    OPERAND_A,
    OPERAND_B,
    OPERAND_OTHER,
    OPERAND_COUNT
};

static inline uint64_t problem_seed(const struct problem *problem, enum operand operand)
{
    return problem->seed * OPERAND_COUNT + operand;
}

/* Of one adapter. */
static inline size_t problem_parameters(const struct problem *problem)
{
    return problem->rank * (problem->in + problem->out);
}

#endif
