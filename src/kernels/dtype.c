#include "kernels/dtype.h"

/* The type, and then the members of struct dtype_traits. */
#define EACH_DTYPE(X)                                                                              \
    X(DTYPE_F32, "f32", 0, ARITHMETIC_F32, 4, 0.001)                                               \
    X(DTYPE_F16, "f16", 1, ARITHMETIC_F32, 4, 0.001)                                               \
    X(DTYPE_BF16, "bf16", 1, ARITHMETIC_F32, 4, 0.001)                                             \
    X(DTYPE_Q8_0, "q8_0", 5, ARITHMETIC_INT8, 34, 0.01)                                            \
    X(DTYPE_Q6_K, "q6_k", 8, ARITHMETIC_INT8, 210, 0.02)                                           \
    X(DTYPE_Q5_1, "q5_1", 5, ARITHMETIC_INT8, 24, 0.05)                                            \
    X(DTYPE_Q5_0, "q5_0", 5, ARITHMETIC_INT8, 22, 0.05)                                            \
    X(DTYPE_Q5_K, "q5_k", 8, ARITHMETIC_INT8, 176, 0.05)                                           \
    X(DTYPE_Q4_1, "q4_1", 5, ARITHMETIC_INT8, 20, 0.1)                                             \
    X(DTYPE_Q4_0, "q4_0", 5, ARITHMETIC_INT8, 18, 0.1)                                             \
    X(DTYPE_Q4_K, "q4_k", 8, ARITHMETIC_INT8, 144, 0.1)                                            \
    X(DTYPE_NF4, "nf4", 6, ARITHMETIC_F32, 36, 0.1)

#define TRAITS(dtype, ...) [dtype] = {__VA_ARGS__},
#define NAME(dtype, name, ...) [dtype] = (name),

const struct dtype_traits dtype_traits[LORAPROF_DTYPE_COUNT] = {
    [LORAPROF_BF16_BF16] = {"bf16", 1, ARITHMETIC_BF16, 4, 0.001}, EACH_DTYPE(TRAITS)};
const char *const dtype_names[DTYPE_CHOICE_COUNT] = {
    [MIX_Q4_K_M] = "q4_k_m", [MIX_Q5_K_M] = "q5_k_m", EACH_DTYPE(NAME)};
const char *const adapter_dtype_names[ADAPTER_DTYPE_COUNT] = {"f32", "f16", "bf16"};
const uint8_t dtypes_by_size[DTYPE_CHOICE_COUNT] = {
    DTYPE_F32,  DTYPE_BF16, DTYPE_F16,  DTYPE_Q8_0, DTYPE_Q6_K, DTYPE_Q5_1, MIX_Q5_K_M,
    DTYPE_Q5_K, DTYPE_Q5_0, DTYPE_Q4_1, MIX_Q4_K_M, DTYPE_Q4_K, DTYPE_Q4_0, DTYPE_NF4};
