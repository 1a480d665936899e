/* Functions of each lane, to a relative error under 1e-6. A NaN stays one. */
#ifndef KERNELS_TEMPLATES_EXPONENTIAL_H
#define KERNELS_TEMPLATES_EXPONENTIAL_H

/* power x (1 + excess). The parts stay apart so that subtracting 1 loses nothing near zero. */
struct decay {
    vec power, excess;
};

/* e^-t, for t from 0 to infinity. From t = 88 on, the power's exponent field is 0, and so is it. */
INLINE struct decay vec_decay(vec t)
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
    return (struct decay){(vec)((uvec)biased << 23), series * rest};
}

INLINE vec vec_sigmoid(vec x)
{
    const struct decay decay = vec_decay(vec_abs(x));
    const vec small = vec_fma(decay.power, decay.excess, decay.power);
    return vec_select(x < 0, small, vec_splat(1)) / (1 + small);
}

INLINE vec vec_tanh(vec x)
{
    const struct decay decay = vec_decay(2 * vec_abs(x));
    const vec less_one = vec_fma(decay.power, decay.excess, decay.power - 1);
    return (vec)((uvec)vec_abs(less_one / (2 + less_one)) | ((uvec)x & 0x80000000u));
}

/* For normal, positive x. Halving and negating the exponent comes within 4%; Newton does the rest.
 */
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
