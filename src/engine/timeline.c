#include "engine/timeline.h"

#include <string.h>

size_t timeline_open_bytes(size_t variant_count)
{
    return sizeof(struct open_period) + variant_count * sizeof(struct period_samples);
}

void timeline_add_samples(struct open_period *open, size_t variant, const double *ns, size_t count)
{
    struct period_samples *const samples = &open->samples[variant];
    for (size_t i = 0; i < count; i++) {
        histogram_add(&samples->histogram, ns[i]);
        samples->sum_ns += ns[i];
    }
}

void timeline_add_round(struct open_period *open, const struct sensor_snapshot *sensors)
{
    open->rounds++;
    open->celsius = fmax(open->celsius, sensors->celsius);
    if (!isnan(sensors->mhz))
        moments_add(&open->mhz, sensors->mhz);
}

static struct period_latency latency_of(const struct period_samples *samples)
{
    const struct histogram *const histogram = &samples->histogram;
    if (histogram->count == 0)
        return UNKNOWN_PERIOD_LATENCY;
    return (struct period_latency){(float)(samples->sum_ns / (double)histogram->count),
                                   (float)histogram_percentile(histogram, 500),
                                   (float)histogram_percentile(histogram, 990),
                                   (float)histogram->max};
}

void timeline_close_period(struct timeline *timeline, struct open_period *open,
                           size_t variant_count, double seconds)
{
    if (open->rounds == 0)
        return;
    if (timeline->count == TIMELINE_PERIODS)
        memmove(timeline->periods, timeline->periods + 1,
                --timeline->count * sizeof(struct period));
    struct period *const period = &timeline->periods[timeline->count++];
    *period = (struct period){
        .seconds = (float)seconds,
        .celsius = open->celsius > 0 ? (float)open->celsius : NAN,
        .mhz = open->mhz.count > 0 ? (float)open->mhz.mean : NAN,
        .marks = open->marks,
    };
    for (size_t i = 0; i < variant_count; i++)
        period->ns[i] = latency_of(&open->samples[i]);
    memset(open, 0, timeline_open_bytes(variant_count));
}
