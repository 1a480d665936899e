/*
 * Finds the fastest routine and layout for each of a row's matmuls on OpenBLAS. Each matmul is
 * first timed alone, which leaves a shortlist. The row's whole call, in which the matmuls share the
 * caches, then chooses from that.
 */
#ifndef WORKLOADS_PROVIDERS_OPENBLAS_SEARCH_H
#define WORKLOADS_PROVIDERS_OPENBLAS_SEARCH_H

#include "workloads/operands/ring.h"
#include "workloads/providers/openblas/library.h"

enum { MAX_CANDIDATES = 2 * ROUTINE_COUNT };

/* Makes one call with this candidate. */
typedef void search_call(void *context, size_t candidate);

/* Times the candidates in turn, until one is clearly the fastest or time is up. */
size_t search_fastest(const struct clock *clock, size_t count, search_call *call, void *context);

/* An operand that starts this many floats into each copy of a ring. */
struct ring_part {
    struct ring *ring;
    size_t offset;
};

/* Ways to do one matmul. search_shortlist() leaves those that may win, the fastest first. */
struct candidates {
    size_t count;
    struct blas_product products[MAX_CANDIDATES];
};

/* Adds each routine that could win on this product. */
void candidates_add(struct candidates *candidates, struct blas_product product);

/* It overwrites the result. */
void search_shortlist(struct candidates *candidates, const struct platform *platform,
                      struct ring_part left, struct ring_part m, struct ring_part result);

/* A row's whole call, which is given no variant. */
struct row_call {
    void (*call)(void *operands, const struct variant *variant);
    void *operands;
    const struct clock *clock;
};

/* Tries each candidate as `*product`, which the row's call uses, and leaves the fastest there. */
void search_in_row(const struct candidates *candidates, struct blas_product *product,
                   struct row_call row);

#endif
