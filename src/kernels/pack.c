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
        memset(block, 0, sizeof block);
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

/* Copies one block into its output's lane: the scales first, then 32 bits to each cache line. */
static void scatter_block(const struct dtype_traits *type, const char *block, size_t bytes,
                          size_t lane, char *packed)
{
    enum { LANE_BYTES = LINE_BYTES / PANEL };
    memcpy(packed + lane * type->scale_bytes, block, type->scale_bytes);
    char *line = packed + PANEL * type->scale_bytes + lane * LANE_BYTES;
    size_t at = type->scale_bytes;
    for (; at + LANE_BYTES <= bytes; at += LANE_BYTES, line += LINE_BYTES)
        memcpy(line, block + at, LANE_BYTES);
    if (at < bytes)
        memcpy(line, block + at, bytes - at);
}

size_t loraprof_row_bytes(enum loraprof_dtype dtype, size_t in)
{
    const struct dtype_traits *const type = &dtype_traits[dtype];
    return type->scale_bytes > 0 ? pack_panel_bytes(dtype, in) / PANEL
                                 : in * type->block_bytes >> type->block_shift;
}

void loraprof_weights_pack_blocks(const struct loraprof_weights *weights, const void *rows)
{
    const struct dtype_traits *const type = &dtype_traits[weights->dtype];
    const size_t row_bytes = loraprof_row_bytes(weights->dtype, weights->in);
    memset(weights->packed, 0, loraprof_weights_bytes(weights));
    for (size_t row = 0; row < weights->out; row++) {
        char *const panel = pack_weights_at(weights, row / PANEL, 0);
        for (size_t at = 0; at < row_bytes; at += type->block_bytes)
            scatter_block(type, (const char *)rows + row * row_bytes + at,
                          size_min(type->block_bytes, row_bytes - at), row % PANEL,
                          panel + at * PANEL);
    }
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

size_t loraprof_adapter_bytes(const struct loraprof_adapter *adapter)
{
    const size_t floats = pack_row_stride(adapter->in) + pack_panel_count(adapter->out) * PANEL;
    return size_multiply(adapter->rank, floats * sizeof(float));
}

static float *factor_at(struct factor factor, size_t rank, size_t index)
{
    return factor.data + rank * factor.rank_stride + index / PANEL * factor.chunk_stride +
           index % PANEL;
}

void loraprof_adapter_pack(const struct loraprof_adapter *adapter, struct loraprof_matrix a,
                           struct loraprof_matrix b)
{
    const struct factor down = pack_a(adapter), up = pack_b(adapter);
    memset(adapter->packed, 0, loraprof_adapter_bytes(adapter));
    for (size_t rank = 0; rank < adapter->rank; rank++)
        for (size_t k = 0; k < adapter->in; k++)
            *factor_at(down, rank, k) = element(a, rank, k);
    for (size_t j = 0; j < adapter->out; j++)
        for (size_t rank = 0; rank < adapter->rank; rank++)
            *factor_at(up, rank, j) = element(b, j, rank);
}

void loraprof_adapter_unpack(const struct loraprof_adapter *adapter, float *a, float *b)
{
    const struct factor down = pack_a(adapter), up = pack_b(adapter);
    for (size_t rank = 0; rank < adapter->rank; rank++)
        memcpy(a + rank * adapter->in, factor_at(down, rank, 0), adapter->in * sizeof(float));
    for (size_t j = 0; j < adapter->out; j++)
        for (size_t rank = 0; rank < adapter->rank; rank++)
            b[j * adapter->rank + rank] = *factor_at(up, rank, j);
}
