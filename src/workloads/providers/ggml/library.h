/*
 * The user's ggml, loaded at run time. Its structs change between versions, so only functions and
 * opaque pointers are used. All of this runs in a child process that ends with the case, and so
 * frees nothing.
 */
#ifndef WORKLOADS_PROVIDERS_GGML_LIBRARY_H
#define WORKLOADS_PROVIDERS_GGML_LIBRARY_H

#include <stdint.h>

#include "machine/topology.h"

struct ggml_context;
struct ggml_tensor;
struct ggml_graph;
struct ggml_buffer;
struct ggml_buffer_type;

/* The one struct that is passed. It has never changed. */
struct ggml_memory {
    size_t bytes;
    void *buffer;
    bool holds_no_data;
};

#define GGML_BINARY(X, name)                                                                       \
    X(struct ggml_tensor *, name,                                                                  \
      (struct ggml_context *, struct ggml_tensor *, struct ggml_tensor *))

#define GGML_FUNCTIONS(X)                                                                          \
    X(struct ggml_context *, init, (struct ggml_memory))                                           \
    X(size_t, tensor_overhead, (void))                                                             \
    X(size_t, graph_overhead_custom, (size_t, bool))                                               \
    X(struct ggml_graph *, new_graph_custom, (struct ggml_context *, size_t, bool))                \
    X(void, build_forward_expand, (struct ggml_graph *, struct ggml_tensor *))                     \
    X(struct ggml_tensor *, new_tensor_2d, (struct ggml_context *, int, int64_t, int64_t))         \
    GGML_BINARY(X, mul_mat)                                                                        \
    GGML_BINARY(X, add)                                                                            \
    X(struct ggml_tensor *, scale, (struct ggml_context *, struct ggml_tensor *, float))           \
    X(size_t, quantize_chunk,                                                                      \
      (int, const float *, void *, int64_t, int64_t, int64_t, const float *))                      \
    X(struct ggml_buffer_type *, backend_cpu_buffer_type, (void))                                  \
    X(struct ggml_buffer *, backend_cpu_buffer_from_ptr, (void *, size_t))                         \
    X(struct ggml_buffer *, backend_buft_alloc_buffer, (struct ggml_buffer_type *, size_t))        \
    X(size_t, backend_buft_get_alloc_size, (struct ggml_buffer_type *, struct ggml_tensor *))      \
    X(const char *, backend_buft_name, (struct ggml_buffer_type *))                                \
    X(char *, backend_buffer_get_base, (struct ggml_buffer *))                                     \
    X(void, backend_buffer_free, (struct ggml_buffer *))                                           \
    X(void, backend_tensor_alloc, (struct ggml_buffer *, struct ggml_tensor *, void *))            \
    X(void, backend_tensor_set, (struct ggml_tensor *, const void *, size_t, size_t))              \
    X(bool, backend_dev_supports_op, (void *, const struct ggml_tensor *))                         \
    X(int, backend_graph_compute, (void *, struct ggml_graph *))                                   \
    X(void *, backend_get_device, (void *))                                                        \
    X(void *, backend_dev_backend_reg, (void *))                                                   \
    X(void *, backend_reg_get_proc_address, (void *, const char *))                                \
    X(void, threadpool_params_init, (void *, int))                                                 \
    X(void, log_set, (void (*)(int, const char *, void *), void *))                                \
    X(void *, backend_cpu_init, (void))                                                            \
    X(void, backend_cpu_set_n_threads, (void *, int))                                              \
    X(void, backend_cpu_set_threadpool, (void *, void *))                                          \
    X(void *, threadpool_new, (void *))                                                            \
    X(void, threadpool_pause, (void *))

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member
#define GGML_DECLARE(result, name, parameters) result(*name) parameters;

struct ggml {
    GGML_FUNCTIONS(GGML_DECLARE)
    void *library, *backend, *device, *pool;
    struct ggml_buffer_type **repacking; /* the CPU's extra buffer types, up to a NULL; or NULL */
    char build[40];                      /* as "0.12.0 avx512 vnni" */
    const char *weakness; /* a literal that says what it lacks of this CPU; or NULL */
};

/* Takes the best build for this CPU in `folder`, or if that is empty, beside a runtime on PATH. */
bool ggml_load(const char *folder, const struct topology *topology, size_t threads,
               struct ggml *ggml, struct error *error);

typedef void ggml_decoder(const void *blocks, float *values, int64_t count);

/* ggml's own, for the type of this name. NULL if this version lacks the type. */
ggml_decoder *ggml_find_decoder(const struct ggml *ggml, const char *type);

#endif
