/* dx = dy W. Each block of W is transposed into the scratch once, and then multiplied as usual. */
#include <string.h>

#include "kernels/attention.h"
#include "kernels/layer.h"
#include "kernels/tiling.h"

/* In panels: of W's inputs, and of its outputs. */
enum { BLOCK_WIDTH = 64, BLOCK_DEPTH = 48 };

static size_t block_offset(const struct loraprof_settings *settings)
{
    return size_round_up(loraprof_scratch_bytes(settings, 0), LINE_BYTES);
}

size_t loraprof_training_scratch_bytes(const struct loraprof_settings *settings, size_t head_dim)
{
    const size_t block_bytes = (size_t)LINE_BYTES * BLOCK_WIDTH * (BLOCK_DEPTH * PANEL + 32);
    return size_max(block_offset(settings) + block_bytes,
                    attention_scratch_floats(head_dim) * sizeof(float));
}

/* One panel of W's outputs becomes PANEL inputs of `block`, from `depth` on. */
static void transpose_panel(const struct family *family, const struct loraprof_weights *weights,
                            size_t panel, struct span inputs, const struct loraprof_weights *block,
                            size_t depth)
{
    const struct codec *const codec = &family->codecs[weights->dtype];
    const size_t step = pack_step(weights->dtype);
    const size_t step_bytes = pack_panel_bytes(weights->dtype, step);
    const size_t count = size_min(PANEL, block->in - depth);
    _Alignas(LINE_BYTES) float decoded[LARGEST_BLOCK * PANEL], square[PANEL * PANEL];
    for (size_t input = inputs.first; input < inputs.end; input += PANEL) {
        const size_t start = input & ~(step - 1);
        const float *values = (const void *)pack_weights_at(weights, panel, start);
        const bool is_new = input == start || input == inputs.first;
        /* The same inputs of the next panel, which no hardware prefetcher would guess. */
        for (size_t at = 0; is_new && at < step_bytes; at += LINE_BYTES)
            __builtin_prefetch((const char *)values + pack_panel_stride(weights) + at, 0, 2);
        if (codec->decode && is_new)
            codec->decode((const char *)values, size_min(step, weights->in - start), decoded);
        values = (codec->decode ? decoded : values) + (input - start) * PANEL;

        float padded[PANEL * PANEL];
        if (input + PANEL > weights->in) {
            memset(padded, 0, sizeof padded);
            values = memcpy(padded, values, (weights->in - input) * LINE_BYTES);
        }
        char *const to = pack_weights_at(block, (input - inputs.first) / PANEL, depth);
        const bool is_direct = block->dtype == LORAPROF_F32 && count == PANEL;
        family->training.transpose(values, PANEL, is_direct ? (void *)to : square, PANEL);
        if (block->dtype != LORAPROF_F32)
            family->codecs[block->dtype].encode(square, count, to);
        else if (!is_direct)
            memcpy(to, square, count * LINE_BYTES);
    }
}

static struct span elements_of(struct span panels, size_t count)
{
    return (struct span){panels.first * PANEL, size_min(panels.end * PANEL, count)};
}

void loraprof_linear_backward(const struct loraprof_context *context,
                              const struct loraprof_weights *weights, size_t batch, const float *dy,
                              float *dx)
{
    const struct family *const family = family_of(context->settings.isa);
    const bool is_bf16 = weights->dtype == LORAPROF_BF16_BF16;
    for (struct span across = tiling_share(context, pack_panel_count(weights->in));
         across.first < across.end;) {
        const struct span inputs = elements_of(span_take(&across, BLOCK_WIDTH), weights->in);
        for (struct span down = {0, pack_panel_count(weights->out)}; down.first < down.end;) {
            const struct span panels = span_take(&down, is_bf16 ? 2 * BLOCK_DEPTH : BLOCK_DEPTH);
            const struct span outputs = elements_of(panels, weights->out);
            const struct loraprof_weights block = {
                span_size(outputs), span_size(inputs), is_bf16 ? LORAPROF_BF16_BF16 : LORAPROF_F32,
                (char *)context->scratch + block_offset(&context->settings)};
            for (size_t panel = panels.first; panel < panels.end; panel++)
                transpose_panel(family, weights, panel, inputs, &block,
                                panel * PANEL - outputs.first);
            layer_multiply_part(context, &block,
                                &(struct layer_part){batch, dy + outputs.first, weights->out,
                                                     dx + inputs.first, weights->in,
                                                     .accumulates = outputs.first > 0});
        }
    }
}
