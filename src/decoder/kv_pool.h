/*
 * Which pages of the KV cache belong to which request. A request is promised all the pages that it
 * will need before it starts, and takes each only when it gets there. So none is ever pre-empted.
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
    uint32_t *next_page; /* in a request's chain, or among the returned pages */
    uint32_t first_returned;
    size_t returned_pages, touched_pages, promised_pages;
    struct kv_usage now, peak; /* the peak is the most allocated, at its fullest */
};

struct kv_chain {
    uint32_t first_page, last_page;
    size_t tokens, promised_pages;
};

void kv_pool_lay_out(struct kv_pool *pool, size_t page_count, size_t page_tokens,
                     struct arena *arena);

/* Starts a chain that will hold so many tokens at most. False while the pool is too full. */
bool kv_pool_admit(struct kv_pool *pool, size_t tokens, struct kv_chain *chain);

/* Gives the slot of the chain's next token: its page x page_tokens + its place there. */
size_t kv_pool_append(struct kv_pool *pool, struct kv_chain *chain);
void kv_pool_release(struct kv_pool *pool, const struct kv_chain *chain);

#endif
