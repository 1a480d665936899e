/* Packing an adapter's A and B. */
#include <string.h>

#include "kernels/pack.h"

size_t loraprof_adapter_bytes_as(const struct loraprof_adapter *adapter, enum loraprof_dtype dtype)
{
    const size_t floats = pack_a(&(struct loraprof_adapter){.in = adapter->in}, dtype).rank_stride +
                          pack_panel_count(adapter->out) * pack_chunk_floats(dtype);
    return size_multiply(adapter->rank, floats * sizeof(float));
}

size_t loraprof_adapter_bytes(const struct loraprof_adapter *adapter)
{
    return loraprof_adapter_bytes_as(adapter, LORAPROF_F32);
}

static float *chunk_at(struct factor factor, size_t rank, size_t index)
{
    return factor.data + rank * factor.rank_stride + index / PANEL * factor.chunk_stride;
}

/* The first half of `values` becomes a chunk. W's codecs take two lines at a time. */
static void store_chunk(enum loraprof_dtype dtype, const float values[2 * PANEL], float *chunk)
{
    uint16_t halves[2 * PANEL];
    if (dtype == LORAPROF_F32) {
        memcpy(chunk, values, LINE_BYTES);
        return;
    }
    family_of(loraprof_isa_best())->codecs[dtype].encode(values, 2, (char *)halves);
    for (size_t i = 0; dtype == LORAPROF_BF16 && i < PANEL; i++)
        halves[i] = halves[2 * i];
    memcpy(chunk, halves, LINE_BYTES / 2);
}

/* `source` has a row for each rank. */
static void pack_factor(struct factor factor, struct loraprof_matrix source)
{
    float values[2 * PANEL] = {0};
    for (size_t first = 0; first < factor.length; first += PANEL) {
        const size_t count = size_min(PANEL, factor.length - first);
        memset(values + count, 0, (PANEL - count) * sizeof *values);
        for (size_t rank = 0; rank < factor.rank; rank++) {
            for (size_t i = 0; i < count; i++)
                values[i] =
                    source.data[rank * source.row_stride + (first + i) * source.column_stride];
            store_chunk(factor.dtype, values, chunk_at(factor, rank, first));
        }
    }
}

void loraprof_adapter_pack_as(const struct loraprof_adapter *adapter, enum loraprof_dtype dtype,
                              struct loraprof_matrix a, struct loraprof_matrix b)
{
    memset(adapter->packed, 0, loraprof_adapter_bytes_as(adapter, dtype));
    pack_factor(pack_a(adapter, dtype), a);
    pack_factor(pack_b(adapter, dtype),
                (struct loraprof_matrix){b.data, b.column_stride, b.row_stride});
}

void loraprof_adapter_pack(const struct loraprof_adapter *adapter, struct loraprof_matrix a,
                           struct loraprof_matrix b)
{
    loraprof_adapter_pack_as(adapter, LORAPROF_F32, a, b);
}

void loraprof_adapter_unpack(const struct loraprof_adapter *adapter, float *a, float *b)
{
    const struct factor down = pack_a(adapter, LORAPROF_F32), up = pack_b(adapter, LORAPROF_F32);
    for (size_t rank = 0; rank < adapter->rank; rank++)
        memcpy(a + rank * adapter->in, chunk_at(down, rank, 0), adapter->in * sizeof(float));
    for (size_t j = 0; j < adapter->out; j++)
        for (size_t rank = 0; rank < adapter->rank; rank++)
            b[j * adapter->rank + rank] = chunk_at(up, rank, j)[j % PANEL];
}

void pack_round_floats(enum loraprof_dtype dtype, float *values, size_t count)
{
    enum { RUN = 2 * PANEL };
    const struct codec *const codec = &family_of(loraprof_isa_best())->codecs[dtype];
    for (size_t first = 0; codec->encode && first < count; first += RUN) {
        const size_t bytes = size_min(RUN, count - first) * sizeof *values;
        float run[RUN] = {0}, line[PANEL];
        codec->encode(memcpy(run, values + first, bytes), 2, (char *)line);
        codec->decode((const char *)line, 2, run);
        memcpy(values + first, run, bytes);
    }
}
