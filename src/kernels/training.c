/* The backward pass of an adapter, and the updates of its weights. */
#include <string.h>

#include "kernels/low_rank.h"

enum {
    UNCOPIED_ROWS = 8, /* as many as L1 has ways */
    /* The lowest ranks at which add_outer_by_strips() is faster. */
    STREAMING_RANKS = 8,
    COPYING_RANKS = 32,
    PREFETCH_TILES = 4,
};

/* An adapter, or its gradients. */
struct factors {
    struct factor a, b;
};

static inline struct factors factors_of(const struct loraprof_adapter *shape, void *packed)
{
    struct loraprof_adapter adapter = *shape;
    adapter.packed = packed;
    return (struct factors){pack_a(&adapter, LORAPROF_F32), pack_b(&adapter, LORAPROF_F32)};
}

static struct factors factors_in_memory(const struct loraprof_context *context,
                                        const struct loraprof_adapter *shape, void *packed)
{
    struct factors factors = factors_of(shape, packed);
    if (context->settings.prefetch)
        factors.a.streaming = factors.b.streaming = streaming_for(context->settings.isa, false);
    return factors;
}

/* gradient += bottleneckᵀ right, where `product` has right's rows from the first panel on. */
static void add_outer_panels(const struct family *family, const struct factor *gradient,
                             struct bottleneck bottleneck, struct product product,
                             struct span panels)
{
    struct split rank_tiles = tiling_strips(family, gradient->rank, product.depth);
    if (gradient->streaming && product.depth <= SHALLOW_DEPTH)
        rank_tiles = split_at_most(gradient->rank, size_min(split_largest(rank_tiles),
                                                            gradient->streaming->factor_streams));
    for (size_t i = 0; i < rank_tiles.count; i++) {
        const struct span ranks = split_part(rank_tiles, i);
        const size_t widest = tiling_panels(family->limits, span_size(ranks));
        for (size_t panel = panels.first; panel < panels.end;) {
            const size_t width = size_min(widest, panels.end - panel);
            struct update_strip strip = {
                .product = product,
                .target.panel_stride = gradient->chunk_stride,
                .scale = bottleneck.scale,
                .tiles = (panels.end - panel) / width,
                .right_advance = width * PANEL,
                .target_advance = width * gradient->chunk_stride,
                .prefetch_advance =
                    gradient->streaming ? PREFETCH_TILES * width * gradient->chunk_stride : 0,
            };
            strip.product.left += ranks.first;
            strip.product.right += (panel - panels.first) * PANEL;
            for (size_t rank = ranks.first; rank < ranks.end; rank++)
                strip.target.rows[rank - ranks.first] =
                    gradient->data + rank * gradient->rank_stride + panel * gradient->chunk_stride;
            family->factors[LORAPROF_F32]->update[span_size(ranks) - 1][width - 1](&strip);
            panel += strip.tiles * width;
        }
    }
}

static size_t strip_ranks(const struct family *family)
{
    return tiling_merge_rows(family, SHALLOW_DEPTH);
}

/* Rows of x often lie a power of two apart, and then evict each other. A copy does not. */
static struct product with_right_copied(struct product product, size_t panels, float *copy)
{
    for (size_t row = 0; row < product.depth; row++)
        for (size_t panel = 0; panel < panels; panel++)
            memcpy(copy + (row * panels + panel) * PANEL,
                   product.right + row * product.right_step + panel * product.right_panel,
                   LINE_BYTES);
    product.right = copy;
    product.right_step = panels * PANEL;
    product.right_panel = PANEL;
    return product;
}

