/* The parts of a training step that go row by row or element by element, shared among threads. */
#include <math.h>
#include <string.h>

#include "kernels/tiling.h"

static const struct training_kernels *kernels_for(const struct loraprof_context *context)
{
    return &family_of(context->settings.isa)->training;
}

void loraprof_rope(const struct loraprof_context *context, const struct loraprof_rope *rope)
{
    const struct decoder_kernels *const kernels = decoder_kernels_of(context->settings.isa);
    const struct span rows = tiling_share(context, rope->sequences * rope->tokens);
    const size_t width = rope->heads * rope->head_dim;
    for (size_t row = rows.first; row < rows.end; row++) {
        float *const y = memmove(rope->y + row * width, rope->x + row * width, width * sizeof *y);
        for (size_t head = 0; head < rope->heads; head++)
            kernels->rope(y + head * rope->head_dim,
                          rope->cos_sin + row % rope->tokens * rope->head_dim, rope->head_dim / 2);
    }
}

void loraprof_norm(const struct loraprof_context *context, const struct loraprof_norm *norm)
{
    for (struct span rows = tiling_share(context, norm->rows); rows.first < rows.end; rows.first++)
        kernels_for(context)->norm(norm, rows.first);
}

void loraprof_norm_backward(const struct loraprof_context *context,
                            const struct loraprof_norm *norm)
{
    for (struct span rows = tiling_share(context, norm->rows); rows.first < rows.end; rows.first++)
        kernels_for(context)->norm_backward(norm, rows.first);
}

void loraprof_activation(const struct loraprof_context *context,
                         const struct loraprof_activation *activation)
{
    const struct span share = tiling_share_floats(context, activation->count);
    kernels_for(context)->activation(activation, share.first, share.end);
}

void loraprof_activation_backward(const struct loraprof_context *context,
                                  const struct loraprof_activation *activation)
{
    const struct span share = tiling_share_floats(context, activation->count);
    kernels_for(context)->activation_backward(activation, share.first, share.end);
}

void loraprof_cross_entropy(const struct loraprof_context *context,
                            const struct loraprof_cross_entropy *loss)
{
    for (struct span rows = tiling_share(context, loss->rows); rows.first < rows.end; rows.first++)
        kernels_for(context)->cross_entropy(loss, rows.first);
}

void loraprof_adamw(const struct loraprof_context *context, const struct loraprof_adamw *update)
{
    const double step = (double)update->step;
    const struct adamw_factors factors = {
        *update, 1 - update->learning_rate * update->weight_decay,
        (float)((double)update->learning_rate / (1 - pow((double)update->beta1, step))),
        (float)(1 / sqrt(1 - pow((double)update->beta2, step)))};
    const struct span share = tiling_share_floats(context, update->count);
    kernels_for(context)->adamw(&factors, share.first, share.end);
}
