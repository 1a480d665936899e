#include "decoder/kv_cache.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"

enum kv_part { KEYS, VALUES, KV_PARTS };

static size_t slot_count(const struct kv_cache *cache)
{
    return cache->pool->page_count * cache->pool->page_tokens;
}

void kv_cache_lay_out(struct kv_cache *cache, const struct kv_pool *pool,
                      const struct decoder_spec *spec, enum residency residency,
                      struct arena *arena)
{
    const size_t resident_blocks = residency == ONE_BLOCK_RESIDENT ? 1 : spec->blocks;
    *cache = (struct kv_cache){pool, resident_blocks, spec->kv_heads, spec->head_dim, NULL};
    cache->floats = arena_take(arena, slot_count(cache),
                               decoder_spec_token_bytes(spec) / spec->blocks * resident_blocks);
}

static float *slot_at(const struct kv_cache *cache, size_t block, size_t kv_head, enum kv_part part,
                      size_t slot)
{
    const size_t head = block % cache->resident_blocks * cache->kv_heads + kv_head;
    return cache->floats + ((head * KV_PARTS + part) * slot_count(cache) + slot) * cache->head_dim;
}

void kv_cache_store(const struct kv_cache *cache, size_t block, size_t slot, const float *keys,
                    const float *values)
{
    const size_t bytes = cache->head_dim * sizeof(float);
    for (size_t head = 0; head < cache->kv_heads; head++) {
        memcpy(slot_at(cache, block, head, KEYS, slot), keys + head * cache->head_dim, bytes);
        memcpy(slot_at(cache, block, head, VALUES, slot), values + head * cache->head_dim, bytes);
    }
}

static size_t first_attended(const struct attention *attention)
{
    const size_t tokens = attention->row->position + 1;
    return attention->window > 0 ? tokens - size_min(attention->window, tokens) : 0;
}

static void walk_pages(const struct kv_cache *cache, const struct attention *attention,
                       enum kv_part part, void (*visit)(const struct attention_page *page))
{
    const size_t start = first_attended(attention), end = attention->row->position + 1;
    const size_t page_tokens = cache->pool->page_tokens;
    const float *const slots = slot_at(cache, attention->block, attention->kv_head, part, 0);
    uint32_t page = attention->row->first_page;
    for (size_t page_start = 0; page_start < end; page_start += page_tokens) {
        const size_t first = size_max(start, page_start),
                     last = size_min(end, page_start + page_tokens);
        if (first < last)
            visit(&(struct attention_page){
                slots + (page * page_tokens + first - page_start) * cache->head_dim, last - first,
                attention->heads, cache->head_dim, attention->vectors,
                attention->scores + first - start, end - start});
        page = cache->pool->next_page[page];
    }
}

void kv_cache_attend(const struct kv_cache *cache, const struct decoder_kernels *kernels,
                     const struct attention *attention)
{
    const size_t tokens = attention->row->position + 1 - first_attended(attention);
    walk_pages(cache, attention, KEYS, kernels->score_keys);
    for (size_t head = 0; head < attention->heads; head++)
        kernels->softmax(attention->scores + head * tokens, tokens,
                         1 / sqrtf((float)cache->head_dim));
    memset(attention->vectors, 0, attention->heads * cache->head_dim * sizeof(float));
    walk_pages(cache, attention, VALUES, kernels->add_values);
}
