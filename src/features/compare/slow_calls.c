#include "features/compare/slow_calls.h"

/* A neighbour on the same core, or in the same cache, makes a call take up to this much longer. */
#define CONTENTION 2.5

/* As much may not show in the baseline, which can wait for memory while the row computes. */
#define UNSEEN_CONTENTION 1.8

/* One kernel may feel a neighbour this many times as much as another. */
#define SENSITIVITY 2

/* Noise that strikes this share of a percentile's samples in one row may strike all in another. */
#define STRUCK_SHARE (1.0 / 3)

/* Of what noise adds to the baseline's mean, this share may stay in a ratio of means. */
#define INFLATION_LEFT 0.5

/* A tail moves this much between runs, even beside a baseline that shows nothing. */
#define TAIL_ALLOWANCE 0.15

/* Where no baseline shows them: an interrupt's length, and what such noise adds to a mean. */
#define INTERRUPT_NS 40e3
#define USUAL_INFLATION 0.15

/* Another task that gets the CPU keeps it for about this long, or longer. */
#define TIME_SLICE_NS 1e6

/* So many long waits may all strike one row by chance. Each further one makes that less likely. */
#define FEWEST_BEYOND 2.5

/* Stolen time is counted in ticks, so this much can go unseen. */
#define TICK_NS 10e6

/* Of the samples, beyond each point of the tail. The maximum's depends on their number. */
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

double distribution_figure(const struct distribution *row, enum statistic figure)
{
    return (double)(figure == STATISTIC_MEAN ? row->mean : row->tail[figure - STATISTIC_P95]);
}

static double inflation(const struct distribution *row)
{
    return log((double)(row->mean / row->median));
}

/* A few long waits make this as large as what they add, so they alone never show a change. */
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
    const double noise = INFLATION_LEFT * fabs(shared) / sqrt((double)repeats);
    return (struct excess){inflation(row) - shared,
                           sqrt(mean_variance(row) + mean_variance(baseline)), noise, noise};
}

/* The time that this share of the samples exceed, between the points that are known. */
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
 * The wait that noise may have added to that share of a row's samples. It strikes by the clock, so
 * a sample that is twice as long as the baseline's is struck twice as often, and for as long.
 */
static double wait_ns(const struct distribution *row, const struct distribution *baseline,
                      double share)
{
    const double calls = (double)row->calls_per_sample, median = (double)row->median;
    const double lost = (double)row->lost_share * (double)row->mean;
    if (!baseline || isnan(time_beyond(baseline, share)))
        return fmax(INTERRUPT_NS / calls, lost / share);
    const double their_calls = (double)baseline->calls_per_sample;
    const double length = median * calls / ((double)baseline->median * their_calls);
    const double rarer = fmin(share / length, share) * STRUCK_SHARE;
    const double shown =
        (time_beyond(baseline, rarer) - (double)baseline->median) * their_calls / calls;
    const bool is_often_preempted = lost * calls / TIME_SLICE_NS > share / SENSITIVITY;
    return is_often_preempted ? fmax(shown, lost / share) : shown;
}

/* The factor by which a neighbour may have stretched that share of the samples. */
static double stretch(const struct distribution *baseline, double share, size_t repeats)
{
    const double shown =
        baseline ? time_beyond(baseline, share) / (double)baseline->median - 1 : (double)NAN;
    const double unseen = (UNSEEN_CONTENTION - 1) / sqrt((double)repeats);
    return isnan(shown) ? CONTENTION : fmin(1 + fmax(SENSITIVITY * shown, unseen), CONTENTION);
}

/*
 * Slow calls of the row's own that were only just too few to reach the percentile, and may reach
 * it in another run. Cantelli's inequality bounds how slow half as many calls can be.
 */
static double next_in_line_ns(const struct distribution *row, const struct distribution *baseline,
                              size_t point)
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
 * Chance decides which row a few long waits strike. So a percentile that rests on few samples is
 * uncertain by as much of it as all the time that the case lost, in any of its rows, could explain.
 */
static double tail_error(const struct distribution *row, double excess, double share)
{
    const double beyond = fmax(share * (double)row->samples, 1);
    const double lost =
        (double)row->lost_share * MAX_VARIANTS / share + TICK_NS / beyond / (double)row->median;
    return fmin(fabs(excess), log1p(lost)) * fmin(pow(FEWEST_BEYOND / beyond, 2), 1);
}

static struct excess tail_excess(const struct distribution *row,
                                 const struct distribution *baseline, size_t point, size_t repeats)
{
    const double ns = (double)row->tail[point], median = (double)row->median;
    const double value = log(ns / median);
    if (isnan(value))
        return (struct excess){NAN, NAN, NAN, NAN};
    const double quiet = fmin(ns - wait_ns(row, baseline, shares[point]),
                              ns / stretch(baseline, shares[point], repeats));
    const double least = fmax(quiet, fmin(median, ns));
    const double most = fmax(ns, next_in_line_ns(row, baseline, point));
    return (struct excess){value, tail_error(row, value, shares[point]),
                           log(ns / least) + log1p(TAIL_ALLOWANCE), log(most / ns)};
}

struct excess slow_calls_excess(const struct distribution *row, const struct distribution *baseline,
                                enum statistic figure, size_t repeats)
{
    return figure == STATISTIC_MEAN ? mean_excess(row, baseline, repeats)
                                    : tail_excess(row, baseline, figure - STATISTIC_P95, repeats);
}

const char *statistic_name(enum statistic figure)
{
    static const char *const names[STATISTIC_COUNT] = {"mean", "p95", "p99"};
    return names[figure];
}
