/*
 * Which pages of the KV cache belong to which request. A request reserves all the pages that it
 * will need before it starts, so none is ever pre-empted. Each page is allocated at its first
 * token.
 */
#ifndef DECODER_KV_POOL_H
#define DECODER_KV_POOL_H

#include <stdint.h>

#include "base/arena.h"

struct kv_usage {
    size_t allocated, used; /* tokens */
};

struct kv_pool {
    size_t page_tokens, page_count;
    uint32_t *next_page; /* in a request's chain, or in the list of freed pages */
    uint32_t first_free;
    size_t free_pages, touched_pages, reserved_pages;
    struct kv_usage now, peak; /* the peak has the most allocated; among equals, the most used */
};

struct kv_chain {
    uint32_t first_page, last_page;
    size_t tokens, reserved_pages;
};

void kv_pool_lay_out(struct kv_pool *pool, size_t page_count, size_t page_tokens,
                     struct arena *arena);

/* Starts a chain that will hold at most this many tokens. False while the pool is too full. */
bool kv_pool_admit(struct kv_pool *pool, size_t tokens, struct kv_chain *chain);

/* Gives the slot of the chain's next token: its page x page_tokens + its offset there. */
size_t kv_pool_append(struct kv_pool *pool, struct kv_chain *chain);
void kv_pool_release(struct kv_pool *pool, const struct kv_chain *chain);

#endif
