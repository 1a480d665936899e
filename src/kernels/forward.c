/* Adapters without the base weights: y += s (x Aᵀ) Bᵀ. */
#include "kernels/low_rank.h"

/* With fewer rows than threads, each thread computes all of x Aᵀ, which avoids a barrier. */
static bool splits_rows(const struct loraprof_context *context, size_t batch)
{
    return batch >= context->thread_count;
}

static struct span own_rows(const struct loraprof_context *context, size_t batch)
{
    return splits_rows(context, batch) ? tiling_share(context, batch) : (struct span){0, batch};
}

static struct span own_panels(const struct loraprof_context *context, size_t batch, size_t out)
{
    const size_t panels = pack_panel_count(out);
    return splits_rows(context, batch) ? (struct span){0, panels} : tiling_share(context, panels);
}

/* One row through a small adapter is one tile each way: planning would be most of the time. */
static bool add_small_adapter(const struct family *family, const struct loraprof_adapter *adapter,
                              const float *x, float *y)
{
    const size_t panels = adapter->out / PANEL;
    if (adapter->rank > SHALLOW_DEPTH || adapter->out % PANEL != 0)
        return false;
    const struct factor a = pack_a(adapter, LORAPROF_F32), b = pack_b(adapter, LORAPROF_F32);
    float bottleneck[SHALLOW_DEPTH];
    low_rank_project_row(family, &a, x, adapter->scale, bottleneck);

    const size_t width = 2 - panels % 2;
    struct update_strip strip;
    strip.product = low_rank_product(&b, bottleneck, a.rank, 0);
    strip.target.rows[0] = y;
    strip.target.panel_stride = PANEL;
    strip.scale = 1;
    strip.tiles = panels >> (width - 1);
    strip.left_advance = strip.prefetch_advance = strip.right_ahead = 0;
    strip.right_advance = width * b.chunk_stride;
    strip.target_advance = width * PANEL;
    family->factors[LORAPROF_F32]->update[0][width - 1](&strip);
    return true;
}

static inline void add_adapter(const struct loraprof_context *context, const struct factor *a,
                               const struct factor *b, float scale, const struct rows *rows,
                               struct span panels, const float *x, float *y)
{
    const struct family *const family = family_of(context->settings.isa);
    float *const bottleneck = tiling_bottleneck(context);
    low_rank_project(family, a, rows, x, &(struct bottleneck){bottleneck, a->rank, scale});
    low_rank_expand(family, b, rows, &(struct bottleneck){bottleneck, a->rank, 1}, panels, y);
}

/*
 * At a very low rank, writing y back to L2 is the limit. Where a tile's rows fit in L1, working
 * tile by tile overlaps that with loading the next rows of x.
 */
static size_t rows_at_once(const struct loraprof_settings *settings,
                           const struct loraprof_adapter *adapter, size_t batch)
{
    enum { L1_FLOATS = 8192 };
    const bool alternates = adapter->rank <= SHALLOW_DEPTH &&
                            SHALLOW_ROWS * (adapter->in + adapter->out) <= L1_FLOATS &&
                            batch <= family_of(settings->isa)->blocking.alternating_rows;
    return alternates ? size_min(settings->row_block, SHALLOW_ROWS) : settings->row_block;
}

void loraprof_forward(const struct loraprof_context *context,
                      const struct loraprof_adapter *adapter, size_t batch, const float *x,
                      float *y)
{
    if (batch == 1 && context->thread_count == 1 &&
        add_small_adapter(family_of(context->settings.isa), adapter, x, y))
        return;
    const struct span panels = own_panels(context, batch, adapter->out);
    const struct factor a = pack_a(adapter, LORAPROF_F32), b = pack_b(adapter, LORAPROF_F32);
    const size_t block = rows_at_once(&context->settings, adapter, batch);
    for (struct span left = own_rows(context, batch); left.first < left.end;) {
        const struct rows rows = rows_of(span_take(&left, block));
        add_adapter(context, &a, &b, adapter->scale, &rows, panels, x, y);
    }
}

/* Multiplies x with all the adapters' A as if they were one stacked matrix. */
static void project_stacked(const struct family *family, const struct loraprof_adapter *adapters,
                            size_t count, const struct rows *rows, const float *x,
                            struct bottleneck bottleneck)
{
    struct factor_rows factor_rows;
    factor_rows.count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct factor a = pack_a(&adapters[i], LORAPROF_F32);
        for (size_t rank = 0; rank < a.rank;) {
            rank += factor_rows_add(&factor_rows, &a, rank);
            if (factor_rows.count == MAX_FACTOR_ROWS || i + 1 == count) {
                low_rank_project_stacked(family, &factor_rows, rows, x, &bottleneck);
                bottleneck.data += factor_rows.count;
                factor_rows.count = 0;
            }
        }
    }
}

