#include "decoder/kv_pool.h"

#include "base/sizes.h"

void kv_pool_lay_out(struct kv_pool *pool, size_t page_count, size_t page_tokens,
                     struct arena *arena)
{
    *pool = (struct kv_pool){page_tokens, page_count,
                             .next_page = arena_take(arena, page_count, sizeof(uint32_t))};
}

bool kv_pool_admit(struct kv_pool *pool, size_t tokens, struct kv_chain *chain)
{
    const size_t pages = size_divide_up(tokens, pool->page_tokens);
    if (pool->reserved_pages + pages > pool->page_count)
        return false;
    pool->reserved_pages += pages;
    *chain = (struct kv_chain){.reserved_pages = pages};
    return true;
}

static uint32_t take_page(struct kv_pool *pool)
{
    pool->now.allocated += pool->page_tokens;
    if (pool->free_pages == 0)
        return (uint32_t)pool->touched_pages++;
    const uint32_t page = pool->first_free;
    pool->first_free = pool->next_page[page];
    pool->free_pages--;
    return page;
}

size_t kv_pool_append(struct kv_pool *pool, struct kv_chain *chain)
{
    const size_t offset = chain->tokens % pool->page_tokens;
    if (offset == 0) {
        const uint32_t page = take_page(pool);
        *(chain->tokens == 0 ? &chain->first_page : &pool->next_page[chain->last_page]) = page;
        chain->last_page = page;
    }
    chain->tokens++;
    pool->now.used++;
    if (pool->now.allocated > pool->peak.allocated ||
        (pool->now.allocated == pool->peak.allocated && pool->now.used > pool->peak.used))
        pool->peak = pool->now;
    return chain->last_page * pool->page_tokens + offset;
}

void kv_pool_release(struct kv_pool *pool, const struct kv_chain *chain)
{
    const size_t pages = size_divide_up(chain->tokens, pool->page_tokens);
    if (pages > 0) {
        pool->next_page[chain->last_page] = pool->first_free;
        pool->first_free = chain->first_page;
    }
    pool->free_pages += pages;
    pool->reserved_pages -= chain->reserved_pages;
    pool->now.allocated -= pages * pool->page_tokens;
    pool->now.used -= chain->tokens;
}
