/* Vector exp, sigmoid, tanh and rsqrt, with a relative error under 1e-6. NaN gives NaN. */
#ifndef KERNELS_TEMPLATES_EXPONENTIAL_H
#define KERNELS_TEMPLATES_EXPONENTIAL_H

/* The value power x (1 + excess). Keeping the parts lets tanh subtract 1 without cancellation. */
struct exp_parts {
    vec power, excess;
};

/* e^-t, for t from 0 to infinity. It is exactly 0 from t = 88 on. */
INLINE struct exp_parts vec_exp_minus_parts(vec t)
{
    const float log2_e = 0x1.715476p0f, ln2_high = 0x1.62e4p-1f, ln2_low = 0x1.7f7d1cp-20f;
    /* Adding this rounds to an integer, and leaves it in the low bits with an exponent's bias. */
    const vec rounder = vec_splat(0x1.8p23f + 127);
    const vec x = -vec_select(t > 88, vec_splat(88), t);
    const vec biased = vec_fma(x, vec_splat(log2_e), rounder), twos = biased - rounder;
    const vec rest = vec_fma(twos, vec_splat(-ln2_low), vec_fma(twos, vec_splat(-ln2_high), x));

    static const float taylor[] = {1.0f / 720, 1.0f / 120, 1.0f / 24, 1.0f / 6, 1.0f / 2, 1};
    vec series = vec_splat(taylor[0]);
    UNROLLED
    for (size_t i = 1; i < sizeof taylor / sizeof *taylor; i++)
        series = vec_fma(series, rest, vec_splat(taylor[i]));
    return (struct exp_parts){(vec)((uvec)biased << 23), series * rest};
}

INLINE vec vec_exp_minus(vec t)
{
    const struct exp_parts parts = vec_exp_minus_parts(t);
    return vec_fma(parts.power, parts.excess, parts.power);
}

INLINE vec vec_sigmoid(vec x)
{
    const vec small = vec_exp_minus(vec_abs(x));
    return vec_select(x < 0, small, vec_splat(1)) / (1 + small);
}

INLINE vec vec_tanh(vec x)
{
    const struct exp_parts parts = vec_exp_minus_parts(2 * vec_abs(x));
    const vec less_one = vec_fma(parts.power, parts.excess, parts.power - 1);
    return (vec)((uvec)vec_abs(less_one / (2 + less_one)) | ((uvec)x & 0x80000000u));
}

/* For normal, positive x. The bit trick is within 4%, and Newton's method refines it. */
INLINE vec vec_inverse_root(vec x)
{
    const vec minus_half = -0.5f * x;
    vec root = (vec)(0x5f376400u - ((uvec)x >> 1));
    UNROLLED
    for (size_t i = 0; i < 3; i++)
        root *= vec_fma(minus_half * root, root, vec_splat(1.5f));
    return root;
}

#endif