void loraprof_forward_multi(const struct loraprof_context *context,
                            const struct loraprof_adapter *adapters, size_t count, size_t batch,
                            const float *x, float *const *ys)
{
    const struct family *const family = family_of(context->settings.isa);
    size_t total_rank = 0;
    for (size_t i = 0; i < count; i++)
        total_rank += adapters[i].rank;
    for (struct span left = own_rows(context, batch); left.first < left.end;) {
        const struct rows rows = rows_of(span_take(&left, context->settings.row_block));
        struct bottleneck bottleneck = {tiling_bottleneck(context), total_rank, 1};
        project_stacked(family, adapters, count, &rows, x, bottleneck);
        for (size_t i = 0; i < count; i++) {
            const struct factor b = pack_b(&adapters[i], LORAPROF_F32);
            bottleneck.scale = adapters[i].scale;
            low_rank_expand(family, &b, &rows, &bottleneck, own_panels(context, batch, b.length),
                            ys[i]);
            bottleneck.data += b.rank;
        }
    }
}

/* Moves the rows that share the first one's adapter to the front, and counts them. */
static size_t gather_group(const uint32_t *choices, uint32_t *picks, size_t count)
{
    size_t gathered = 1;
    for (size_t i = 1; i < count; i++) {
        const uint32_t row = picks[i];
        if (choices[row] == choices[picks[0]]) {
            picks[i] = picks[gathered];
            picks[gathered++] = row;
        }
    }
    return gathered;
}

/* Some rows that have one adapter, and their part of the step's h. */
typedef void group_job(const struct loraprof_context *context, const struct loraprof_low_rank *step,
                       const struct loraprof_adapter *adapter, const struct rows *rows, float *h,
                       float *y);

/* Rows are never copied: within each window of rows, an adapter runs once on those that use it. */
static inline void for_each_group(const struct loraprof_context *context,
                                  const struct loraprof_low_rank *step, struct span left,
                                  group_job *job, float *y)
{
    enum { WINDOW = 1024 };
    uint32_t picks[WINDOW];
    float *h = step->h;
    if (!step->choices)
        job(context, step, step->adapters, &(struct rows){NULL, left.first, span_size(left)}, h, y);
    while (step->choices && left.first < left.end) {
        const struct span window = span_take(&left, WINDOW);
        const size_t count = span_size(window);
        for (size_t i = 0; i < count; i++)
            picks[i] = (uint32_t)(window.first + i);
        for (size_t done = 0; done < count;) {
            const struct loraprof_adapter *const adapter =
                &step->adapters[step->choices[picks[done]]];
            const struct rows rows = {picks + done, 0,
                                      gather_group(step->choices, picks + done, count - done)};
            job(context, step, adapter, &rows, h, y);
            h = h ? h + rows.count * adapter->rank : NULL;
            done += rows.count;
        }
    }
}

static void shrink_group(const struct loraprof_context *context,
                         const struct loraprof_low_rank *step,
                         const struct loraprof_adapter *adapter, const struct rows *rows, float *h,
                         float *y) // NOLINT(readability-non-const-parameter): as expand_group()
{
    (void)y;
    const struct factor a = step_factor(context, step, adapter, false);
    low_rank_project_share(context, &a, rows, step->x,
                           &(struct bottleneck){h, a.rank, adapter->scale});
}

/* With a shared h, threads take the columns that they take in a matmul with W. */
static void expand_group(const struct loraprof_context *context,
                         const struct loraprof_low_rank *step,
                         const struct loraprof_adapter *adapter, const struct rows *rows, float *h,
                         float *y)
{
    const struct factor a = step_factor(context, step, adapter, false);
    const struct factor b = step_factor(context, step, adapter, true);
    for (struct span left = {0, rows->count}; left.first < left.end;) {
        const struct span block = span_take(&left, context->settings.row_block);
        const struct rows part = rows_part(rows, block);
        if (h)
            low_rank_expand(family_of(context->settings.isa), &b, &part,
                            &(struct bottleneck){h + block.first * b.rank, b.rank, 1},
                            tiling_share(context, pack_panel_count(b.length)), y);
        else
            add_adapter(context, &a, &b, adapter->scale, &part,
                        own_panels(context, step->batch, b.length), step->x, y);
    }
}

void loraprof_shrink(const struct loraprof_context *context, const struct loraprof_low_rank *step)
{
    for_each_group(context, step, (struct span){0, step->batch}, shrink_group, NULL);
}

void loraprof_expand(const struct loraprof_context *context, const struct loraprof_low_rank *step,
                     float *y)
{
    for_each_group(context, step,
                   step->h ? (struct span){0, step->batch} : own_rows(context, step->batch),
                   expand_group, y);
}

void loraprof_forward_mixed(const struct loraprof_context *context,
                            const struct loraprof_adapter *adapters, const uint32_t *choices,
                            size_t batch, const float *x, float *y)
{
    /* Only the adapters that are chosen need exist. */
    const size_t bytes = batch > 0 ? loraprof_adapter_bytes(&adapters[choices[0]]) : 0;
    loraprof_expand(context,
                    &(struct loraprof_low_rank){adapters, LORAPROF_F32, choices, batch, x,
                                                .is_cached = tiling_may_be_cached(batch * bytes)},
                    y);
}
