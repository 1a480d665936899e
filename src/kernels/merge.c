/* Merging. The tiles that update y also add s Aᵀ Bᵀ to a decoded panel of W. */
#include <math.h>
#include <string.h>

#include "kernels/tiling.h"

enum {
    MERGE_FLOATS = 65536, /* of A, that stay in L2 for all the panels */
    PREFETCH_TILES = 4,
    DECODED_INPUTS = 96, /* of a panel, that stay in L1; whole blocks and whole tiles */
};

struct merge {
    const struct family *family;
    const struct loraprof_weights *weights;
    const struct loraprof_adapter *adapter;
    float *scratch;
};

/* Part of W as floats, in place or in the scratch. */
struct patch {
    struct span panels, inputs;
    float *values;
    size_t panel_stride;
};

size_t loraprof_merge_scratch_bytes(size_t in)
{
    return size_multiply(size_round_up(in, LARGEST_BLOCK), (size_t)TILE_MAX_PANELS * LINE_BYTES);
}

static struct merge merge_of(const struct loraprof_context *context,
                             const struct loraprof_weights *weights,
                             const struct loraprof_adapter *adapter)
{
    return (struct merge){family_of(context->settings.isa), weights, adapter, context->scratch};
}

static struct patch open_patch(const struct merge *merge, struct span panels, struct span inputs,
                               bool must_copy)
{
    const struct loraprof_weights *const weights = merge->weights;
    const struct codec *const codec = &merge->family->codecs[weights->dtype];
    if (!codec->decode && !must_copy)
        return (struct patch){panels, inputs,
                              (void *)pack_weights_at(weights, panels.first, inputs.first),
                              pack_panel_stride(weights) / sizeof(float)};

    const struct patch patch = {panels, inputs, merge->scratch,
                                size_round_up(span_size(inputs), pack_step(weights->dtype)) *
                                    PANEL};
    for (size_t i = 0; i < span_size(panels); i++) {
        const char *const packed = pack_weights_at(weights, panels.first + i, inputs.first);
        float *const values = patch.values + i * patch.panel_stride;
        const size_t used = span_size(inputs) * PANEL;
        if (codec->decode)
            codec->decode(packed, span_size(inputs), values);
        else
            memcpy(values, packed, used * sizeof *values);
        /* A type with a min has no exact zero, and its padding would widen the block's range. */
        memset(values + used, 0, (patch.panel_stride - used) * sizeof *values);
    }
    return patch;
}

static void close_patch(const struct merge *merge, const struct patch *patch)
{
    const struct codec *const codec = &merge->family->codecs[merge->weights->dtype];
    for (size_t i = 0; codec->encode && i < span_size(patch->panels); i++)
        codec->encode(
            patch->values + i * patch->panel_stride, span_size(patch->inputs),
            pack_weights_at(merge->weights, patch->panels.first + i, patch->inputs.first));
}

static size_t tile_rows(const struct merge *merge)
{
    return size_max(1, tiling_merge_rows(merge->family, merge->adapter->rank));
}

static void add_adapter(const struct merge *merge, const struct patch *patch)
{
    const struct factor a = pack_a(merge->adapter, LORAPROF_F32),
                        b = pack_b(merge->adapter, LORAPROF_F32);
    for (size_t k = patch->inputs.first; k < patch->inputs.end;) {
        const size_t rows = size_min(tile_rows(merge), patch->inputs.end - k);
        struct update_strip strip = {
            .product = {a.data + k, 1, a.rank_stride, b.data + patch->panels.first * b.chunk_stride,
                        b.rank_stride, b.chunk_stride, a.rank},
            .target.panel_stride = patch->panel_stride,
            .scale = merge->adapter->scale,
            .tiles = (patch->inputs.end - k) / rows,
            .left_advance = rows,
            .prefetch_advance = PREFETCH_TILES * rows * PANEL,
            .target_advance = rows * PANEL,
        };
        for (size_t row = 0; row < rows; row++)
            strip.target.rows[row] = patch->values + (k - patch->inputs.first + row) * PANEL;
        merge->family->factors[LORAPROF_F32]->update[rows - 1][span_size(patch->panels) - 1](
            &strip);
        k += strip.tiles * rows;
    }
}

static struct span next_panels(const struct merge *merge, struct span *left)
{
    const struct family *const family = merge->family;
    const size_t first = left->first;
    left->first = size_min(left->end, first + tiling_panels(family->limits, tile_rows(merge)));
    return (struct span){first, left->first};
}

void loraprof_merge(const struct loraprof_context *context, const struct loraprof_weights *weights,
                    const struct loraprof_adapter *adapter)
{
    const struct merge merge = merge_of(context, weights, adapter);
    const size_t decoded = size_round_up(DECODED_INPUTS, pack_step(weights->dtype));
    const size_t depth = size_round_up(size_divide_up(MERGE_FLOATS, adapter->rank), decoded);
    const size_t step = weights->dtype == LORAPROF_F32 ? depth : decoded;
    for (size_t first = 0; first < weights->in; first += depth) {
        const size_t end = size_min(first + depth, weights->in);
        for (struct span left = tiling_share(context, pack_panel_count(weights->out));
             left.first < left.end;) {
            const struct span panels = next_panels(&merge, &left);
            for (size_t k = first; k < end; k += step) {
                const struct patch patch =
                    open_patch(&merge, panels, (struct span){k, size_min(k + step, end)}, false);
                add_adapter(&merge, &patch);
                close_patch(&merge, &patch);
            }
        }
    }
}

/* With `gains`, computes them and leaves W unchanged. With NULL, merges into W. */
static void merge_dora(const struct loraprof_context *context, const struct merge *merge,
                       const float *magnitudes, float *gains)
{
    const size_t in = merge->weights->in, out = merge->weights->out;
    for (struct span left = tiling_share(context, pack_panel_count(out)); left.first < left.end;) {
        const struct patch patch =
            open_patch(merge, next_panels(merge, &left), (struct span){0, in}, gains);
        add_adapter(merge, &patch);
        for (size_t i = 0; i < span_size(patch.panels); i++) {
            float *const panel = patch.values + i * patch.panel_stride;
            const size_t first = (patch.panels.first + i) * PANEL,
                         rows = size_min(PANEL, out - first);
            float factors[PANEL];
            merge->family->sum_squares(panel, in, factors);
            for (size_t row = 0; row < rows; row++)
                factors[row] = factors[row] > 0 ? magnitudes[first + row] / sqrtf(factors[row]) : 0;
            if (gains)
                memcpy(gains + first, factors, rows * sizeof(float));
            else
                merge->family->multiply_panel(panel, in, factors);
        }
        if (!gains)
            close_patch(merge, &patch);
    }
}

void loraprof_dora_gains(const struct loraprof_context *context,
                         const struct loraprof_weights *weights,
                         const struct loraprof_adapter *adapter, const float *magnitudes,
                         float *gains)
{
    const struct merge merge = merge_of(context, weights, adapter);
    merge_dora(context, &merge, magnitudes, gains);
}

void loraprof_dora_merge(const struct loraprof_context *context,
                         const struct loraprof_weights *weights,
                         const struct loraprof_adapter *adapter, const float *magnitudes)
{
    const struct merge merge = merge_of(context, weights, adapter);
    merge_dora(context, &merge, magnitudes, NULL);
}
