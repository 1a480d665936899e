#include "features/compare/slow_calls.h"

/* Another task on the same core or cache can multiply the time of a call by up to this. */
#define CONTENTION 2.5

/* This much of that may not show in a baseline that waits for memory while the row computes. */
#define UNSEEN_CONTENTION 1.8

/* Another task may slow one kernel this many times as much as another. */
#define SENSITIVITY 2

/*
 * Noise that hits this share of the samples beyond a percentile in one row may hit all in another.
 */
#define HIT_SHARE (1.0 / 3)

/* Of what noise adds to the baseline's mean, this share may stay in a ratio of means. */
#define INFLATION_SHARE 0.5

/* A tail moves this much between runs, even beside a baseline that shows nothing. */
#define TAIL_ALLOWANCE 0.15

/*
 * Assumed without a baseline: an interrupt's length, and the share that such noise adds to a mean.
 */
#define INTERRUPT_NS 40e3
#define USUAL_INFLATION 0.15

/* Another task that gets the CPU keeps it for about this long, or longer. */
#define TIME_SLICE_NS 1e6

/* This many long waits may all hit one row by chance. Each further one makes that less likely. */
#define CHANCE_WAITS 2.5

/* Stolen time is counted in ticks, so this much can go unseen. */
#define TICK_NS 10e6

/* The share of samples beyond each point of the tail. For the maximum it is 1 / samples. */
static const double shares[TAIL_POINT_COUNT] = {0.05, 0.01, 0.001, 0};

static float positive(double value)
{
    return value > 0 ? (float)value : NAN;
}

struct distribution distribution_of(const struct saved_row *row)
{
    const struct latency *const ns = &row->ns;
    const double lost_pct =
        row->preempted_pct + fmax(row->steal_pct, 0) + fmax(row->cgroup_throttled_pct, 0);
    return (struct distribution){
        .samples = positive(fmax(row->samples, row->rounds)),
        .calls_per_sample = (float)fmax(row->calls_per_sample, 1),
        .median = (float)ns->median,
        .mean = (float)ns->mean,
        .stddev = (float)(isnan(ns->stddev) ? row->cv * ns->mean : ns->stddev),
        .tail = {positive(ns->p95), positive(ns->p99), positive(ns->p999), positive(ns->max)},
        .lost_share = (float)(fabs(lost_pct) / 100),
    };
}

double distribution_statistic(const struct distribution *row, enum statistic statistic)
{
    return (double)(statistic == STATISTIC_MEAN ? row->mean : row->tail[statistic - STATISTIC_P95]);
}

static double inflation(const struct distribution *row)
{
    return log((double)(row->mean / row->median));
}

/* A few long waits raise this as much as they raise the mean, so they alone never fail a row. */
static double mean_variance(const struct distribution *row)
{
    const double cv = (double)(row->stddev / row->mean);
    return cv * cv / (double)row->samples;
}

static struct excess mean_excess(const struct distribution *row,
                                 const struct distribution *baseline, size_t repeats)
{
    const double shared = baseline ? inflation(baseline) : (double)NAN;
    if (!baseline || !isfinite(shared + mean_variance(baseline))) {
        const double noise = USUAL_INFLATION + SENSITIVITY * fmax((double)row->lost_share, 0);
        return (struct excess){inflation(row), sqrt(mean_variance(row)), noise, noise};
    }
    const double noise = INFLATION_SHARE * fabs(shared) / sqrt((double)repeats);
    return (struct excess){inflation(row) - shared,
                           sqrt(mean_variance(row) + mean_variance(baseline)), noise, noise};
}

/* The time that this share of the samples exceed, interpolated between the known percentiles. */
static double time_beyond(const struct distribution *row, double share)
{
    double last_share = 0.5, last_ns = (double)row->median;
    bool has_tail = false;
    for (size_t i = 0; i < TAIL_POINT_COUNT; i++) {
        const double next_share = fmax(shares[i], 1 / (double)row->samples);
        const double next_ns = (double)row->tail[i];
        if (isnan(next_ns))
            continue;
        if (next_share <= share && share < last_share)
            return last_ns +
                   (next_ns - last_ns) * log(last_share / share) / log(last_share / next_share);
        last_share = next_share;
        last_ns = next_ns;
        has_tail = true;
    }
    return has_tail ? last_ns : (double)NAN;
}

