/* The requests of a load. They follow from the seed, so every server can be given the same. */
#ifndef FEATURES_LOAD_TRAFFIC_H
#define FEATURES_LOAD_TRAFFIC_H

#include <stdint.h>

#include "base/arena.h"

#define NOT_DUE INT64_MAX

enum { MAX_REQUESTS = 1000000, MAX_TOKENS = 1048576, MAX_CONCURRENCY = 4096 };

/* The lengths are means, and exact ones, so that no seed makes a load lighter than another. */
struct request_group {
    size_t count, prompt_tokens, output_tokens;
};

struct traffic {
    struct request_group requests;
    struct request_group convoy; /* long requests, of fixed lengths, that are due before those */
    size_t concurrency;          /* the most of `requests` that are served at once */
    double rate;                 /* arrivals a second; or 0, for one whenever another ends */
    bool fixed_lengths;          /* or else within half the mean of it */
    size_t adapters;             /* 0 for none */
    bool skewed;
    uint64_t seed;
};

struct request {
    int64_t due_ns; /* NOT_DUE for one that waits for another's end */
    uint32_t prompt_tokens, output_tokens, adapter;
};

/* In the order in which they fall due, so the convoy is first. */
struct requests {
    struct request *all;
    uint32_t *scratch;
    size_t adapters_used;
};

void traffic_lay_out(const struct traffic *traffic, struct requests *requests, struct arena *arena);
void traffic_make(const struct traffic *traffic, struct requests *requests);

uint32_t traffic_prompt_token(const struct traffic *traffic, size_t request, size_t position,
                              size_t vocabulary);

static inline size_t traffic_count(const struct traffic *traffic)
{
    return traffic->convoy.count + traffic->requests.count;
}

/* The most requests that can be in service at once. */
size_t traffic_seats(const struct traffic *traffic);

/* The most tokens that one request can put in the cache, and the most pages that all can hold. */
size_t traffic_context(const struct traffic *traffic);
size_t traffic_pages(const struct traffic *traffic, size_t page_tokens);

/* Prompt and output tokens, of all requests. */
size_t traffic_tokens(const struct traffic *traffic);

#endif
