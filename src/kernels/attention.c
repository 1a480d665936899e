/*
 * Attention over whole sequences, a block of queries against a block of keys, so that no tokens x
 * tokens matrix is ever stored. Scores are kept as keys x queries.
 */
#include "kernels/attention.h"

#include <math.h>
#include <string.h>

#include "kernels/tiling.h"

enum { KEY_BLOCK = 96, PRODUCT_ROWS = 6 };

/* One head's block of queries. Its copies are padded with zeros, and lie in the scratch. */
struct block {
    const struct loraprof_attention *attention;
    const struct family *family;
    float scale;
    size_t copy_row;          /* floats in a row of q, dy, k and v below */
    size_t first_row, head;   /* the row that its sequence starts at */
    struct span queries;      /* within the sequence */
    float *q, *dy, *k, *v;    /* a row for each token */
    float *q_t, *dy_t, *sums; /* head_dim x QUERY_BLOCK; the last is y or dq */
    float *scores, *gradients;
};

size_t attention_scratch_floats(size_t head_dim)
{
    return 2 * (size_t)(QUERY_BLOCK + KEY_BLOCK) * pack_row_stride(head_dim) +
           (3 * head_dim + 2 * (size_t)KEY_BLOCK) * QUERY_BLOCK;
}

static struct block block_in(const struct loraprof_context *context,
                             const struct loraprof_attention *attention)
{
    const size_t row = pack_row_stride(attention->head_dim),
                 side = attention->head_dim * QUERY_BLOCK;
    struct block block = {attention, family_of(context->settings.isa),
                          1 / sqrtf((float)attention->head_dim), row, .q = context->scratch};
    block.dy = block.q + QUERY_BLOCK * row;
    block.k = block.dy + QUERY_BLOCK * row;
    block.v = block.k + KEY_BLOCK * row;
    block.q_t = block.v + KEY_BLOCK * row;
    block.dy_t = block.q_t + side;
    block.sums = block.dy_t + side;
    block.scores = block.sums + side;
    block.gradients = block.scores + (size_t)KEY_BLOCK * QUERY_BLOCK;
    return block;
}

/* Part of a matrix. The stride is in floats. */
struct patch {
    float *data;
    size_t stride, rows, columns;
};

/* target += scale product. The right operand's rows must fill their last panel. */
static void add_product(const struct family *family, struct product product, float scale,
                        struct patch target)
{
    const struct split tiles =
        split_at_most(target.rows, size_min(family->limits.rows, PRODUCT_ROWS));
    const size_t widest = tiling_panels(family->limits, split_largest(tiles));
    for (size_t column = 0, panels; column < target.columns; column += panels * PANEL) {
        const bool at_edge = column + PANEL > target.columns;
        panels = at_edge ? 1 : size_min(widest, (target.columns - column) / PANEL);
        for (size_t tile = 0; tile < tiles.count; tile++) {
            const struct span rows = split_part(tiles, tile);
            struct update_strip strip;
            strip.product = product;
            strip.product.left += rows.first * product.left_row;
            strip.product.right += column;
            for (size_t row = rows.first; row < rows.end; row++)
                strip.target.rows[row - rows.first] = target.data + row * target.stride + column;
            strip.target.panel_stride = PANEL;
            strip.scale = scale;
            strip.tiles = 1;
            strip.left_advance = strip.right_advance = strip.target_advance =
                strip.prefetch_advance = strip.right_ahead = 0;
            struct edge edge;
            if (at_edge)
                edge_enter(&edge, &strip.target, span_size(rows), target.columns - column);
            family->factors[LORAPROF_F32]->update[span_size(rows) - 1][panels - 1](&strip);
            if (at_edge)
                edge_leave(&edge);
        }
    }
}

static void transpose(const struct family *family, struct patch from, float *to, size_t to_stride)
{
    for (size_t row = 0; row < from.rows; row += PANEL)
        for (size_t column = 0; column < from.columns; column += PANEL) {
            const float *const source = from.data + row * from.stride + column;
            float *const target = to + column * to_stride + row;
            const size_t rows = size_min(PANEL, from.rows - row);
            const size_t columns = size_min(PANEL, from.columns - column);
            if (rows == PANEL && columns == PANEL)
                family->training.transpose(source, from.stride, target, to_stride);
            else
                for (size_t i = 0; i < rows * columns; i++)
                    target[i / rows * to_stride + i % rows] =
                        source[i % rows * from.stride + i / rows];
        }
}

/* Where the block's head starts in a token's row of q, and in its row of k. */
static size_t query_at(const struct block *block, size_t token)
{
    return ((block->first_row + token) * block->attention->heads + block->head) *
           block->attention->head_dim;
}

static size_t key_at(const struct block *block, size_t token)
{
    const struct loraprof_attention *const attention = block->attention;
    return ((block->first_row + token) * attention->kv_heads +
            block->head / (attention->heads / attention->kv_heads)) *
           attention->head_dim;
}