/*
 * The wait that noise may have added to this share of the row's samples. Noise arrives at a rate in
 * time, so a sample twice as long as the baseline's is hit twice as often, for the same duration.
 */
static double wait_ns(const struct distribution *row, const struct distribution *baseline,
                      double share)
{
    const double calls = (double)row->calls_per_sample, median = (double)row->median;
    const double lost = (double)row->lost_share * (double)row->mean;
    if (!baseline || isnan(time_beyond(baseline, share)))
        return fmax(INTERRUPT_NS / calls, lost / share);
    const double baseline_calls = (double)baseline->calls_per_sample;
    const double length = median * calls / ((double)baseline->median * baseline_calls);
    const double rarer = fmin(share / length, share) * HIT_SHARE;
    const double shown =
        (time_beyond(baseline, rarer) - (double)baseline->median) * baseline_calls / calls;
    const bool is_often_preempted = lost * calls / TIME_SLICE_NS > share / SENSITIVITY;
    return is_often_preempted ? fmax(shown, lost / share) : shown;
}

/* The factor by which another task may have slowed this share of the samples. */
static double contention_factor(const struct distribution *baseline, double share, size_t repeats)
{
    const double shown =
        baseline ? time_beyond(baseline, share) / (double)baseline->median - 1 : (double)NAN;
    const double unseen = (UNSEEN_CONTENTION - 1) / sqrt((double)repeats);
    return isnan(shown) ? CONTENTION : fmin(1 + fmax(SENSITIVITY * shown, unseen), CONTENTION);
}

/*
 * How high the percentile could be in another run, if the row's own slow calls were just too few to
 * reach it in this one. Cantelli's inequality gives the upper bound.
 */
static double highest_plausible_ns(const struct distribution *row,
                                   const struct distribution *baseline, size_t point)
{
    size_t next = point + 1;
    while (next + 1 < TAIL_POINT_COUNT && isnan(row->tail[next]))
        next++;
    const double share = fmax(shares[next], 1 / (double)row->samples);
    const double own = (double)row->tail[next] - wait_ns(row, baseline, share);
    const double bound = (double)row->mean + (double)row->stddev * sqrt(2 / shares[point]);
    return own > bound ? bound : own;
}

/*
 * The standard error of a percentile that rests on few samples. A few long waits may hit any row of
 * a case, so it is as large as all the time that the case lost could explain.
 */
static double tail_error(const struct distribution *row, double excess, double share)
{
    const double beyond = fmax(share * (double)row->samples, 1);
    const double lost =
        (double)row->lost_share * MAX_VARIANTS / share + TICK_NS / beyond / (double)row->median;
    return fmin(fabs(excess), log1p(lost)) * fmin(pow(CHANCE_WAITS / beyond, 2), 1);
}

static struct excess tail_excess(const struct distribution *row,
                                 const struct distribution *baseline, size_t point, size_t repeats)
{
    const double ns = (double)row->tail[point], median = (double)row->median;
    const double value = log(ns / median);
    if (isnan(value))
        return (struct excess){NAN, NAN, NAN, NAN};
    const double quiet = fmin(ns - wait_ns(row, baseline, shares[point]),
                              ns / contention_factor(baseline, shares[point], repeats));
    const double least = fmax(quiet, fmin(median, ns));
    const double most = fmax(ns, highest_plausible_ns(row, baseline, point));
    return (struct excess){value, tail_error(row, value, shares[point]),
                           log(ns / least) + log1p(TAIL_ALLOWANCE), log(most / ns)};
}

struct excess slow_calls_excess(const struct distribution *row, const struct distribution *baseline,
                                enum statistic statistic, size_t repeats)
{
    return statistic == STATISTIC_MEAN
               ? mean_excess(row, baseline, repeats)
               : tail_excess(row, baseline, statistic - STATISTIC_P95, repeats);
}

const char *const statistic_names[STATISTIC_COUNT] = {"mean", "p95", "p99"};
