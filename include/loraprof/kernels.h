/*
 * LoRA kernels for CPUs.
 *
 * x is batch x in and y is batch x out, both row-major and dense. W is out x in, A is rank x in,
 * B is out x rank, and s is the adapter's scale. Weights are packed once; activations never are.
 *
 * The kernels allocate nothing, start no threads and keep no state. Any size from 1 up works.
 * Buffers need only a float's alignment, but 64-byte alignment is fastest. Packed weights are the
 * same for every instruction set, but may change between releases: do not store them.
 */
#ifndef LORAPROF_KERNELS_H
#define LORAPROF_KERNELS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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
    bool integer_dot;      /* use VNNI or NEON's 8-bit products where the CPU has it */

    /* These tune the matmul with W. Any value is safe, and 0 lets the kernel choose. */
    uint8_t tile_rows, tile_columns; /* the largest size of a register tile */
    uint16_t prefetch_bytes;         /* the prefetch distance when there is one row tile */
};

struct loraprof_settings loraprof_default_settings(enum loraprof_isa isa);

/*
 * To run a kernel on several threads, have each call it with the same operands, its own index and
 * its own scratch. They write disjoint parts of the result and never wait for each other.
 */
struct loraprof_context {
    struct loraprof_settings settings;
    size_t thread_index;
    size_t thread_count; /* at least 1 */
    void *scratch;
};

/*
 * The scratch size for every kernel except merging. `rank` is 0 with no adapter, and the sum of the
 * ranks for loraprof_forward_multi().
 */
size_t loraprof_scratch_bytes(const struct loraprof_settings *settings, size_t rank);

/* Weights */

/*
 * The Q types quantise as llama.cpp does without an importance matrix. A matmul with them also
 * quantises x to 8 bits, with a scale for each 32 inputs, or 256 in the K types. NF4 is that of
 * bitsandbytes, in blocks of 64. It is multiplied in f32, as F16 and BF16 are.
 *
 * BF16_BF16 is packed as BF16 is, but rounds x to bf16 too, which lets it use the CPU's bf16
 * instructions. With every type, the adapter gets x in f32.
 */
enum loraprof_dtype {
    LORAPROF_F32,
    LORAPROF_BF16,
    LORAPROF_Q8_0,
    LORAPROF_Q4_0,
    LORAPROF_F16,
    LORAPROF_Q4_K,
    LORAPROF_Q5_K,
    LORAPROF_Q6_K,
    LORAPROF_Q5_0,
    LORAPROF_Q5_1,
    LORAPROF_Q4_1,
    LORAPROF_NF4,
    LORAPROF_BF16_BF16,
    LORAPROF_DTYPE_COUNT
};

/* Element (i, j) is data[i * row_stride + j * column_stride]. */
struct loraprof_matrix {
    const float *data;
    size_t row_stride;
    size_t column_stride;
};

/* The caller owns `packed`, of the size that the matching _bytes function gives. */
struct loraprof_weights {
    size_t in, out;
    enum loraprof_dtype dtype;
    void *packed;
};

struct loraprof_adapter {
    size_t in, out, rank;
    float scale; /* alpha / rank, or for rsLoRA alpha / sqrt(rank) */
    void *packed;
};

size_t loraprof_weights_bytes(const struct loraprof_weights *weights);
void loraprof_weights_pack(const struct loraprof_weights *weights, struct loraprof_matrix w);

/*
 * Packs weights that are already in their type, row by row as in a GGUF or safetensors file.
 * Nothing is quantised again. Each row takes loraprof_row_bytes(), and no block spans two rows.
 * A block of NF4 is its absmax as a float, and then its 32 bytes.
 */
size_t loraprof_row_bytes(enum loraprof_dtype dtype, size_t in);
void loraprof_weights_pack_blocks(const struct loraprof_weights *weights, const void *rows);

/* Writes `rows` rows of W, from `first` on, as dense row-major floats. */
void loraprof_weights_unpack(const struct loraprof_weights *weights, size_t first, size_t rows,
                             float *w);

size_t loraprof_adapter_bytes(const struct loraprof_adapter *adapter);
void loraprof_adapter_pack(const struct loraprof_adapter *adapter, struct loraprof_matrix a,
                           struct loraprof_matrix b);
void loraprof_adapter_unpack(const struct loraprof_adapter *adapter, float *a, float *b);

/* Inference */

/* y = x Wᵀ */
void loraprof_linear(const struct loraprof_context *context, const struct loraprof_weights *weights,
                     size_t batch, const float *x, float *y);

/* y = x Wᵀ + s (x Aᵀ) Bᵀ, with no second pass over y */
void loraprof_layer(const struct loraprof_context *context, const struct loraprof_weights *weights,
                    const struct loraprof_adapter *adapter, size_t batch, const float *x, float *y);

/* The same, with each output then multiplied by its gain from loraprof_dora_gains(). */
void loraprof_dora(const struct loraprof_context *context, const struct loraprof_weights *weights,
                   const struct loraprof_adapter *adapter, const float *gains, size_t batch,
                   const float *x, float *y);

/* y += s (x Aᵀ) Bᵀ */
void loraprof_forward(const struct loraprof_context *context,
                      const struct loraprof_adapter *adapter, size_t batch, const float *x,
                      float *y);

