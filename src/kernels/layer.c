/* The matmul with W. An adapter is added to each part of y while that is still in the cache. */
#include "kernels/layer.h"

#include <string.h>

#include "kernels/low_rank.h"

enum {
    DECODING_ROW_TILES = 3, /* from so many on, NF4 is decoded once and multiplied as f32 */
    FEW_STREAMS = 2,        /* too few to keep the hardware's prefetcher busy */
    CACHED_Y_FLOATS = 1 << 17,
    CACHED_FLOATS = 1 << 20, /* L2 holds a useful part of a W this large */
};

struct layer {
    const struct loraprof_context *context;
    const struct loraprof_weights *weights;
    const struct family *family;
    const struct dense_family *dense;
    const struct streaming *streaming;
    struct span panels; /* this thread's */
    struct factor b;    /* of rank 0 without an adapter */
    const float *gains; /* or NULL */
    bool is_cached, has_large_y;
    size_t x_stride, y_stride;
    bool accumulates;
};

/* The panels of one tile. */
struct panels {
    size_t first, count, apart;
};

/* Some rows of x, over some of the inputs. */
struct block {
    struct split row_tiles;
    struct span inputs;
    const char *x;       /* from inputs.first on */
    size_t x_row, depth; /* as in a tile */
    const float *h;      /* NULL unless the tiles add the adapter */
    float *y;
};

