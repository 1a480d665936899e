#include "kernels/dtype.h"

#include "kernels/family.h"

static const struct dense_family *f32_kernels(const struct loraprof_settings *settings)
{
    return &family_of(settings->isa)->f32;
}

static const struct dense_family *bf16_kernels(const struct loraprof_settings *settings)
{
    return &family_of(settings->isa)->bf16;
}

static const struct dense_family *q8_0_kernels(const struct loraprof_settings *settings)
{
    return &block_family_for(settings)->q8;
}

static const struct dense_family *q4_0_kernels(const struct loraprof_settings *settings)
{
    return &block_family_for(settings)->q4;
}

/* The type, and then the members of struct dtype_traits. */
#define EACH_DTYPE(X)                                                                              \
    X(DTYPE_F32, "f32", 0, 4, 0, 0.001, f32_kernels)                                               \
    X(DTYPE_BF16, "bf16", 1, 4, 0, 0.001, bf16_kernels)                                            \
    X(DTYPE_Q8_0, "q8_0", 5, 34, 2, 0.01, q8_0_kernels)                                            \
    X(DTYPE_Q4_0, "q4_0", 5, 18, 2, 0.1, q4_0_kernels)

#define TRAITS(dtype, ...) [dtype] = {__VA_ARGS__},
#define NAME(dtype, name, ...) [dtype] = (name),

const struct dtype_traits dtype_traits[DTYPE_COUNT] = {EACH_DTYPE(TRAITS)};
const char *const dtype_names[DTYPE_COUNT] = {EACH_DTYPE(NAME)};
