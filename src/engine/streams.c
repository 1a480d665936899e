#include "engine/streams.h"

#include "base/sizes.h"

/* A call that reads more slowly is not waiting for memory. */
#define LEAST_GBPS 4.0
#define RIVAL_BYTES_RATIO 1.25

static double bytes_of(const struct streams *streams, size_t variant)
{
    return facts_rotated_bytes(&streams->result->variants[variant].facts);
}

static bool is_stream(const struct streams *streams, size_t variant)
{
    const struct case_result *const result = streams->result;
    const double bytes = bytes_of(streams, variant);
    return result->workload->device == DEVICE_CPU && !result->variants[variant].failed &&
           (result->problem.cache == CACHE_COLD || bytes > (double)streams->cache_bytes) &&
           bytes >= LEAST_GBPS * streams->call_ns[variant];
}

/* A stream is its own rival too. */
static bool are_rivals(const struct streams *streams, size_t first, size_t second)
{
    const double a = bytes_of(streams, first), b = bytes_of(streams, second);
    return is_stream(streams, first) && is_stream(streams, second) &&
           fmax(a, b) <= RIVAL_BYTES_RATIO * fmin(a, b);
}

/* How many of the variants before `end` stream this one's weights. Each plugin has its own. */
static size_t count_readers(const struct streams *streams, size_t variant, size_t end)
{
    const struct variant_result *const rows = streams->result->variants;
    size_t count = 0;
    for (size_t i = 0; i < end; i++)
        count += is_stream(streams, i) &&
                 rows[i].facts.weights_id == rows[variant].facts.weights_id &&
                 (i == variant || rows[i].variant.implementation->kind != IMPL_PLUGIN);
    return count;
}

double streams_pace_ns(const struct streams *streams, size_t variant)
{
    double slowest_ns = streams->call_ns[variant];
    for (size_t i = 0; i < streams->result->variant_count; i++)
        if (are_rivals(streams, variant, i))
            slowest_ns = fmax(slowest_ns, streams->call_ns[i]);
    return slowest_ns;
}

size_t streams_spare_turns(const struct streams *streams, size_t variant)
{
    const size_t count = streams->result->variant_count;
    if (count_readers(streams, variant, variant) > 0)
        return 0;
    const size_t own = count_readers(streams, variant, count);
    size_t most = own;
    for (size_t i = 0; i < count; i++)
        if (are_rivals(streams, variant, i))
            most = size_max(most, count_readers(streams, i, count));
    return most - own;
}
