/*
 * Finds the fastest way for OpenBLAS to run a row. Heats time one product alone, and leave a
 * shortlist. A final then times the row's whole call, in which the products share the caches.
 */
#ifndef WORKLOADS_PROVIDERS_OPENBLAS_SELECTION_H
#define WORKLOADS_PROVIDERS_OPENBLAS_SELECTION_H

#include "workloads/operands/ring.h"
#include "workloads/providers/openblas/library.h"

enum { MAX_ENTRANTS = 2 * ROUTINE_COUNT };

/* Makes one call in the way of this entrant. */
typedef void race_call(void *context, size_t entrant);

/* Times the entrants in turns, until one is clearly the fastest or time is up. */
size_t race_winner(const struct clock *clock, size_t count, race_call *call, void *context);

/* An operand that starts this many floats into each copy of a ring. */
struct source {
    struct ring *ring;
    size_t offset;
};

/* Ways to do one product. After race_heat(), only those that may win are left, the fastest first.
 */
struct entrants {
    size_t count;
    struct blas_product products[MAX_ENTRANTS];
};

/* Adds each routine that could win on this product. */
void race_enter(struct entrants *entrants, struct blas_product product);

/* It overwrites the result. */
void race_heat(struct entrants *entrants, const struct platform *platform, struct source left,
               struct source m, struct source result);

/* A row's whole call, which is given no variant. */
struct row_call {
    void (*call)(void *operands, const struct variant *variant);
    void *operands;
    const struct clock *clock;
};

/* Tries each entrant as `*product`, which the call uses, and leaves the fastest there. */
void race_final(const struct entrants *entrants, struct blas_product *product, struct row_call row);

#endif
