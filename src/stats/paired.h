/* Speedups and verdicts from paired rounds, in which two variants are timed back to back. */
#ifndef STATS_PAIRED_H
#define STATS_PAIRED_H

#include <stdbool.h>

#include "stats/histogram.h"

/* The first interval exists at this many rounds. */
#define PAIRED_MIN_ROUNDS 8

/* Ratios within this fraction of 1 count as the same. */
#define PAIRED_MARGIN 0.03

enum verdict { VERDICT_INCONCLUSIVE, VERDICT_SAME, VERDICT_FASTER, VERDICT_SLOWER };

/* The log ratio of the two times in each round, split by sign. Zeroed means empty. */
struct paired {
    struct histogram gains, losses;
};

void paired_add(struct paired *paired, double baseline_ns, double variant_ns);

/* The median of baseline time / variant time. */
struct paired_speedup {
    struct estimate rounds;  /* its interval covers only the noise of this run's rounds */
    struct estimate repeats; /* this one also covers what changes from one run to the next */
};

/* `are_related` is for two variants that run the same code for much of their time. */
struct paired_speedup paired_speedup(const struct paired *paired, bool are_related);

/*
 * The rank of the lower end of a 95% interval for the median of `count` values, or 0 if there are
 * too few. The upper end has the same rank from the top. The interval is anytime-valid: it may be
 * checked after every round.
 */
uint64_t paired_interval_rank(uint64_t count);

/* The median of independent values, with that interval. */
struct estimate paired_median(const struct histogram *values);

/* The same for times, widened to cover what changes from one run to the next. */
struct estimate paired_median_of_repeats(const struct histogram *times);

enum verdict paired_verdict(struct estimate speedup);
const char *verdict_name(enum verdict verdict);

/* How narrow the rounds' interval must be to stop: 2%, or 5% for a ratio beyond 1.25 either way. */
double paired_target_spread(double speedup);

/* An inconclusive verdict is settled only where more rounds would hardly narrow its interval. */
bool paired_is_settled(struct paired_speedup speedup);

#endif
