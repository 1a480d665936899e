/* What a sweep shows of each case: its best variant, and its figures. */
#ifndef FEATURES_SWEEP_FIGURE_H
#define FEATURES_SWEEP_FIGURE_H

#include "base/units.h"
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

/* The best variant of a case, by the rules of fusion/decision.h and fusion/winner.h. */
struct best_variant {
    enum best_kind kind;
    size_t winner; /* an index into the sweep's names, if best_variant_has_winner(); else 0 */

    /* The runner-up's time over the winner's, less 1. NaN without a winner, or if unknown. */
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

enum figure {
    FIGURE_OVERHEAD,
    FIGURE_WINNER, /* its value is the winner's lead */
    FIGURE_LATENCY,
    FIGURE_P99,
    FIGURE_THROUGHPUT,
    FIGURE_GFLOPS,
    FIGURE_SPEEDUP,
    FIGURE_ROOFLINE,
    FIGURE_CV,
    FIGURE_BREAK_EVEN, /* INFINITY where merging never pays */
    FIGURE_COUNT
};

struct figure_kind {
    const char *name, *title;
    struct quantity (*format)(double value);
    bool is_of_variant; /* rather than of the whole case */
    size_t offset;      /* of its float in struct sweep_row, if it is of a variant */
};

extern const struct figure_kind figures[FIGURE_COUNT];

/* What a figure depends on, besides the case. */
struct figure_basis {
    size_t variant; /* an index into the sweep's names, or FASTER_VARIANT */
    uint64_t calls; /* per adapter */
    double limit;   /* an overhead under this is cheap */
};

/* NaN if it is not known. */
double figure_value(enum figure figure, struct sweep_case measured, struct figure_basis basis);
double figure_of_row(enum figure figure, struct sweep_case measured, size_t row);

struct estimate figure_overhead(struct sweep_case measured, struct figure_basis basis);

/* True if the overhead may lie on either side of the limit. figure_text() then marks it. */
static inline bool overhead_is_near(struct estimate overhead, double limit)
{
    return overhead.low < limit && limit <= overhead.high;
}

#define NEAR_MARK "~"

/* As "5%" or "2.5%". */
struct quantity format_limit(double limit);

/* True if the figure's interval includes "no effect". figure_text() then marks it. */
bool figure_may_be_noise(enum figure figure, struct sweep_case measured, struct figure_basis basis);
struct quantity figure_text(enum figure figure, struct sweep_case measured,
                            struct figure_basis basis);

#endif
