/* A GPU workload's operands on the host, its right answers, and its session on the card. */
#ifndef WORKLOADS_PROVIDERS_CUDA_GPU_CASE_H
#define WORKLOADS_PROVIDERS_CUDA_GPU_CASE_H

#include "cuda/module.h"
#include "workloads/verify/reference.h"
#include "workloads/workload.h"

struct gpu_case {
    struct cuda_problem problem;
    uint64_t seed;
    size_t *group_rows;
    float *x, *a, *b, *w, *merged, *output;
    struct reference base, adapted;
    const struct cuda_module *module;
    struct cuda_session *session;
};

/* A method that is ready to run. */
struct gpu_variant {
    enum cuda_method method;
    struct cuda_variant *handle;
    struct cuda_kernel kernel;
    struct gpu_case *gpu_case; /* for the caller's use */
};

/* `gpu` is zeroed. Only the adapters that some row takes are made. */
void gpu_case_lay_out(struct gpu_case *gpu, enum cuda_workload workload,
                      const struct problem *problem, struct arena *arena);

/* Call gpu_case_close() even if this fails. */
bool gpu_case_open(struct gpu_case *gpu, struct error *error);
void gpu_case_close(struct gpu_case *gpu);

/* Makes `variant->method` ready the first time. Runs it once, and compares with the reference. */
bool gpu_case_verify(struct gpu_case *gpu, struct gpu_variant *variant,
                     const struct cuda_knobs *knobs, struct mismatch *mismatch,
                     struct error *error);

double gpu_case_error_limit(const struct gpu_case *gpu);

#endif