/* loraprof_forward() for each adapter and its own y, in one pass over x. `in` must match. */
void loraprof_forward_multi(const struct loraprof_context *context,
                            const struct loraprof_adapter *adapters, size_t count, size_t batch,
                            const float *x, float *const *ys);

/* loraprof_forward() with adapters[choices[i]] for row i. `in` and `out` must match. */
void loraprof_forward_mixed(const struct loraprof_context *context,
                            const struct loraprof_adapter *adapters, const uint32_t *choices,
                            size_t batch, const float *x, float *y);

/*
 * Shrink and expand. Given several threads, each one in the kernels above computes all of the x Aᵀ
 * that it needs. Here they share that work: all call loraprof_shrink(), wait for each other, and
 * then call one of the two that follow it. A and B may also be in 16 bits.
 */

/* `dtype` is F32, F16 or BF16. */
size_t loraprof_adapter_bytes_as(const struct loraprof_adapter *adapter, enum loraprof_dtype dtype);
void loraprof_adapter_pack_as(const struct loraprof_adapter *adapter, enum loraprof_dtype dtype,
                              struct loraprof_matrix a, struct loraprof_matrix b);

struct loraprof_low_rank {
    const struct loraprof_adapter *adapters;
    enum loraprof_dtype dtype; /* that they were packed as */
    const uint32_t *choices;   /* each row's adapter, or NULL for the first */
    size_t batch;
    const float *x;

    /* The threads share batch x the highest rank floats. With NULL, skip loraprof_shrink(). */
    float *h;

    /*
     * A hint that the weights are still in the cache. In a model they never are, and prefetching
     * pays.
     */
    bool is_cached;
};

/* h = s x Aᵀ */
void loraprof_shrink(const struct loraprof_context *context, const struct loraprof_low_rank *step);

/* y += h Bᵀ */
void loraprof_expand(const struct loraprof_context *context, const struct loraprof_low_rank *step,
                     float *y);

/*
 * y = x Wᵀ + h Bᵀ, times DoRA's gains unless they are NULL. `choices` must be NULL. With
 * no `adapters` it is x Wᵀ alone.
 */
void loraprof_layer_expand(const struct loraprof_context *context,
                           const struct loraprof_weights *weights,
                           const struct loraprof_low_rank *step, const float *gains, float *y);

/* Merging. These three kernels need loraprof_merge_scratch_bytes() of scratch. */

size_t loraprof_merge_scratch_bytes(size_t in);

/* W += s B A, in place, rounded to W's type. The opposite scale takes the adapter out again. */
void loraprof_merge(const struct loraprof_context *context, const struct loraprof_weights *weights,
                    const struct loraprof_adapter *adapter);

/* gains[j] = magnitudes[j] / the norm of row j of W + s B A, or 0 for a row of zeros */
void loraprof_dora_gains(const struct loraprof_context *context,
                         const struct loraprof_weights *weights,
                         const struct loraprof_adapter *adapter, const float *magnitudes,
                         float *gains);

/* Merges, and multiplies each row by its gain. */
void loraprof_dora_merge(const struct loraprof_context *context,
                         const struct loraprof_weights *weights,
                         const struct loraprof_adapter *adapter, const float *magnitudes);

/* Training */

struct loraprof_backward {
    float *gradients; /* dA and dB, packed like the adapter; all zero bytes to begin with */
    float reward;     /* g */
    size_t batch;
    const float *x, *dy;
    float *dx; /* or NULL */
};

/* dB += g s dyᵀ (x Aᵀ); dA += g s (dy B)ᵀ x; dx += s (dy B) A */
void loraprof_backward(const struct loraprof_context *context,
                       const struct loraprof_adapter *adapter,
                       const struct loraprof_backward *step);

/*
 * That keeps at most `rank` threads busy. These two steps share the same work among any number,
 * which wait for each other in between. They share `h`, of 2 x batch x rank floats. These also
 * prefetch, so on one thread too they are the faster where the adapter comes from memory.
 */
void loraprof_backward_shrink(const struct loraprof_context *context,
                              const struct loraprof_adapter *adapter,
                              const struct loraprof_backward *step, float *h);
void loraprof_backward_expand(const struct loraprof_context *context,
                              const struct loraprof_adapter *adapter,
                              const struct loraprof_backward *step, float *h);

/* The updates are elementwise, so treat a packed adapter as loraprof_adapter_bytes() / 4 floats. */
struct loraprof_update {
    size_t count;
    float *weights, *gradients;
    float learning_rate;
    size_t rows; /* n: how many rows the gradients were summed over */

    float *fisher;        /* F */
    const float *anchors; /* w* */
    float strength;       /* λ */
    float decay;          /* d */
};

/* w -= lr dw / n; dw = 0 */
void loraprof_apply(const struct loraprof_context *context, const struct loraprof_update *update);

/* w -= lr (dw / n + λ F (w - w*)); dw = 0 */
void loraprof_ewc(const struct loraprof_context *context, const struct loraprof_update *update);

/* F = d F + (1 - d) dw². A value too small to be normal becomes 0. */
void loraprof_fisher(const struct loraprof_context *context, const struct loraprof_update *update);

#ifdef __cplusplus
}
#endif

#endif
