/* The interface between the program and loraprof-cuda.so. It needs no CUDA header. */
#ifndef CUDA_MODULE_H
#define CUDA_MODULE_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* Raise the version with any change to this file. */
#define CUDA_MODULE_VERSION 1
#define CUDA_MODULE_FILE "loraprof-cuda.so"
#define CUDA_MODULE_SYMBOL "loraprof_cuda"

enum cuda_type { CUDA_F32, CUDA_BF16, CUDA_TYPE_COUNT };
enum cuda_workload { CUDA_FORWARD, CUDA_LAYER, CUDA_MIXED, CUDA_MERGE };

enum cuda_method {
    CUDA_CUBLAS,   /* a call for each product, and in `mixed` for each adapter */
    CUDA_BATCHED,  /* mixed: batched cuBLAS */
    CUDA_DENSE,    /* layer: cuBLAS without the adapter */
    CUDA_TUNED,    /* our kernels; in `layer`, the fused ones */
    CUDA_BASE,     /* layer: our product without the adapter */
    CUDA_SEPARATE, /* layer: our product, then `forward` */
    CUDA_MERGED,   /* layer: our product on the merged weights */
};

static inline size_t cuda_type_bytes(enum cuda_type type)
{
    return type == CUDA_F32 ? 4 : 2;
}

static inline bool cuda_method_is_cublas(enum cuda_method method)
{
    return method == CUDA_CUBLAS || method == CUDA_BATCHED || method == CUDA_DENSE;
}

static inline bool cuda_method_is_bare(enum cuda_method method)
{
    return method == CUDA_DENSE || method == CUDA_BASE;
}

struct cuda_device {
    char name[128];
    unsigned capability; /* 90 for 9.0 */
    unsigned multiprocessors;
    unsigned multiprocessor_threads;
    size_t l2_bytes;
    size_t block_shared_bytes;
    size_t free_bytes;
    char cublas_version[16];
};

struct cuda_ceilings {
    double memory_bytes_per_s;
    double l2_bytes_per_s;
    double flops_per_s[CUDA_TYPE_COUNT];
};

/* Dense row-major operands, which outlive the session. A workload reads only those that it uses. */
struct cuda_problem {
    enum cuda_workload workload;
    enum cuda_type type;
    size_t in, out, rank, batch;
    size_t adapters;          /* 1, except in `mixed` */
    const size_t *group_rows; /* for each adapter, its number of adjacent rows */
    float scale;
    bool cold;
    bool graph;          /* a sample is a graph's replay, rather than plain launches */
    const float *x;      /* batch x in */
    const float *a;      /* adapters x rank x in */
    const float *b;      /* adapters x out x rank */
    const float *w;      /* out x in */
    const float *merged; /* out x in: w + scale b a */
};

/* Settings of our kernels. All zero lets the module choose. */
struct cuda_knobs {
    unsigned block_threads; /* a multiple of 32, up to 512 */
    unsigned vector_bytes;  /* of one load: 4, 8 or 16 */
    unsigned split;         /* blocks that share the input dimension of x A', up to 64 */
    bool no_tensor_cores;
    bool no_clusters; /* the two launches that cards before Hopper need */
};

struct cuda_kernel {
    char name[96];
    double occupancy; /* of the main kernel: resident warps / the maximum; NAN for cuBLAS */
    double pack_ns;   /* on the host, of the weights that it uses; NAN for cuBLAS */
    double timer_ns;  /* between two events with nothing between them */
};

struct cuda_burst {
    size_t untimed_calls;
    size_t calls_per_sample;
    size_t samples;
};

struct cuda_session;
struct cuda_variant;

struct cuda_module {
    unsigned version;
    bool (*describe)(struct cuda_device *device, struct error *error);
    bool (*measure_ceilings)(struct cuda_ceilings *ceilings, struct error *error);

    /* NULL on failure. One thread at a time may use a session. */
    struct cuda_session *(*open)(const struct cuda_problem *problem, struct error *error);

    /*
     * Uploads and packs what the method needs and the session lacks. The session owns the result.
     */
    struct cuda_variant *(*prepare)(struct cuda_session *session, enum cuda_method method,
                                    const struct cuda_knobs *knobs, struct cuda_kernel *kernel,
                                    struct error *error);

    /* One call. `output` is y, or w for `merge`: it holds the start values, then the result. */
    bool (*run)(struct cuda_variant *variant, float *output, struct error *error);

    /* Gives each sample's time for one call. */
    bool (*time)(struct cuda_variant *variant, const struct cuda_burst *burst, double *call_ns,
                 struct error *error);

    void (*close)(struct cuda_session *session);
};

#endif