/* One strip through all the ranks of `width` panels. */
static inline void add_outer_strip(const struct family *family, const struct factor *gradient,
                                   const float *bottleneck, size_t width,
                                   struct update_strip *strip)
{
    for (size_t rank = 0; rank < gradient->rank;) {
        const size_t rows = size_min(strip_ranks(family), gradient->rank - rank);
        strip->product.left = bottleneck + rank;
        strip->tiles = (gradient->rank - rank) / rows;
        strip->left_advance = rows;
        strip->prefetch_advance = gradient->streaming ? PREFETCH_TILES * gradient->chunk_stride : 0;
        strip->target_advance = rows * gradient->rank_stride;
        for (size_t row = 0; row < rows; row++)
            strip->target.rows[row] = gradient->data + (rank + row) * gradient->rank_stride;
        family->factors[LORAPROF_F32]->update[rows - 1][width - 1](strip);
        rank += strip->tiles * rows;
    }
}

/*
 * As add_outer_panels(), but a few panels at a time, for all their ranks. Many rows of x then stay
 * in L1. Without a copy, a strip takes one panel from each part of the gradient, which is then read
 * in unbroken streams. Returns the number of panels done.
 */
static size_t add_outer_by_strips(const struct loraprof_context *context, struct factor gradient,
                                  float scale, struct product product, size_t panels)
{
    const struct family *const family = family_of(context->settings.isa);
    const bool copies = product.depth > UNCOPIED_ROWS;
    const size_t room = tiling_spare_floats(&context->settings) / PANEL;
    size_t width = tiling_panels(family->limits, strip_ranks(family));
    while (copies && width > 1 && width * product.depth > room)
        width--;
    if (gradient.streaming && !copies)
        width = size_min(width, gradient.streaming->factor_streams);
    const size_t strips = panels / width;
    const bool spreads = !copies && (product.depth <= SHALLOW_DEPTH || gradient.streaming);
    const size_t apart = spreads ? strips : 1, advance = spreads ? 1 : width;
    product.right_panel = apart * PANEL;
    struct update_strip strip = {
        .product = product, .target.panel_stride = apart * gradient.chunk_stride, .scale = scale};
    for (size_t i = 0; i < strips; i++) {
        strip.product.right = product.right;
        if (copies)
            strip.product = with_right_copied(product, width, context->scratch);
        add_outer_strip(family, &gradient, product.left, width, &strip);
        product.right += advance * PANEL;
        gradient.data += advance * gradient.chunk_stride;
    }
    return strips * width;
}

/*
 * gradient += scale bottleneckᵀ x, in these panels. The last, narrower panel of x is read from a
 * padded copy.
 */
static void add_outer(const struct loraprof_context *context, struct factor part,
                      struct bottleneck bottleneck, struct rows rows, const float *x,
                      struct span panels)
{
    const struct family *const family = family_of(context->settings.isa);
    const struct factor *const gradient = &part;
    if (span_size(panels) == 0)
        return;
    const size_t length = part.length;
    const size_t whole = size_min(panels.end, length / PANEL) - panels.first;
    part.data += panels.first * part.chunk_stride;
    const size_t block = tiling_block_panels(family->blocking.outer_floats,
                                             size_max(rows.count, gradient->chunk_stride / PANEL));
    struct product product = {bottleneck.data, 1,         bottleneck.row_stride, NULL, length,
                              PANEL,           rows.count};
    x += rows.first * length + panels.first * PANEL;
    product.right = x;
    const bool by_strips = rows.count > UNCOPIED_ROWS ? gradient->rank >= COPYING_RANKS
                                                      : gradient->chunk_stride > PANEL &&
                                                            gradient->rank >= STREAMING_RANKS;
    const size_t done =
        by_strips ? add_outer_by_strips(context, *gradient, bottleneck.scale, product, whole) : 0;
    for (size_t panel = done; panel < whole; panel += block) {
        product.right = x + panel * PANEL;
        add_outer_panels(family, gradient, bottleneck, product,
                         (struct span){panel, size_min(panel + block, whole)});
    }
    if (whole == span_size(panels))
        return;
    float *const padded = context->scratch;
    memset(padded, 0, rows.count * LINE_BYTES);
    for (size_t row = 0; row < rows.count; row++)
        memcpy(padded + row * PANEL, x + row * length + whole * PANEL,
               length % PANEL * sizeof(float));
    product.right = padded;
    product.right_step = PANEL;
    add_outer_panels(family, gradient, bottleneck, product, (struct span){whole, whole + 1});
}

