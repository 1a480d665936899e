/* The keys and values in a pool's pages, and attention over them. */
#ifndef DECODER_KV_CACHE_H
#define DECODER_KV_CACHE_H

#include "decoder/kv_pool.h"
#include "decoder/network_spec.h"
#include "decoder/step.h"
#include "decoder/vectors.h"

struct kv_cache {
    const struct kv_pool *pool;
    size_t held_blocks, kv_heads, head_dim;
    float *floats; /* by block, head, keys then values, and slot */
};

/* The pool must be laid out first. Block i lies in place i % held_blocks. */
void kv_cache_lay_out(struct kv_cache *cache, const struct kv_pool *pool,
                      const struct network_spec *net, size_t held_blocks, struct arena *arena);

/* Takes all the heads of one row. */
void kv_cache_store(const struct kv_cache *cache, size_t block, size_t slot, const float *keys,
                    const float *values);

/* Some query heads of one row that share a KV head. */
struct attention {
    const struct step_row *row;
    size_t block, kv_head, heads;
    float *vectors; /* heads x head_dim: the queries, and afterwards the result */
    float *scores;  /* scratch of heads x (the row's position + 1) */
};

void kv_cache_attend(const struct kv_cache *cache, const struct vectors *vectors,
                     const struct attention *attention);

#endif
