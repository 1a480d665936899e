/* The matmul with W, with or without an adapter in the same tiles. */
#include <string.h>

#include "kernels/low_rank.h"

enum {
    STREAM_AHEAD_BYTES = 1024,
    FEW_STREAMS = 2,         /* too few to keep the hardware's prefetcher busy */
    CACHED_FLOATS = 1 << 20, /* L2 holds a useful part of a W this large */
};

struct layer {
    const struct loraprof_context *context;
    const struct loraprof_weights *weights;
    const struct loraprof_adapter *adapter; /* or NULL */
    const float *gains;                     /* or NULL */
    const struct dense_family *family;
    struct span panels; /* this thread's */
};

/* The panels of one tile. */
struct panels {
    size_t first, count, apart;
};

/* Some rows of x, over some of the inputs. */
struct block {
    struct split row_tiles;
    struct span inputs;
    const char *x; /* floats or input blocks, from inputs.first on */
    size_t x_unit, x_row, depth;
    float *y;
};

static const struct blocking *blocking_of(const struct layer *layer)
{
    return &family_of(layer->context->settings.isa)->blocking;
}

/* B is read last, and a little at a time. */
static void prefetch_low_rank(const struct layer *layer, const struct product *b, size_t panels)
{
    for (size_t panel = 0; blocking_of(layer)->prefetch_short_runs && panel < panels; panel++)
        for (size_t line = 0; line < b->depth; line++)
            __builtin_prefetch(b->right + panel * b->right_panel + line * PANEL);
}

static struct prefetch idle_prefetch(const struct dense_tile *tile)
{
    return (struct prefetch){tile->weights, tile->panel_bytes, 0};
}

/* One row of f32 does little but load, so prefetches slow it down where W may be in L2. */
static bool is_bound_by_loads(const struct layer *layer, const struct block *block)
{
    const struct loraprof_weights *const weights = layer->weights;
    return block->row_tiles.smaller == 1 && weights->dtype == LORAPROF_F32 &&
           weights->in * weights->out <= CACHED_FLOATS;
}

/* A batch of one row tile prefetches ahead in W, or prefetches B if the hardware covers W. */
static struct prefetch plan_single_tile_prefetch(const struct layer *layer,
                                                 const struct block *block, struct panels panels,
                                                 const struct dense_tile *tile)
{
    const struct product *const b = &tile->low_rank;
    const size_t ahead = layer->context->settings.prefetch_bytes;
    const bool may_leave = ahead == 0 && panels.count > FEW_STREAMS;
    if (may_leave && !blocking_of(layer)->prefetch_streams) {
        const size_t bytes = pack_panel_bytes(layer->weights->dtype, span_size(block->inputs));
        return b->depth == 0
                   ? idle_prefetch(tile)
                   : (struct prefetch){(const char *)b->right, b->right_panel * sizeof(float),
                                       size_divide_up(b->depth * LINE_BYTES * LINE_BYTES, bytes)};
    }
    if (may_leave && is_bound_by_loads(layer, block))
        return idle_prefetch(tile);
    prefetch_low_rank(layer, b, panels.count);
    return (struct prefetch){tile->weights + (ahead ? ahead : STREAM_AHEAD_BYTES),
                             tile->panel_bytes, LINE_BYTES};
}

/*
 * The row tiles of a block each prefetch a part of the next panels, which spreads the memory
 * traffic over the whole of the arithmetic.
 */
static struct prefetch plan_prefetch(const struct layer *layer, const struct block *block,
                                     size_t row_tile, struct panels panels,
                                     const struct dense_tile *tile)
{
    const size_t tile_count = size_max(block->row_tiles.count, 1);
    if (!layer->context->settings.prefetch)
        return idle_prefetch(tile);
    if (tile_count == 1)
        return plan_single_tile_prefetch(layer, block, panels, tile);
    if (row_tile == 0)
        prefetch_low_rank(layer, &tile->low_rank, panels.count);
    if (panels.first + panels.count == layer->panels.end)
        return idle_prefetch(tile);
    const size_t bytes = pack_panel_bytes(layer->weights->dtype, span_size(block->inputs));
    return (struct prefetch){tile->weights + panels.count * tile->panel_bytes +
                                 row_tile * bytes / tile_count,
                             tile->panel_bytes, size_divide_up(LINE_BYTES, tile_count)};
}

static void run_tile(const struct layer *layer, const struct block *block, size_t row_tile,
                     struct panels panels)
{
    const struct loraprof_weights *const weights = layer->weights;
    const struct span rows = split_part(block->row_tiles, row_tile);
    const size_t column = panels.first * PANEL;
    const bool is_last = block->inputs.end == weights->in;
    struct dense_tile tile;
    tile.x = block->x + rows.first * block->x_row * block->x_unit;
    tile.x_row = block->x_row;
    tile.depth = block->depth;
    tile.weights = pack_weights_at(weights, panels.first, block->inputs.first);
    tile.panel_bytes = panels.apart * pack_panel_stride(weights);
    tile.low_rank = (struct product){0};
    tile.gains = is_last && layer->gains ? layer->gains + column : NULL;
    tile.accumulate = block->inputs.first > 0;
    tile.target.panel_stride = panels.apart * PANEL;
    for (size_t row = rows.first; row < rows.end; row++)
        tile.target.rows[row - rows.first] = block->y + row * weights->out + column;
    if (is_last && layer->adapter) {
        const struct factor b = pack_b(layer->adapter);
        tile.low_rank = low_rank_product(
            &b, tiling_bottleneck(layer->context) + rows.first * b.rank, b.rank, panels.first);
        tile.low_rank.right_panel *= panels.apart;
    }
    tile.prefetch = plan_prefetch(layer, block, row_tile, panels, &tile);

