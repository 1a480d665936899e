/*
 * LoRA kernels for CPUs.
 *
 * x is batch x in and y is batch x out, both row-major and dense. W is out x in, A is rank x in,
 * B is out x rank, and s is the adapter's scale. Weights are packed once; activations never are.
 *
 * The kernels allocate nothing, start no threads and keep no state. Any size from 1 up works.
 * Buffers need only a float's alignment, and are fastest on 64 bytes. Packed weights are the same
 * for every instruction set, but may change between releases: do not store them.
 */
#ifndef LORAPROF_KERNELS_H
#define LORAPROF_KERNELS_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum loraprof_isa {
    LORAPROF_ISA_SCALAR, /* portable C */
    LORAPROF_ISA_AVX2,
    LORAPROF_ISA_AVX512,
    LORAPROF_ISA_NEON,
    LORAPROF_ISA_COUNT
};

const char *loraprof_isa_name(enum loraprof_isa isa);
bool loraprof_isa_supported(enum loraprof_isa isa);
enum loraprof_isa loraprof_isa_best(void);

struct loraprof_settings {
    enum loraprof_isa isa; /* must be supported */
    size_t row_block;      /* rows of x that pass over the weights together; at least 1 */
    size_t depth_block;    /* inputs summed before y is stored; at least 1 */
    bool prefetch;         /* fetch the next weights while computing on these */
};

struct loraprof_settings loraprof_default_settings(enum loraprof_isa isa);

/*
 * To run a kernel on several threads, have each call it with the same operands, its own index and
 * its own scratch. They write disjoint parts of the result and never wait for each other.
 */
struct loraprof_context {
    struct loraprof_settings settings;
    size_t thread_index;
    size_t thread_count;
    float *scratch; /* of loraprof_scratch_bytes(), with rank 0 where there is no adapter */
};

size_t loraprof_scratch_bytes(const struct loraprof_settings *settings, size_t rank);

/* Element (i, j) is data[i * row_stride + j * column_stride]. */
struct loraprof_matrix {
    const float *data;
    size_t row_stride;
    size_t column_stride;
};

/* The caller owns `packed`, of the size that the matching _bytes function gives. */
struct loraprof_weights {
    size_t in, out;
    void *packed;
};

struct loraprof_adapter {
    size_t in, out, rank;
    float scale;
    void *packed;
};

size_t loraprof_weights_bytes(const struct loraprof_weights *weights);
void loraprof_weights_pack(const struct loraprof_weights *weights, struct loraprof_matrix w);

/* Writes W as a dense, row-major matrix. */
void loraprof_weights_unpack(const struct loraprof_weights *weights, float *w);

size_t loraprof_adapter_bytes(const struct loraprof_adapter *adapter);
void loraprof_adapter_pack(const struct loraprof_adapter *adapter, struct loraprof_matrix a,
                           struct loraprof_matrix b);

/* y = x Wᵀ */
void loraprof_linear(const struct loraprof_context *context, const struct loraprof_weights *weights,
                     size_t batch, const float *x, float *y);

/* y += s (x Aᵀ) Bᵀ */
void loraprof_forward(const struct loraprof_context *context,
                      const struct loraprof_adapter *adapter, size_t batch, const float *x,
                      float *y);

/* y = x Wᵀ + s (x Aᵀ) Bᵀ, with no second pass over y */
void loraprof_layer(const struct loraprof_context *context, const struct loraprof_weights *weights,
                    const struct loraprof_adapter *adapter, size_t batch, const float *x, float *y);

/* W += s B A, in place. The opposite scale takes the adapter out again, up to rounding. */
void loraprof_merge(const struct loraprof_context *context, const struct loraprof_weights *weights,
                    const struct loraprof_adapter *adapter);

#ifdef __cplusplus
}
#endif

#endif
