/* The keys and values in a pool's pages, and attention over them. */
#ifndef DECODER_KV_CACHE_H
#define DECODER_KV_CACHE_H

#include "decoder/kv_pool.h"
#include "decoder/spec.h"
#include "decoder/step.h"
#include "kernels/decoder_kernels.h"

struct kv_cache {
    const struct kv_pool *pool;
    size_t resident_blocks, kv_heads, head_dim;
    float *floats; /* by block, head, keys then values, and slot */
};

/* The pool must be laid out first. */
void kv_cache_lay_out(struct kv_cache *cache, const struct kv_pool *pool,
                      const struct decoder_spec *spec, enum residency residency,
                      struct arena *arena);

/* Stores all the KV heads of one row. */
void kv_cache_store(const struct kv_cache *cache, size_t block, size_t slot, const float *keys,
                    const float *values);

/* The query heads of one row that share a KV head. */
struct attention {
    const struct step_row *row;
    size_t block, kv_head, heads;
    size_t window;  /* the latest tokens that count, with the row's own; 0 for all */
    float *vectors; /* heads x head_dim: the queries, and afterwards the result */
    float *scores;  /* scratch of heads x (the row's position + 1) */
};

void kv_cache_attend(const struct kv_cache *cache, const struct decoder_kernels *kernels,
                     const struct attention *attention);

#endif
