/* The product of one fragment of weights and 8 rows, for each number type. */
#ifndef CUDA_ARITHMETIC_CUH
#define CUDA_ARITHMETIC_CUH

#include "cuda/kernels.h"

#define DEVICE static __device__ __forceinline__

/* A lane's share of a tile: two adjacent outputs (x, y) of two adjacent rows. */
struct sums {
    float2 row[2];
};

/*
 * Lane 4g + t holds two words of inputs for outputs 2g (x, z) and 2g + 1 (y, w) in `weights`, the
 * same inputs of row g in `inputs`, and the sums of those outputs for rows 2t and 2t + 1.
 */
#define MMA(shape, sum, weights, inputs)                                                           \
    asm volatile("mma.sync.aligned." shape " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "       \
                 "{%0, %1, %2, %3};"                                                               \
                 : "+f"(sum.row[0].x), "+f"(sum.row[1].x), "+f"(sum.row[0].y), "+f"(sum.row[1].y)  \
                 : "r"(weights.x), "r"(weights.y), "r"(weights.z), "r"(weights.w), "r"(inputs.x),  \
                   "r"(inputs.y))

struct f32 {
    using element = float;
    using pair = float2;

    DEVICE float2 widen(pair values)
    {
        return values;
    }

    DEVICE pair narrow(float2 values)
    {
        return values;
    }

    DEVICE float dot(unsigned a, unsigned b, float sum)
    {
        return fmaf(__uint_as_float(a), __uint_as_float(b), sum);
    }

    /* Rounds `word` to TF32, and returns what that lost. */
    DEVICE unsigned split(unsigned &word)
    {
        const float whole = __uint_as_float(word);
        word = (word + 0x1000) & 0xffffe000;
        return __float_as_uint(whole - __uint_as_float(word));
    }

    /*
     * Three TF32 products keep f32's accuracy. Tensor cores truncate, so long sums are added
     * outside them.
     */
    DEVICE void multiply(sums &sum, uint4 weights, uint2 inputs)
    {
        const uint4 low_weights = {split(weights.x), split(weights.y), split(weights.z),
                                   split(weights.w)};
        const uint2 low_inputs = {split(inputs.x), split(inputs.y)};
        sums term = {};
        MMA("m16n8k8.row.col.f32.tf32.tf32.f32", term, low_weights, inputs);
        MMA("m16n8k8.row.col.f32.tf32.tf32.f32", term, weights, low_inputs);
        MMA("m16n8k8.row.col.f32.tf32.tf32.f32", term, weights, inputs);
        for (int i = 0; i < 2; i++) {
            sum.row[i].x += term.row[i].x;
            sum.row[i].y += term.row[i].y;
        }
    }
};

struct bf16 {
    using element = unsigned short;
    using pair = unsigned;

    DEVICE float2 widen(pair values)
    {
        return {__uint_as_float(values << 16), __uint_as_float(values & 0xffff0000)};
    }

    DEVICE pair narrow(float2 values)
    {
        pair rounded;
        asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(rounded) : "f"(values.y), "f"(values.x));
        return rounded;
    }

    DEVICE float dot(unsigned a, unsigned b, float sum)
    {
        return fmaf(widen(a).y, widen(b).y, fmaf(widen(a).x, widen(b).x, sum));
    }

    DEVICE void multiply(sums &sum, uint4 weights, uint2 inputs)
    {
        MMA("m16n8k16.row.col.f32.bf16.bf16.f32", sum, weights, inputs);
    }
};

/* The same product without tensor cores. Its cost grows with `rows`. */
template <class Type>
static __device__ __noinline__ sums multiply_by_fma(sums sum, uint4 weights, uint2 inputs, int rows)
{
    const unsigned all = 0xffffffff, quarter = threadIdx.x % 4;
#pragma unroll 1
    for (int row = 0; row < min(rows, TILE_ROWS); row++) {
        const unsigned first = __shfl_sync(all, inputs.x, 4 * row + quarter);
        const unsigned second = __shfl_sync(all, inputs.y, 4 * row + quarter);
        float2 term = {Type::dot(weights.z, second, Type::dot(weights.x, first, 0)),
                       Type::dot(weights.w, second, Type::dot(weights.y, first, 0))};
        for (int distance = 1; distance < 4; distance *= 2) {
            term.x += __shfl_xor_sync(all, term.x, distance);
            term.y += __shfl_xor_sync(all, term.y, distance);
        }
        for (int i = 0; i < 2; i++)
            if (row == 2 * quarter + i)
                sum.row[i] = {sum.row[i].x + term.x, sum.row[i].y + term.y};
    }
    return sum;
}

template <class Type, bool TUNABLE> struct build : Type {
    /* Pairs of elements in the two words that a lane gives to a product. */
    static constexpr int PAIRS = sizeof(uint2) / sizeof(typename Type::pair);
    static constexpr bool tunable = TUNABLE;

    DEVICE void multiply(const kernel_arguments &p, sums &sum, uint4 weights, uint2 inputs,
                         int rows)
    {
        if (TUNABLE && !p.tensor_cores)
            sum = multiply_by_fma<Type>(sum, weights, inputs, rows);
        else
            Type::multiply(sum, weights, inputs);
    }

    DEVICE uint4 load(const kernel_arguments &p, const void *address)
    {
        if (!TUNABLE || p.vector_bytes == sizeof(uint4))
            return *static_cast<const uint4 *>(address);
        if (p.vector_bytes == sizeof(uint2)) {
            const uint2 *halves = static_cast<const uint2 *>(address);
            const uint2 low = __ldca(halves), high = __ldca(halves + 1);
            return {low.x, low.y, high.x, high.y};
        }
        const unsigned *words = static_cast<const unsigned *>(address);
        return {__ldca(words), __ldca(words + 1), __ldca(words + 2), __ldca(words + 3)};
    }
};

#define ADDRESS_FOR_TYPE(kernel, Type, wanted, ...)                                                \
    (wanted.tunable ? (const void *)kernel<build<Type, true>, ##__VA_ARGS__>                       \
                    : (const void *)kernel<build<Type, false>, ##__VA_ARGS__>)
#define ADDRESS_OF(kernel, wanted, ...)                                                            \
    (wanted.type == CUDA_F32 ? ADDRESS_FOR_TYPE(kernel, f32, wanted, ##__VA_ARGS__)                \
                             : ADDRESS_FOR_TYPE(kernel, bf16, wanted, ##__VA_ARGS__))

#endif