/* gradient += scale bottleneckᵀ x, for one row of whole panels. */
static inline void add_outer_row(const struct family *family, const struct factor *gradient,
                                 const float *bottleneck, float scale, const float *x)
{
    const size_t panels = gradient->length / PANEL;
    const size_t width = size_min(2 - panels % 2, tiling_panels(family->limits, gradient->rank));
    struct update_strip strip;
    strip.product = (struct product){bottleneck, 1, gradient->rank, x, gradient->length, PANEL, 1};
    for (size_t rank = 0; rank < gradient->rank; rank++)
        strip.target.rows[rank] = gradient->data + rank * gradient->rank_stride;
    strip.target.panel_stride = gradient->chunk_stride;
    strip.scale = scale;
    strip.tiles = panels >> (width - 1);
    strip.left_advance = strip.prefetch_advance = strip.right_ahead = 0;
    strip.right_advance = width * PANEL;
    strip.target_advance = width * gradient->chunk_stride;
    family->factors[LORAPROF_F32]->update[gradient->rank - 1][width - 1](&strip);
}

/* One row through a small adapter is four tiles: planning would be a third of the time. */
static bool add_small_gradients(const struct family *family, const struct loraprof_adapter *adapter,
                                const struct loraprof_backward *step)
{
    if (step->batch != 1 || step->dx || adapter->rank > SHALLOW_DEPTH || adapter->in % PANEL != 0 ||
        adapter->out % PANEL != 0)
        return false;
    const struct factors w = factors_of(adapter, adapter->packed);
    const struct factors dw = factors_of(adapter, step->gradients);
    float from_dy[SHALLOW_DEPTH], from_x[SHALLOW_DEPTH];
    low_rank_project_row(family, &w.b, step->dy, adapter->scale, from_dy);
    low_rank_project_row(family, &w.a, step->x, adapter->scale, from_x);
    add_outer_row(family, &dw.a, from_dy, step->reward, step->x);
    add_outer_row(family, &dw.b, from_x, step->reward, step->dy);
    return true;
}

/* Each thread takes some ranks of the gradients, and some columns of dx, which needs all ranks. */
void loraprof_backward(const struct loraprof_context *context,
                       const struct loraprof_adapter *adapter, const struct loraprof_backward *step)
{
    const struct family *const family = family_of(context->settings.isa);
    if (context->thread_count == 1 && add_small_gradients(family, adapter, step))
        return;
    const struct factors w = factors_of(adapter, adapter->packed);
    const struct factors dw = factors_of(adapter, step->gradients);
    const struct span ranks = tiling_share(context, adapter->rank);
    const struct span dy_ranks = step->dx ? (struct span){0, adapter->rank} : ranks;
    const struct factor a = factor_ranks(w.a, ranks.first, ranks.end);
    const struct factor b = factor_ranks(w.b, dy_ranks.first, dy_ranks.end);
    float *const data = tiling_bottleneck(context);
    const struct bottleneck scaled = {data, adapter->rank, adapter->scale};

    for (struct span left = {0, step->batch}; left.first < left.end;) {
        const struct rows rows = rows_of(span_take(&left, context->settings.row_block));
        low_rank_project(family, &b, &rows, step->dy, &scaled);
        if (step->dx)
            low_rank_expand(family, &w.a, &rows, &(struct bottleneck){data, adapter->rank, 1},
                            tiling_share(context, pack_panel_count(adapter->in)), step->dx);
        if (a.rank == 0)
            continue;
        add_outer(
            context, factor_ranks(dw.a, ranks.first, ranks.end),
            (struct bottleneck){data + ranks.first - dy_ranks.first, adapter->rank, step->reward},
            rows, step->x, (struct span){0, pack_panel_count(adapter->in)});
        low_rank_project(family, &a, &rows, step->x, &scaled);
        add_outer(context, factor_ranks(dw.b, ranks.first, ranks.end),
                  (struct bottleneck){data, adapter->rank, step->reward}, rows, step->dy,
                  (struct span){0, pack_panel_count(adapter->out)});
    }
}

