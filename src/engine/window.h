/*
 * The rolling window of a watched case. Rounds are also kept in slices, which close with the
 * timeline's periods. Once there are enough, each close makes the statistics anew from the last
 * nine. A slice has a round at least, so a window always has those that a verdict needs.
 */
#ifndef ENGINE_WINDOW_H
#define ENGINE_WINDOW_H

#include "base/arena.h"
#include "engine/variant_stats.h"
#include "machine/counters.h"

/* Since the first round. */
struct round_totals {
    uint64_t rounds;
    int64_t sampled_ns;
    int64_t active_ns; /* with the work between rounds, but without pauses */
    struct usage usage;
    struct counter_totals counted[MAX_VARIANTS];
};

/* Zeroed means that the case has not been watched. Its figures then cover every round. */
struct window {
    struct arena arena;
    struct round_totals origin; /* where the figures begin */
    struct window_slice {
        struct round_totals origin;
        size_t rounds;
        double *means_ns; /* for each round, one for each variant */
        struct sample_stats *samples;
    } slices[ROLLING_SLICES];
};

/* What window_open() maps. */
size_t window_bytes(size_t variant_count);
bool window_open(struct window *window, size_t variant_count, struct error *error);
void window_close(struct window *window);

static inline bool window_is_open(const struct window *window)
{
    return window->arena.base;
}

/* Does nothing until the window is open. */
void window_add_round(struct window *window, const struct round_samples *round,
                      const struct case_result *result);

/* Call it at the end of each period while the case is watched. */
void window_roll(struct window *window, const struct round_totals *totals,
                 struct variant_stats *all_stats, struct case_result *result);

/* Gives the result the totals of the rounds that its figures cover, and their span. */
void window_report(const struct window *window, const struct round_totals *totals, bool is_watched,
                   struct case_result *result);

/* What a variant's counters counted in those rounds. */
struct counter_totals window_counted(const struct window *window, const struct round_totals *totals,
                                     size_t variant);

#endif
