#include "stats/paired.h"

#define ALPHA 0.05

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
 * Whether k of n on one side rules out a median. 2^n / ((n + 1) C(n, k)) is the likelihood of a
 * coin of unknown bias over that of a fair one. For a fair coin it is a martingale, so by Ville's
 * inequality the chance that it ever reaches 1 / ALPHA is at most ALPHA.
 */
static bool is_lopsided(uint64_t n, uint64_t k)
{
    return (double)n * M_LN2 - log_factorial(n + 1) + log_factorial(k) + log_factorial(n - k) >=
           -log(ALPHA);
}

uint64_t paired_interval_rank(uint64_t count)
{
    uint64_t low = 0, high = (count + 1) / 2;
    while (low < high) {
        const uint64_t k = low + (high - low) / 2;
        if (is_lopsided(count, k))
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

struct estimate paired_speedup(const struct paired *paired)
{
    const struct estimate log_ratio =
        median_of(log_ratio_at_rank, paired, paired->gains.count + paired->losses.count);
    return (struct estimate){exp(log_ratio.value), exp(log_ratio.low), exp(log_ratio.high)};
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

bool paired_is_settled(struct estimate speedup)
{
    return paired_verdict(speedup) != VERDICT_INCONCLUSIVE &&
           estimate_spread(speedup) <= paired_target_spread(speedup.value);
}
