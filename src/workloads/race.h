/* Finds the fastest way for OpenBLAS to do a product, by trying them in turns. */
#ifndef WORKLOADS_RACE_H
#define WORKLOADS_RACE_H

#include "workloads/blas.h"
#include "workloads/ring.h"

/* An operand that starts this many floats into each copy of a ring. */
struct source {
    struct ring *ring;
    size_t offset;
};

struct entrant {
    unsigned heat;
    struct blas_product product;
    struct source left, m, result;
    size_t calls; /* in a trial */
    double best_ns;
};

/* Zeroed means empty. */
struct race {
    size_t count;
    struct entrant entrants[8 * ROUTINE_COUNT];
};

/* Enters each routine that could win on this product. Entrants compete within their heat. */
void race_enter(struct race *race, unsigned heat, struct blas_product product, struct source left,
                struct source m, struct source result);

/* It overwrites the results. */
void race_run(struct race *race, const struct platform *platform);

/* NULL for a heat with no entrant. */
const struct entrant *race_winner(const struct race *race, unsigned heat);

#endif