/* Rows of q and k often lie a power of two apart, and then evict each other. A copy does not. */
static void copy_rows(const struct block *block, const float *from, size_t heads, size_t rows,
                      float *to)
{
    const size_t length = block->attention->head_dim;
    for (size_t row = 0; row < rows; row++)
        memcpy(to + row * block->copy_row, from + row * heads * length, length * sizeof *to);
}

/* Of q or dy. */
static void take_queries(const struct block *block, const float *from, float *rows, float *columns)
{
    memset(rows, 0, QUERY_BLOCK * block->copy_row * sizeof *rows);
    copy_rows(block, from + query_at(block, block->queries.first), block->attention->heads,
              span_size(block->queries), rows);
    transpose(block->family,
              (struct patch){rows, block->copy_row, QUERY_BLOCK, block->attention->head_dim},
              columns, QUERY_BLOCK);
}

/* To y or dq. */
static void give_sums(const struct block *block, float *to)
{
    const struct loraprof_attention *const attention = block->attention;
    transpose(
        block->family,
        (struct patch){block->sums, QUERY_BLOCK, attention->head_dim, span_size(block->queries)},
        to + query_at(block, block->queries.first), attention->heads * attention->head_dim);
}

/* scores = scale rows columns, where `rows` is k or v, and `columns` is qᵀ or dyᵀ. */
static void multiply_by_queries(const struct block *block, const float *rows, size_t keys,
                                const float *columns, float scale, float *scores)
{
    memset(scores, 0, keys * QUERY_BLOCK * sizeof *scores);
    add_product(block->family,
                (struct product){rows, block->copy_row, 1, columns, QUERY_BLOCK, PANEL,
                                 block->attention->head_dim},
                scale, (struct patch){scores, QUERY_BLOCK, keys, QUERY_BLOCK});
}

/* sums += scale rowsᵀ scores */
static void add_to_sums(const struct block *block, const float *rows, size_t keys,
                        const float *scores, float scale)
{
    add_product(block->family,
                (struct product){rows, 1, block->copy_row, scores, QUERY_BLOCK, PANEL, keys}, scale,
                (struct patch){block->sums, QUERY_BLOCK, block->attention->head_dim, QUERY_BLOCK});
}

/* It takes their values too. */
static void score_keys(const struct block *block, struct span keys)
{
    const struct loraprof_attention *const attention = block->attention;
    const size_t first = key_at(block, keys.first);
    copy_rows(block, attention->k + first, attention->kv_heads, span_size(keys), block->k);
    copy_rows(block, attention->v + first, attention->kv_heads, span_size(keys), block->v);
    multiply_by_queries(block, block->k, span_size(keys), block->q_t, block->scale, block->scores);
    for (size_t key = keys.first; attention->is_causal && key < keys.end; key++)
        for (size_t query = block->queries.first; query < key; query++)
            block->scores[(key - keys.first) * QUERY_BLOCK + query - block->queries.first] =
                -INFINITY;
}

static struct span visible_keys(const struct block *block)
{
    const struct loraprof_attention *const attention = block->attention;
    return (struct span){0, attention->is_causal ? block->queries.end : attention->tokens};
}

static size_t query_blocks(const struct loraprof_attention *attention)
{
    return size_divide_up(attention->tokens, QUERY_BLOCK);
}

/* Blocks are numbered by sequence, then by place in it, and last by head. */
static void choose_block(struct block *block, size_t index)
{
    const struct loraprof_attention *const attention = block->attention;
    const size_t place = index / attention->heads, first = place % query_blocks(attention);
    block->head = index % attention->heads;
    block->first_row = place / query_blocks(attention) * attention->tokens;
    block->queries =
        (struct span){first * QUERY_BLOCK, size_min((first + 1) * QUERY_BLOCK, attention->tokens)};
}

static size_t block_count(const struct loraprof_attention *attention)
{
    return attention->sequences * query_blocks(attention) * attention->heads;
}

static size_t log_sum_at(const struct block *block, size_t query)
{
    return (block->first_row + block->queries.first + query) * block->attention->heads +
           block->head;
}

static void attend(const struct block *block)
{
    const struct loraprof_attention *const attention = block->attention;
    float largest[QUERY_BLOCK], sums[QUERY_BLOCK] = {0};
    const struct running_softmax softmax = {largest, sums, block->sums, attention->head_dim};
    for (size_t query = 0; query < QUERY_BLOCK; query++)
        largest[query] = -INFINITY;
    take_queries(block, attention->q, block->q, block->q_t);
    memset(block->sums, 0, attention->head_dim * QUERY_BLOCK * sizeof(float));
    for (struct span left = visible_keys(block); left.first < left.end;) {
        const struct span keys = span_take(&left, KEY_BLOCK);
        score_keys(block, keys);
        block->family->training.weigh_scores(&softmax, block->scores, span_size(keys));
        add_to_sums(block, block->v, span_size(keys), block->scores, 1);
    }
    for (size_t query = 0; query < span_size(block->queries); query++) {
        attention->log_sums[log_sum_at(block, query)] = largest[query] + logf(sums[query]);
        sums[query] = 1 / sums[query];
    }
    for (float *row = block->sums; row < block->sums + attention->head_dim * QUERY_BLOCK;
         row += QUERY_BLOCK)
        block->family->maps[MAP_MULTIPLY](&(struct map){row, .in = {row, sums}}, 0, QUERY_BLOCK);
    give_sums(block, attention->y);
}

