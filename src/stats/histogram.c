#include "stats/histogram.h"

#include <stdbool.h>
#include <string.h>

#include "base/sizes.h"

enum { BUCKETS = HISTOGRAM_OCTAVES * HISTOGRAM_STEPS, TAIL_BINS = 64 };

/* A positive double's bits increase with its value, so the top bits are a log-linear index. */
enum { DROPPED_BITS = 52 - 9, FIRST_INDEX = (1023 + HISTOGRAM_LOWEST_OCTAVE) * HISTOGRAM_STEPS };
_Static_assert(HISTOGRAM_STEPS == 1 << (52 - DROPPED_BITS), "an octave is the kept mantissa");

static size_t bucket_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t index = bits >> DROPPED_BITS;
    return value > 0 && index > FIRST_INDEX ? size_min(index - FIRST_INDEX, BUCKETS - 1) : 0;
}

static double lower_edge(size_t bucket)
{
    if (bucket == 0)
        return 0;
    if (bucket >= BUCKETS)
        return INFINITY;
    const uint64_t bits = (uint64_t)(bucket + FIRST_INDEX) << DROPPED_BITS;
    double edge;
    memcpy(&edge, &bits, sizeof edge);
    return edge;
}

static struct estimate bucket_range(const struct histogram *histogram, size_t bucket)
{
    const double low = fmax(lower_edge(bucket), histogram->min);
    const double high = fmin(lower_edge(bucket + 1), histogram->max);
    return (struct estimate){(low + high) / 2, low, high};
}

void histogram_add(struct histogram *histogram, double value)
{
    if (histogram->count == 0 || value < histogram->min)
        histogram->min = value;
    if (histogram->count == 0 || value > histogram->max)
        histogram->max = value;
    const size_t bucket = bucket_of(value);
    histogram->count++;
    histogram->octaves[bucket / HISTOGRAM_STEPS]++;
    histogram->buckets[bucket]++;
}

void histogram_merge(struct histogram *histogram, const struct histogram *more)
{
    if (more->count == 0)
        return;
    histogram->min = histogram->count ? fmin(histogram->min, more->min) : more->min;
    histogram->max = histogram->count ? fmax(histogram->max, more->max) : more->max;
    histogram->count += more->count;
    for (size_t octave = 0; octave < HISTOGRAM_OCTAVES; octave++) {
        histogram->octaves[octave] += more->octaves[octave];
        for (size_t i = 0; i < HISTOGRAM_STEPS && more->octaves[octave] > 0; i++)
            histogram->buckets[octave * HISTOGRAM_STEPS + i] +=
                more->buckets[octave * HISTOGRAM_STEPS + i];
    }
}

void histogram_clear(struct histogram *histogram)
{
    for (size_t octave = 0; octave < HISTOGRAM_OCTAVES; octave++)
        if (histogram->octaves[octave] > 0)
            memset(&histogram->buckets[octave * HISTOGRAM_STEPS], 0,
                   HISTOGRAM_STEPS * sizeof *histogram->buckets);
    memset(histogram, 0, offsetof(struct histogram, buckets));
}

static size_t bucket_at_rank(const struct histogram *histogram, uint64_t rank)
{
    size_t octave = 0;
    for (; rank > histogram->octaves[octave]; octave++)
        rank -= histogram->octaves[octave];
    size_t bucket = octave * HISTOGRAM_STEPS;
    for (; rank > histogram->buckets[bucket]; bucket++)
        rank -= histogram->buckets[bucket];
    return bucket;
}

struct estimate histogram_at_rank(const struct histogram *histogram, uint64_t rank)
{
    return bucket_range(histogram, bucket_at_rank(histogram, rank));
}

static uint64_t nearest_rank(const struct histogram *histogram, unsigned per_mille)
{
    return (histogram->count * per_mille + 999) / 1000;
}

double histogram_percentile(const struct histogram *histogram, unsigned per_mille)
{
    const bool has_a_value_beyond = histogram->count * (1000 - per_mille) >= 1000;
    if (histogram->count == 0 || (per_mille > 500 && !has_a_value_beyond))
        return NAN;
    return histogram_at_rank(histogram, nearest_rank(histogram, per_mille)).value;
}

double histogram_mad(const struct histogram *histogram)
{
    if (histogram->count == 0)
        return NAN;
    const uint64_t half = nearest_rank(histogram, 500);
    const size_t first = bucket_of(histogram->min), last = bucket_of(histogram->max);
    size_t below = bucket_at_rank(histogram, half), above = below;
    const double median = bucket_range(histogram, below).value;

    /* Widens the range by the nearer bucket until it holds half the values. */
    double deviation = 0;
    for (uint64_t inside = histogram->buckets[below]; inside < half;) {
        const double down =
            below > first ? median - bucket_range(histogram, below - 1).value : HUGE_VAL;
        const double up =
            above < last ? bucket_range(histogram, above + 1).value - median : HUGE_VAL;
        inside += histogram->buckets[down < up ? --below : ++above];
        deviation = fmin(down, up);
    }
    return deviation;
}

uint64_t histogram_outliers(const struct histogram *histogram)
{
    if (histogram->count == 0)
        return 0;
    const double median = histogram_percentile(histogram, 500);
    const double limit = 3.5 * 1.4826 * histogram_mad(histogram);
    const size_t last = bucket_of(median + limit);
    uint64_t inside = 0;
    for (size_t bucket = bucket_of(median - limit); bucket <= last; bucket++)
        inside += histogram->buckets[bucket];
    return histogram->count - inside;
}

/* Appends the buckets from `first` to `last`, `width` to a bin. Fails at `limit` bins. */
static bool append_bins(const struct histogram *histogram, size_t first, size_t last, size_t width,
                        size_t limit, struct histogram_digest *digest)
{
    for (size_t start = first; start <= last; start += width) {
        const size_t end = size_min(start + width - 1, last);
        uint64_t samples = 0;
        for (size_t bucket = start; bucket <= end; bucket++)
            samples += histogram->buckets[bucket];
        if (samples == 0)
            continue;
        if (digest->count == limit)
            return false;
        digest->bins[digest->count++] = (struct histogram_bin){
            .low = (float)bucket_range(histogram, start).low,
            .high = (float)bucket_range(histogram, end).high,
            .samples = samples,
        };
    }
    return true;
}

static void append_finest_bins(const struct histogram *histogram, size_t first, size_t last,
                               size_t limit, struct histogram_digest *digest)
{
    const size_t count = digest->count;
    for (size_t width = 1; !append_bins(histogram, first, last, width, limit, digest); width *= 2)
        digest->count = count;
}

void histogram_digest(const struct histogram *histogram, struct histogram_digest *digest)
{
    digest->count = 0;
    if (histogram->count == 0)
        return;
    /* The tail has bins of its own, so that a long one does not coarsen the body. */
    const size_t p99 = bucket_at_rank(histogram, nearest_rank(histogram, 990));
    append_finest_bins(histogram, bucket_of(histogram->min), p99, HISTOGRAM_BINS - TAIL_BINS,
                       digest);
    append_finest_bins(histogram, p99 + 1, bucket_of(histogram->max), HISTOGRAM_BINS, digest);
}
