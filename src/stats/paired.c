#include "stats/paired.h"

#define ALPHA 0.05

/*
 * Background load slows two unrelated kernels by different amounts, and it drifts too slowly for
 * more rounds to average it out. One run shows part of this effect as scatter in the rounds'
 * ratios. Scatter above MAX_SCATTER comes from single interruptions, which do average out.
 * UNSEEN_CHANGE allows for the part that one run cannot show. Both are log ratios, chosen so that
 * the intervals in `./dev bench verdicts` cover the median of repeated runs.
 */
#define UNSEEN_CHANGE 0.05
#define MAX_SCATTER 0.15

/* Related kernels share most of their work. From this log ratio on, they count as unrelated. */
#define UNRELATED_LOG_RATIO 0.5

void paired_add(struct paired *paired, double baseline_ns, double variant_ns)
{
    const double log_ratio = log(baseline_ns / variant_ns);
    histogram_add(log_ratio >= 0 ? &paired->gains : &paired->losses, fabs(log_ratio));
}

static double log_factorial(uint64_t n)
{
    int sign;
    return lgamma_r((double)n + 1, &sign);
}

/*
 * Whether a value is ruled out as the median when only k of n samples lie on one side of it. 2^n /
 * ((n + 1) C(n, k)) is the likelihood ratio of a coin of unknown bias to a fair one. For a fair
 * coin it is a martingale, so by Ville's inequality the chance that it ever reaches 1 / ALPHA is at
 * most ALPHA.
 */
static bool rules_out_median(uint64_t n, uint64_t k)
{
    return (double)n * M_LN2 - log_factorial(n + 1) + log_factorial(k) + log_factorial(n - k) >=
           -log(ALPHA);
}

uint64_t paired_interval_rank(uint64_t count)
{
    uint64_t low = 0, high = (count + 1) / 2;
    while (low < high) {
        const uint64_t k = low + (high - low) / 2;
        if (rules_out_median(count, k))
            low = k + 1;
        else
            high = k;
    }
    return low;
}

typedef struct estimate rank_reader(const void *values, uint64_t rank);

/* The ends are the outer edges of their buckets, so rounding only widens the interval. */
static struct estimate median_of(rank_reader *at_rank, const void *values, uint64_t count)
{
    struct estimate median = UNKNOWN_ESTIMATE;
    if (count == 0)
        return median;
    median.value =
        (at_rank(values, (count + 1) / 2).value + at_rank(values, count / 2 + 1).value) / 2;
    const uint64_t rank = paired_interval_rank(count);
    if (rank > 0) {
        median.low = at_rank(values, rank).low;
        median.high = at_rank(values, count + 1 - rank).high;
    }
    return median;
}

static struct estimate value_at_rank(const void *values, uint64_t rank)
{
    return histogram_at_rank(values, rank);
}

static struct estimate log_ratio_at_rank(const void *values, uint64_t rank)
{
    const struct paired *const paired = values;
    if (rank > paired->losses.count)
        return histogram_at_rank(&paired->gains, rank - paired->losses.count);
    const struct estimate loss =
        histogram_at_rank(&paired->losses, paired->losses.count + 1 - rank);
    return (struct estimate){-loss.value, -loss.high, -loss.low};
}

struct estimate paired_median(const struct histogram *values)
{
    return median_of(value_at_rank, values, values->count);
}

static struct estimate exponential(struct estimate logarithm)
{
    return (struct estimate){exp(logarithm.value), exp(logarithm.low), exp(logarithm.high)};
}

static double widened_half_width(double rounds, double scatter, double share)
{
    const double seen = share * fmin(scatter, MAX_SCATTER);
    return hypot(share * UNSEEN_CHANGE, rounds < seen ? seen : rounds);
}

/* All values are logarithms. `share` is the fraction of the time that can vary between runs. */
static struct estimate widen(struct estimate median, double p10, double p90, double share)
{
    return (struct estimate){
        median.value,
        median.value - widened_half_width(median.value - median.low, median.value - p10, share),
        median.value + widened_half_width(median.high - median.value, p90 - median.value, share)};
}

static uint64_t p10_rank(uint64_t count)
{
    return (count + 9) / 10;
}

struct estimate paired_median_of_repeats(const struct histogram *times)
{
    const struct estimate median = paired_median(times);
    if (isnan(median.low))
        return median;
    const uint64_t rank = p10_rank(times->count);
    return exponential(
        widen((struct estimate){log(median.value), log(median.low), log(median.high)},
              log(histogram_at_rank(times, rank).value),
              log(histogram_at_rank(times, times->count + 1 - rank).value), 1));
}

struct paired_speedup paired_speedup(const struct paired *paired, bool are_related)
{
    const uint64_t count = paired->gains.count + paired->losses.count, rank = p10_rank(count);
    const struct estimate median = median_of(log_ratio_at_rank, paired, count);
    if (isnan(median.low))
        return (struct paired_speedup){exponential(median), exponential(median)};
    const double share = are_related ? fmin(1, fabs(median.value) / UNRELATED_LOG_RATIO) : 1;
    return (struct paired_speedup){
        exponential(median),
        exponential(widen(median, log_ratio_at_rank(paired, rank).value,
                          log_ratio_at_rank(paired, count + 1 - rank).value, share))};
}

enum verdict paired_verdict(struct estimate speedup)
{
    const double upper = 1 + PAIRED_MARGIN, lower = 1 / upper;
    if (speedup.low > upper)
        return VERDICT_FASTER;
    if (speedup.high < lower)
        return VERDICT_SLOWER;
    if (speedup.low >= lower && speedup.high <= upper)
        return VERDICT_SAME;
    return VERDICT_INCONCLUSIVE;
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {
        [VERDICT_INCONCLUSIVE] = "inconclusive",
        [VERDICT_SAME] = "same",
        [VERDICT_FASTER] = "faster",
        [VERDICT_SLOWER] = "slower",
    };
    return names[verdict];
}

double paired_target_spread(double speedup)
{
    return fmax(speedup, 1 / speedup) > 1.25 ? 0.05 : 0.02;
}

bool paired_is_settled(struct paired_speedup speedup)
{
    const double target = paired_target_spread(speedup.rounds.value);
    return estimate_spread(speedup.rounds) <= target &&
           (paired_verdict(speedup.repeats) != VERDICT_INCONCLUSIVE ||
            estimate_spread(speedup.repeats) >= 2 * target);
}
