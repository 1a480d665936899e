/* A panel of packed W is in x PANEL, so it takes s Aᵀ Bᵀ from the same tiles that update y. */
#include "kernels/tiling.h"

/* Floats of A that stay in L2 for all the panels. */
enum { MERGE_FLOATS = 65536 };

static void merge_panels(const struct family *family, const struct loraprof_weights *weights,
                         const struct loraprof_adapter *adapter, struct span inputs,
                         struct span panels)
{
    float *const w = weights->packed;
    for (size_t k = inputs.first; k < inputs.end;) {
        const size_t rows = size_min(family->tile_rows, inputs.end - k);
        const struct update_strip strip = {
            .product = {.left = pack_a(adapter) + k,
                        .left_row = 1,
                        .left_step = pack_row_stride(adapter->in),
                        .panels = pack_b(adapter) + panels.first * adapter->rank * PANEL,
                        .panel_stride = adapter->rank * PANEL,
                        .depth = adapter->rank},
            .target = {w + (panels.first * weights->in + k) * PANEL, PANEL, weights->in * PANEL},
            .scale = adapter->scale,
            .tiles = (inputs.end - k) / rows,
            .left_advance = rows,
            .target_advance = rows * PANEL,
        };
        family->update[rows - 1][span_size(panels) - 1](&strip);
        k += strip.tiles * rows;
    }
}

void loraprof_merge(const struct loraprof_context *context, const struct loraprof_weights *weights,
                    const struct loraprof_adapter *adapter)
{
    const struct family *const family = family_of(context->settings.isa);
    const struct span panels = tiling_share(context, pack_panel_count(weights->out));
    const size_t widest = tiling_panels(family, family->tile_rows);
    const size_t block =
        size_round_up(size_divide_up(MERGE_FLOATS, adapter->rank), family->tile_rows);
    for (size_t k = 0; k < weights->in; k += block)
        for (size_t panel = panels.first; panel < panels.end; panel += widest)
            merge_panels(family, weights, adapter,
                         (struct span){k, size_min(k + block, weights->in)},
                         (struct span){panel, size_min(panel + widest, panels.end)});
}