/* A tile ends by reading a little of B, and by writing lines of y that may be far away. */
static inline __attribute__((always_inline)) void prefetch_ending(const struct layer *layer,
                                                                  const struct target *target,
                                                                  size_t rows, struct panels panels,
                                                                  bool wants_b)
{
    const float *const b = wants_b ? layer->b.data + panels.first * layer->b.chunk_stride : NULL;
    for (size_t at = 0; b && at < panels.count * layer->b.chunk_stride; at += PANEL)
        __builtin_prefetch(b + at);
    for (size_t row = 0; layer->has_large_y && row < rows; row++)
        for (size_t i = 0; i < panels.count; i++)
            __builtin_prefetch(target->rows[row] + i * target->panel_stride, 1);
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

/* A batch of one row tile prefetches ahead in W, unless the hardware covers that. */
static struct prefetch plan_single_tile_prefetch(const struct layer *layer,
                                                 const struct block *block, struct panels panels,
                                                 const struct dense_tile *tile)
{
    const size_t ahead = layer->context->settings.prefetch_bytes;
    if (ahead == 0 && ((layer->streaming->trusts_hardware && panels.count > FEW_STREAMS) ||
                       (panels.count >= size_min(layer->streaming->streams, FEW_STREAMS + 1) &&
                        is_bound_by_loads(layer, block))))
        return idle_prefetch(tile);
    return (struct prefetch){tile->weights +
                                 (ahead ? ahead : layer->streaming->ahead_bytes / panels.count),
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
    if (panels.first + panels.count == layer->panels.end)
        return idle_prefetch(tile);
    const size_t bytes = pack_panel_bytes(layer->weights->dtype, span_size(block->inputs));
    return (struct prefetch){tile->weights + panels.count * tile->panel_bytes +
                                 row_tile * bytes / tile_count,
                             tile->panel_bytes, size_divide_up(LINE_BYTES, tile_count)};
}

/* Points the tile to its weights in f32, which the first row tile decodes. */
static const struct dense_family *use_decoded(const struct layer *layer, const struct block *block,
                                              size_t row_tile, size_t panels,
                                              struct dense_tile *tile)
{
    const struct dense_family *const f32 = layer->family->floats->of[LORAPROF_F32];
    float *const decoded =
        (float *)layer->context->scratch + tiling_input_floats(&layer->context->settings);
    const size_t floats = ((block->depth << layer->dense->inputs.shift) + 1) * PANEL;
    for (size_t i = 0; row_tile == 0 && i < panels; i++)
        layer->family->codecs[layer->weights->dtype].decode(
            tile->weights + i * tile->panel_bytes, span_size(block->inputs), decoded + i * floats);
    tile->weights = (const char *)decoded;
    tile->panel_bytes = floats * sizeof(float);
    tile->depth = span_size(block->inputs);
    tile->prefetch.step = size_divide_up(tile->prefetch.step, 7); /* it reads 7 times the lines */
    return f32;
}

static void add_adapter(const struct layer *layer, const struct block *block, struct span rows,
                        struct panels panels, const struct target *target)
{
    const struct factor *const b = &layer->b;
    struct update_strip strip;
    strip.product = low_rank_product(b, block->h + rows.first * b->rank, b->rank, panels.first);
    for (size_t row = 0; row < span_size(rows); row++)
        strip.target.rows[row] = target->rows[row];
    strip.target.panel_stride = PANEL;
    strip.scale = 1;
    strip.tiles = 1;
    strip.left_advance = strip.right_advance = strip.target_advance = strip.prefetch_advance =
        strip.right_ahead = 0;
    layer->family->factors[b->dtype]->update[span_size(rows) - 1][panels.count - 1](&strip);
}

/* `y` is a row's part in these panels. */
static void apply_gains(const struct layer *layer, float *y, struct span panels)
{
    const size_t first = panels.first * PANEL;
    layer->family->maps[MAP_MULTIPLY](&(struct map){y, .in = {y, layer->gains + first}}, 0,
                                      size_min(panels.end * PANEL, layer->weights->out) - first);
}

static void run_tile(const struct layer *layer, const struct block *block, size_t row_tile,
                     struct panels panels)
{
    const struct loraprof_weights *const weights = layer->weights;
    const struct span rows = split_part(block->row_tiles, row_tile);
    const size_t column = panels.first * PANEL;
    const bool adapts = block->h && block->inputs.end == weights->in;
    const bool at_edge = column + PANEL > weights->out;
    struct dense_tile tile;
    tile.x = block->x + rows.first * block->x_row;
    tile.x_row = block->x_row;
    tile.depth = block->depth;
    tile.weights = pack_weights_at(weights, panels.first, block->inputs.first);
    tile.panel_bytes = panels.apart * pack_panel_stride(weights);
    tile.accumulate = block->inputs.first > 0 || layer->accumulates;
    tile.target.panel_stride = panels.apart * PANEL;
    for (size_t row = rows.first; row < rows.end; row++)
        tile.target.rows[row - rows.first] = block->y + row * layer->y_stride + column;
    tile.prefetch = plan_prefetch(layer, block, row_tile, panels, &tile);
    if (layer->context->settings.prefetch)
        prefetch_ending(layer, &tile.target, span_size(rows), panels, adapts && row_tile == 0);
    const struct dense_family *dense = layer->dense;
    if (weights->dtype == LORAPROF_NF4 && block->row_tiles.count >= DECODING_ROW_TILES)
        dense = use_decoded(layer, block, row_tile, panels.count, &tile);

    struct edge edge;
    if (at_edge)
        edge_enter(&edge, &tile.target, span_size(rows), weights->out % PANEL);
    dense->tiles[span_size(rows) - 1][panels.count - 1](&tile);
    if (adapts)
        add_adapter(layer, block, rows, panels, &tile.target);
    for (size_t row = 0; adapts && layer->gains && row < span_size(rows); row++)
        apply_gains(layer, tile.target.rows[row],
                    (struct span){panels.first, panels.first + panels.count});
    if (at_edge)
        edge_leave(&edge);
}

/*
 * A batch of one row tile is memory-bound. Each tile takes one panel from each part of W, so that
 * every stream continues into the next tile and the hardware prefetcher keeps following it.
 */
static void run_block(const struct layer *layer, const struct block *block)
{
    const size_t widest = tiling_dense_panels(&layer->context->settings, layer->dense->limits,
                                              block->row_tiles, layer->is_cached);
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
    const struct input_format *const format = &layer->dense->inputs;
    const size_t in = layer->x_stride, length = span_size(block->inputs);
    char *const copy = layer->context->scratch;
    x += block->inputs.first;
    block->depth = ((length - 1) >> format->shift) + 1;
    if (!format->convert && block->row_tiles.count == 1) {
        block->x = (const char *)x;
        block->x_row = in * sizeof(float);
        return;
    }
    block->x = copy;
    block->x_row = pack_row_stride(block->depth * format->bytes / sizeof(float)) * sizeof(float);
    for (size_t row = 0; row < rows; row++) {
        if (format->convert)
            format->convert(x + row * in, length, copy + row * block->x_row);
        else
            memcpy(copy + row * block->x_row, x + row * in, length * sizeof(float));
    }
}

/* The most inputs in a pass. One row tile reuses no weight, so the cache does not limit it. */
static size_t max_depth(const struct layer *layer, size_t rows, size_t row_tiles)
{
    const struct loraprof_settings *const settings = &layer->context->settings;
    const struct input_format *const format = &layer->dense->inputs;
    const size_t inputs = size_round_up(settings->depth_block, pack_step(layer->weights->dtype));
    const size_t density = (sizeof(float) << format->shift) / format->bytes;
    return inputs * density * (row_tiles == 1 ? settings->row_block / size_max(rows, 1) : 1);
}

static void multiply_rows(const struct layer *layer, struct block block, size_t rows,
                          const float *x)
{
    const size_t in = layer->weights->in;
    const unsigned shift = pack_step_shift(layer->weights->dtype);
    const size_t most_steps = max_depth(layer, rows, block.row_tiles.count) >> shift;
    for (struct span left = {0, ((in - 1) >> shift) + 1}; left.first < left.end;) {
        const struct span steps = span_take(&left, most_steps);
        block.inputs = (struct span){steps.first << shift, size_min(steps.end << shift, in)};
        take_inputs(layer, x, rows, &block);
        run_block(layer, &block);
    }
}

/* Their part of the shared h, or else worked out here. */
static float *shrink_rows(const struct layer *layer, const struct loraprof_low_rank *step,
                          const struct rows *rows)
{
    if (step->h)
        return step->h + rows->first * layer->b.rank;
    float *const h = tiling_bottleneck(layer->context);
    const struct factor a = step_factor(layer->context, step, step->adapters, false);
    low_rank_project(layer->family, &a, rows, step->x,
                     &(struct bottleneck){h, a.rank, step->adapters->scale});
    return h;
}

/* With few rows, y is small and memory is the limit, so B is best read in one sweep. */
static void run_rows(const struct layer *layer, const struct loraprof_low_rank *step,
                     struct rows rows, float *y)
{
    const size_t out = layer->y_stride;
    struct block block = {
        .row_tiles = tiling_dense_rows(&layer->context->settings, layer->dense->limits, rows.count),
        .y = y + rows.first * out};
    if (step->adapters && block.row_tiles.count > 1 &&
        step->batch > layer->family->blocking.swept_rows)
        block.h = shrink_rows(layer, step, &rows);
    multiply_rows(layer, block, rows.count, step->x + rows.first * layer->x_stride);
    if (!step->adapters || block.h)
        return;
    low_rank_expand(layer->family, &layer->b, &rows,
                    &(struct bottleneck){shrink_rows(layer, step, &rows), layer->b.rank, 1},
                    layer->panels, y);
    for (size_t row = 0; layer->gains && row < rows.count; row++)
        apply_gains(layer, block.y + row * out + layer->panels.first * PANEL, layer->panels);
}

static inline struct layer layer_of(const struct loraprof_context *context,
                                    const struct loraprof_weights *weights,
                                    const struct loraprof_low_rank *step)
{
    return (struct layer){context,
                          weights,
                          family_of(context->settings.isa),
                          family_for_weights(&context->settings, weights->dtype),
                          streaming_for(context->settings.isa, step->is_cached),
                          tiling_share(context, pack_panel_count(weights->out)),
                          step->adapters ? step_factor(context, step, step->adapters, true)
                                         : (struct factor){0},
                          .is_cached = step->is_cached,
                          step->batch * weights->out > CACHED_Y_FLOATS,
                          weights->in,
                          weights->out};
}

static void run_layer(const struct layer *layer, const struct loraprof_low_rank *step, float *y)
{
    for (struct span left = {0, step->batch};
         left.first < left.end && span_size(layer->panels) > 0;)
        run_rows(layer, step, rows_of(span_take(&left, layer->context->settings.row_block)), y);
}

void loraprof_layer_expand(const struct loraprof_context *context,
                           const struct loraprof_weights *weights,
                           const struct loraprof_low_rank *step, const float *gains, float *y)
{
    struct layer layer = layer_of(context, weights, step);
    layer.gains = gains;
    run_layer(&layer, step, y);
}

void layer_multiply_part(const struct loraprof_context *context,
                         const struct loraprof_weights *weights, const struct layer_part *part)
{
    const struct loraprof_low_rank step = {.batch = part->batch, part->x, .is_cached = true};
    struct layer layer = layer_of(context, weights, &step);
    layer.panels = (struct span){0, pack_panel_count(weights->out)};
    layer.x_stride = part->x_stride;
    layer.y_stride = part->y_stride;
    layer.accumulates = part->accumulates;
    run_layer(&layer, &step, part->y);
}

void loraprof_dora(const struct loraprof_context *context, const struct loraprof_weights *weights,
                   const struct loraprof_adapter *adapter, const float *gains, size_t batch,
                   const float *x, float *y)
{
    const struct loraprof_low_rank step = {
        adapter, .batch = batch, .x = x,
        .is_cached = tiling_may_be_cached(loraprof_weights_bytes(weights))};
    loraprof_layer_expand(context, weights, &step, gains, y);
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