void loraprof_attention(const struct loraprof_context *context,
                        const struct loraprof_attention *attention)
{
    struct block block = block_in(context, attention);
    for (size_t i = context->thread_index; i < block_count(attention); i += context->thread_count) {
        choose_block(&block, i);
        attend(&block);
    }
}

/* dk or dv += scale scores rows, where `rows` is q or dy. */
static void add_to_keys(const struct block *block, struct span keys, const float *scores,
                        const float *rows, float scale, float *to)
{
    const struct loraprof_attention *const attention = block->attention;
    add_product(block->family,
                (struct product){scores, QUERY_BLOCK, 1, rows, block->copy_row, PANEL,
                                 span_size(block->queries)},
                scale,
                (struct patch){to + key_at(block, keys.first),
                               attention->kv_heads * attention->head_dim, span_size(keys),
                               attention->head_dim});
}

enum { WANTS_DQ = 1, WANTS_DK_DV = 2 };

/* Adds the block's part to dk and dv for these keys. dq needs all that the block sees. */
static void go_back(const struct block *block, struct span left, unsigned wants)
{
    const struct loraprof_attention *const attention = block->attention;
    float log_sums[QUERY_BLOCK] = {0}, deltas[QUERY_BLOCK] = {0};
    take_queries(block, attention->y, block->q, block->q_t);
    take_queries(block, attention->dy, block->dy, block->dy_t);
    for (size_t i = 0; i < attention->head_dim * QUERY_BLOCK; i += QUERY_BLOCK)
        block->family->maps[MAP_MUL_ADD](
            &(struct map){deltas, .in = {block->q_t + i, block->dy_t + i, deltas}}, 0, QUERY_BLOCK);
    for (size_t query = 0; query < span_size(block->queries); query++)
        log_sums[query] = attention->log_sums[log_sum_at(block, query)];
    take_queries(block, attention->q, block->q, block->q_t);
    memset(block->sums, 0, attention->head_dim * QUERY_BLOCK * sizeof(float));

    while (left.first < left.end) {
        const struct span keys = span_take(&left, KEY_BLOCK);
        score_keys(block, keys);
        multiply_by_queries(block, block->v, span_size(keys), block->dy_t, 1, block->gradients);
        block->family->training.score_gradients(block->scores, block->gradients, span_size(keys),
                                                log_sums, deltas);
        if (wants & WANTS_DQ)
            add_to_sums(block, block->k, span_size(keys), block->gradients, block->scale);
        if (wants & WANTS_DK_DV) {
            add_to_keys(block, keys, block->scores, block->dy, 1, attention->dv);
            add_to_keys(block, keys, block->gradients, block->q, block->scale, attention->dk);
        }
    }
    if (wants & WANTS_DQ)
        give_sums(block, attention->dq);
}

/* Every block that sees these keys of one sequence and KV head, which `group` numbers. */
static void go_back_to_keys(struct block *block, size_t group, struct span keys, unsigned wants)
{
    const struct loraprof_attention *const attention = block->attention;
    const size_t heads = attention->heads / attention->kv_heads, places = query_blocks(attention);
    const size_t first = group / attention->kv_heads * places * attention->heads +
                         group % attention->kv_heads * heads;
    choose_block(block, first);
    for (size_t key = keys.first; key < keys.end; key++) {
        memset(attention->dk + key_at(block, key), 0, attention->head_dim * sizeof(float));
        memset(attention->dv + key_at(block, key), 0, attention->head_dim * sizeof(float));
    }
    for (size_t i = 0; i < places * heads; i++) {
        choose_block(block, first + i / heads * attention->heads + i % heads);
        const struct span seen = {keys.first, size_min(keys.end, visible_keys(block).end)};
        if (seen.first < seen.end)
            go_back(block, seen, wants);
    }
}

/*
 * A thread that has whole groups needs five matmuls. With too few groups to share out, dq is
 * shared by queries, and dk and dv by keys, which takes seven.
 */
void loraprof_attention_backward(const struct loraprof_context *context,
                                 const struct loraprof_attention *attention)
{
    struct block block = block_in(context, attention);
    const size_t groups = attention->sequences * attention->kv_heads;
    const size_t threads = context->thread_count;
    if (5 * size_round_up(groups, threads) <= 7 * groups) {
        for (size_t group = context->thread_index; group < groups; group += threads)
            go_back_to_keys(&block, group, (struct span){0, attention->tokens},
                            WANTS_DQ | WANTS_DK_DV);
        return;
    }
    /* The early keys are the most work, and so are the late queries. */
    const struct split keys = split_at_most(attention->tokens, KEY_BLOCK);
    for (size_t i = context->thread_index; i < groups * keys.count; i += threads)
        go_back_to_keys(&block, i % groups, split_part(keys, i / groups), WANTS_DK_DV);
    for (size_t i = context->thread_index; i < block_count(attention); i += threads) {
        choose_block(&block, i);
        go_back(&block, visible_keys(&block), WANTS_DQ);
    }
}
