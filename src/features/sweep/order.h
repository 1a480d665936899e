/* The order in which the screen measures a sweep, so that its map is of use long before the end. */
#ifndef FEATURES_SWEEP_ORDER_H
#define FEATURES_SWEEP_ORDER_H

#include "features/sweep/results.h"

/*
 * The corners of the grid come first, then the midpoints between them, and so on. Names have no
 * midpoints, so each name of a list gets its corners first.
 */
struct sweep_order {
    size_t *case_at_turn, *turn_of_case;
};

/* Call sweep_order_free() even if it fails. */
bool sweep_order_open(struct sweep_order *order, const struct sweep_results *results,
                      struct error *error);
void sweep_order_free(struct sweep_order *order);

#endif
