#include "kernels/pack.h"

static size_t panels_bytes(size_t out, size_t depth)
{
    return size_multiply(size_round_up(out, PANEL), size_multiply(depth, sizeof(float)));
}

static float element(struct loraprof_matrix matrix, size_t row, size_t column)
{
    return matrix.data[row * matrix.row_stride + column * matrix.column_stride];
}

/* Square blocks use each cache line whole, whichever way the source lies. */
static void pack_block(float *panel, struct loraprof_matrix source, size_t first_row, size_t rows,
                       size_t first_k, size_t end_k)
{
    for (size_t row = 0; row < PANEL; row++)
        for (size_t k = first_k; k < end_k; k++)
            panel[k * PANEL + row] = row < rows ? element(source, first_row + row, k) : 0;
}

static void pack_panels(float *packed, struct loraprof_matrix source, size_t out, size_t depth)
{
    for (size_t row = 0; row < out; row += PANEL)
        for (size_t k = 0; k < depth; k += PANEL)
            pack_block(packed + row * depth, source, row, out - row, k, size_min(k + PANEL, depth));
}

size_t loraprof_weights_bytes(const struct loraprof_weights *weights)
{
    return panels_bytes(weights->out, weights->in);
}

void loraprof_weights_pack(const struct loraprof_weights *weights, struct loraprof_matrix w)
{
    pack_panels(weights->packed, w, weights->out, weights->in);
}

void loraprof_weights_unpack(const struct loraprof_weights *weights, float *w)
{
    const float *const packed = weights->packed;
    for (size_t row = 0; row < weights->out; row++) {
        const float *const lane = packed + (row - row % PANEL) * weights->in + row % PANEL;
        for (size_t k = 0; k < weights->in; k++)
            w[row * weights->in + k] = lane[k * PANEL];
    }
}

size_t loraprof_adapter_bytes(const struct loraprof_adapter *adapter)
{
    return size_add(size_multiply(adapter->rank, pack_row_stride(adapter->in) * sizeof(float)),
                    panels_bytes(adapter->out, adapter->rank));
}

void loraprof_adapter_pack(const struct loraprof_adapter *adapter, struct loraprof_matrix a,
                           struct loraprof_matrix b)
{
    const size_t stride = pack_row_stride(adapter->in);
    float *const rows = pack_a(adapter);
    for (size_t rank = 0; rank < adapter->rank; rank++)
        for (size_t k = 0; k < stride; k++)
            rows[rank * stride + k] = k < adapter->in ? element(a, rank, k) : 0;
    pack_panels(pack_b(adapter), b, adapter->out, adapter->rank);
}
