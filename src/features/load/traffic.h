/* The requests of a load. They follow from the seed, so every side gets the same. */
#ifndef FEATURES_LOAD_TRAFFIC_H
#define FEATURES_LOAD_TRAFFIC_H

#include <stdint.h>

#include "base/arena.h"

enum { MAX_REQUESTS = 1000000, MAX_TOKENS = 1048576, MAX_CONCURRENCY = 4096, MAX_SIDES = 16 };

/* The lengths are means, and exact ones, so that no seed makes a load lighter than another. */
struct request_group {
    size_t count, prompt_tokens, output_tokens;
};

struct traffic {
    struct request_group requests;
    struct request_group convoy; /* long requests, of fixed lengths, sent before those */
    size_t concurrency;          /* the most of `requests` that are in flight at once */
    double rate;                 /* arrivals a second; or 0, to send one whenever another ends */
    size_t adapters;             /* 0 for none */
    bool fixed_lengths;          /* otherwise from half the mean to 1.5 times it */
    bool skewed;
    bool rotates_adapters; /* in place of drawing them, so that every turn has the same mix */
    size_t turn_requests;  /* in a turn of a target that cannot pause; 0 for the concurrency */
    uint64_t seed;
};

struct request {
    uint32_t id; /* its index in `all` */
    uint32_t prompt_tokens, output_tokens;
    uint32_t adapter;   /* from 0; unused on a side with no adapters */
    int64_t arrival_ns; /* with a rate */
};

/* In the order of sending, so the convoy is first. */
struct requests {
    struct request *all;
    uint32_t *scratch;
    size_t adapters_used;
};

void traffic_lay_out(const struct traffic *traffic, struct requests *requests, struct arena *arena);
void traffic_make(const struct traffic *traffic, struct requests *requests);

/* Prompts are random tokens. */
uint32_t traffic_prompt_token(const struct traffic *traffic, size_t request, size_t position,
                              size_t vocabulary);

static inline size_t traffic_count(const struct traffic *traffic)
{
    return traffic->convoy.count + traffic->requests.count;
}

/* With the convoy. */
size_t traffic_most_in_flight(const struct traffic *traffic);

/* The most tokens that one request can put in the cache, and the most pages that all can hold. */
size_t traffic_context(const struct traffic *traffic);
size_t traffic_pages(const struct traffic *traffic, size_t page_tokens);

/* Prompt and output tokens, of all requests. */
size_t traffic_tokens(const struct traffic *traffic);

#endif