/*
 * h is s dy B, and then s x Aᵀ. Threads that get none of the first are the first to get the second.
 */
void loraprof_backward_shrink(const struct loraprof_context *context,
                              const struct loraprof_adapter *adapter,
                              const struct loraprof_backward *step, float *h)
{
    const struct factors w = factors_in_memory(context, adapter, adapter->packed);
    const struct rows rows = {NULL, 0, step->batch};
    struct loraprof_context reversed = *context;
    reversed.thread_index = context->thread_count - 1 - context->thread_index;
    low_rank_project_share(context, &w.b, &rows, step->dy,
                           &(struct bottleneck){h, adapter->rank, adapter->scale});
    low_rank_project_share(
        &reversed, &w.a, &rows, step->x,
        &(struct bottleneck){h + step->batch * adapter->rank, adapter->rank, adapter->scale});
}

/*
 * Hardware prefetchers run on into a neighbour's lines, and take them from the core that writes
 * them. So a thread's part of dA is whole ranks, as far as those share out evenly and fill a tile.
 */
static size_t rank_parts_for(size_t threads, size_t rank, size_t batch)
{
    if (batch <= UNCOPIED_ROWS)
        return size_common_divisor(threads, rank);
    return rank % SHALLOW_ROWS == 0 ? size_common_divisor(threads, rank / SHALLOW_ROWS) : 1;
}

void loraprof_backward_expand(const struct loraprof_context *context,
                              const struct loraprof_adapter *adapter,
                              const struct loraprof_backward *step, float *h)
{
    const struct factors w = factors_in_memory(context, adapter, adapter->packed);
    const struct factors dw = factors_in_memory(context, adapter, step->gradients);
    const size_t rank = adapter->rank, panels = pack_panel_count(adapter->in);
    const size_t parts = rank_parts_for(context->thread_count, rank, step->batch);
    const struct span ranks = split_part(split_into(rank, parts), context->thread_index % parts);
    const struct span inputs = split_part(split_into(panels, context->thread_count / parts),
                                          context->thread_index / parts);
    struct factor da = factor_ranks(dw.a, ranks.first, ranks.end);
    da.streaming = span_size(inputs) == panels ? da.streaming : NULL;
    for (struct span left = {0, step->batch}; left.first < left.end;) {
        const struct rows rows = rows_of(span_take(&left, context->settings.row_block));
        float *const from_dy = h + rows.first * rank, *const from_x = from_dy + step->batch * rank;
        if (step->dx)
            low_rank_expand(family_of(context->settings.isa), &w.a, &rows,
                            &(struct bottleneck){from_dy, rank, 1}, tiling_share(context, panels),
                            step->dx);
        add_outer(context, da, (struct bottleneck){from_dy + ranks.first, rank, step->reward}, rows,
                  step->x, inputs);
        add_outer(context, dw.b, (struct bottleneck){from_x, rank, step->reward}, rows, step->dy,
                  tiling_share(context, pack_panel_count(adapter->out)));
    }
}

static void share_update(const struct loraprof_context *context,
                         const struct loraprof_update *update,
                         void (*kernel)(const struct loraprof_update *, size_t, size_t))
{
    const struct span share = tiling_share_floats(context, update->count);
    kernel(update, share.first, share.end);
}

void loraprof_apply(const struct loraprof_context *context, const struct loraprof_update *update)
{
    share_update(context, update, family_of(context->settings.isa)->apply);
}

void loraprof_ewc(const struct loraprof_context *context, const struct loraprof_update *update)
{
    share_update(context, update, family_of(context->settings.isa)->ewc);
}

void loraprof_fisher(const struct loraprof_context *context, const struct loraprof_update *update)
{
    share_update(context, update, family_of(context->settings.isa)->fisher);
}
