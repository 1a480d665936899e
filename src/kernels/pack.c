#include "kernels/pack.h"

#include <string.h>

static float element(struct loraprof_matrix matrix, size_t row, size_t column)
{
    return matrix.data[row * matrix.row_stride + column * matrix.column_stride];
}

size_t loraprof_weights_bytes(const struct loraprof_weights *weights)
{
    return size_multiply(pack_panel_count(weights->out), pack_panel_stride(weights));
}

/* Packing block by block uses whole cache lines of the source, in row- or column-major order. */
static void pack_block(const struct loraprof_weights *weights, const struct codec *codec,
                       struct loraprof_matrix w, size_t panel, size_t input)
{
    const size_t rows = size_min(PANEL, weights->out - panel * PANEL);
    const size_t inputs = size_min(pack_step(weights->dtype), weights->in - input);
    float block[LARGEST_BLOCK * PANEL];
    if (rows < PANEL || inputs < pack_step(weights->dtype))
        memset(block, 0, pack_step(weights->dtype) * LINE_BYTES);
    for (size_t row = 0; row < rows; row++)
        for (size_t k = 0; k < inputs; k++)
            block[k * PANEL + row] = element(w, panel * PANEL + row, input + k);
    if (codec->encode)
        codec->encode(block, inputs, pack_weights_at(weights, panel, input));
    else
        memcpy(pack_weights_at(weights, panel, input), block, inputs * LINE_BYTES);
}

void loraprof_weights_pack(const struct loraprof_weights *weights, struct loraprof_matrix w)
{
    const struct codec *const codec = &family_of(loraprof_isa_best())->codecs[weights->dtype];
    const size_t panels = pack_panel_count(weights->out), step = pack_step(weights->dtype);
    /* A transposed source is walked along its rows too. */
    const size_t depth = w.row_stride < w.column_stride ? step : weights->in;
    for (size_t first = 0; first < weights->in; first += depth)
        for (size_t panel = 0; panel < panels; panel++)
            for (size_t input = first; input < size_min(first + depth, weights->in); input += step)
                pack_block(weights, codec, w, panel, input);
}

void pack_round(const struct loraprof_weights *weights, const float *w, float *rounded)
{
    loraprof_weights_pack(weights, (struct loraprof_matrix){w, weights->in, 1});
    loraprof_weights_unpack(weights, 0, weights->out, rounded);
}

void loraprof_weights_unpack(const struct loraprof_weights *weights, size_t first, size_t rows,
                             float *w)
{
    const struct codec *const codec = &family_of(loraprof_isa_best())->codecs[weights->dtype];
    for (size_t panel = first / PANEL; panel * PANEL < first + rows; panel++) {
        const size_t end = size_min(first + rows, (panel + 1) * PANEL);
        for (size_t input = 0; input < weights->in; input += pack_step(weights->dtype)) {
            const size_t inputs = size_min(pack_step(weights->dtype), weights->in - input);
            float block[LARGEST_BLOCK * PANEL];
            if (codec->decode)
                codec->decode(pack_weights_at(weights, panel, input), inputs, block);
            else
                memcpy(block, pack_weights_at(weights, panel, input), inputs * LINE_BYTES);
            for (size_t row = size_max(first, panel * PANEL); row < end; row++)
                for (size_t k = 0; k < inputs; k++)
                    w[(row - first) * weights->in + input + k] = block[k * PANEL + row % PANEL];
        }
    }
}
