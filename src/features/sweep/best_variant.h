/* The best variant of a sweep's case, by the rules of fusion/decision.h and fusion/winner.h. */
#ifndef FEATURES_SWEEP_BEST_VARIANT_H
#define FEATURES_SWEEP_BEST_VARIANT_H

#include "features/sweep/results.h"

enum best_kind {
    BEST_WIN,
    BEST_LOSSY_MERGE, /* merging may be faster, but loses too much of the adapter */
    BEST_NO_MERGE,    /* merging does not pay, and neither fused nor separate is clearly faster */
    BEST_TIE,         /* no practical difference */
    BEST_TOO_CLOSE,   /* too close to call */
    BEST_UNKNOWN,     /* not measured */
    BEST_COUNT
};

struct best_variant {
    enum best_kind kind;
    size_t winner; /* an index into the sweep's names, if best_variant_has_winner(); else 0 */

    /* The runner-up's time over the winner's, less 1. NaN without a winner. */
    double lead;
};

struct best_variant best_variant_of(struct sweep_case measured, uint64_t calls);

/* As "fused", "merged, lossy" or "too close". */
const char *best_variant_name(const struct sweep_results *results, struct best_variant best);

static inline bool best_variant_has_winner(struct best_variant best)
{
    return best.kind <= BEST_LOSSY_MERGE;
}

enum verdict best_variant_verdict(const struct sweep_row *row);

#endif