    if (column + PANEL <= weights->out) {
        layer->family->tiles[span_size(rows) - 1][panels.count - 1](&tile);
        return;
    }
    struct edge edge;
    float gains[PANEL] = {0};
    if (tile.gains)
        tile.gains = memcpy(gains, tile.gains, weights->out % PANEL * sizeof(float));
    edge_enter(&edge, &tile.target, span_size(rows), weights->out % PANEL);
    layer->family->tiles[span_size(rows) - 1][0](&tile);
    edge_leave(&edge);
}

/*
 * A batch of one row tile is memory-bound. Each tile takes one panel from each part of W, so that
 * every stream continues into the next tile and the hardware prefetcher keeps following it.
 */
static void run_block(const struct layer *layer, const struct block *block)
{
    const size_t widest =
        tiling_dense_panels(&layer->context->settings, layer->family->limits, block->row_tiles);
    const size_t whole_end = size_min(layer->panels.end, layer->weights->out / PANEL);
    size_t panel = layer->panels.first;
    if (block->row_tiles.count == 1 && panel < whole_end) {
        const size_t apart = (whole_end - panel) / widest;
        for (size_t i = 0; i < apart; i++)
            run_tile(layer, block, 0, (struct panels){panel + i, widest, apart});
        panel += apart * widest;
    }
    while (panel < layer->panels.end) {
        const size_t count = panel == whole_end ? 1 : size_min(widest, whole_end - panel);
        for (size_t row_tile = 0; row_tile < block->row_tiles.count; row_tile++)
            run_tile(layer, block, row_tile, (struct panels){panel, count, 1});
        panel += count;
    }
}

/* Rows of x often lie a power of two apart, and then evict each other. A padded copy does not. */
static void take_inputs(const struct layer *layer, const float *x, size_t rows, struct block *block)
{
    const size_t in = layer->weights->in, length = span_size(block->inputs);
    void *const copy = layer->context->scratch;
    x += block->inputs.first;
    block->x = copy;
    block->x_unit = sizeof(float);
    block->depth = length;
    if (layer->family->quantise_inputs) {
        block->x_unit = sizeof(struct input_block);
        block->x_row = block->depth = size_divide_up(length, BLOCK);
        for (size_t row = 0; row < rows; row++)
            layer->family->quantise_inputs(x + row * in, length,
                                           (struct input_block *)copy + row * block->x_row);
    } else if (block->row_tiles.count > 1) {
        block->x_row = pack_row_stride(length);
        for (size_t row = 0; row < rows; row++)
            memcpy((float *)copy + row * block->x_row, x + row * in, length * sizeof(float));
    } else {
        block->x = (const char *)x;
        block->x_row = in;
    }
}

/* The most inputs in a pass. One row tile reuses no weight, so the cache does not limit it. */
static size_t max_depth(const struct layer *layer, size_t rows, size_t row_tiles)
{
    const struct loraprof_settings *const settings = &layer->context->settings;
    const size_t inputs = size_round_up(settings->depth_block, LARGEST_BLOCK);
    const size_t density =
        layer->family->quantise_inputs ? BLOCK * sizeof(float) / sizeof(struct input_block) : 1;
    return inputs * density * (row_tiles == 1 ? settings->row_block / size_max(rows, 1) : 1);
}

static void run_rows(const struct layer *layer, struct span rows, const float *x, float *y)
{
    const size_t in = layer->weights->in, count = span_size(rows);
    if (layer->adapter) {
        const struct factor a = pack_a(layer->adapter);
        low_rank_project(
            family_of(layer->context->settings.isa), &a, &(struct rows){NULL, rows.first, count}, x,
            &(struct bottleneck){tiling_bottleneck(layer->context), a.rank, layer->adapter->scale});
    }
    struct block block = {
        .row_tiles = tiling_dense_rows(&layer->context->settings, layer->family->limits, count)};
    block.y = y + rows.first * layer->weights->out;
    const unsigned shift = pack_step_shift(layer->weights->dtype);
    const size_t most_steps = max_depth(layer, count, block.row_tiles.count) >> shift;
    for (struct span left = {0, ((in - 1) >> shift) + 1}; left.first < left.end;) {
        const struct span steps = span_take(&left, most_steps);
        block.inputs = (struct span){steps.first << shift, size_min(steps.end << shift, in)};
        take_inputs(layer, x + rows.first * in, count, &block);
        run_block(layer, &block);
    }
}

void loraprof_dora(const struct loraprof_context *context, const struct loraprof_weights *weights,
                   const struct loraprof_adapter *adapter, const float *gains, size_t batch,
                   const float *x, float *y)
{
    const struct layer layer = {context,
                                weights,
                                adapter,
                                gains,
                                family_for_weights(&context->settings, weights->dtype),
                                tiling_share(context, pack_panel_count(weights->out))};
    for (struct span left = {0, batch}; left.first < left.end;)
        run_rows(&layer, span_take(&left, context->settings.row_block), x, y);
}

void loraprof_layer(const struct loraprof_context *context, const struct loraprof_weights *weights,
                    const struct loraprof_adapter *adapter, size_t batch, const float *x, float *y)
{
    loraprof_dora(context, weights, adapter, NULL, batch, x, y);
}

void loraprof_linear(const struct loraprof_context *context, const struct loraprof_weights *weights,
                     size_t batch, const float *x, float *y)
{
    loraprof_dora(context, weights, NULL, NULL, batch, x, y);
}
