#include "engine/read_balance.h"

#include "base/sizes.h"

/* A call that reads more slowly is not waiting for memory. */
#define LEAST_GBPS 4.0
#define ALIKE_BYTES_RATIO 1.25

static double bytes_of(const struct read_balance *balance, size_t variant)
{
    return facts_rotated_bytes(&balance->result->variants[variant].facts);
}

static bool streams_weights(const struct read_balance *balance, size_t variant)
{
    const struct case_result *const result = balance->result;
    const double bytes = bytes_of(balance, variant);
    return result->workload->device == DEVICE_CPU && !result->variants[variant].failed &&
           (result->problem.cache == CACHE_COLD || bytes > (double)balance->cache_bytes) &&
           bytes >= LEAST_GBPS * balance->call_ns[variant];
}

/* A variant that streams its weights is alike to itself. */
static bool stream_alike(const struct read_balance *balance, size_t first, size_t second)
{
    const double a = bytes_of(balance, first), b = bytes_of(balance, second);
    return streams_weights(balance, first) && streams_weights(balance, second) &&
           fmax(a, b) <= ALIKE_BYTES_RATIO * fmin(a, b);
}

/* How many of the variants before `end` stream this one's weights. Each plugin has its own. */
static size_t count_readers(const struct read_balance *balance, size_t variant, size_t end)
{
    const struct variant_result *const rows = balance->result->variants;
    size_t count = 0;
    for (size_t i = 0; i < end; i++)
        count += streams_weights(balance, i) &&
                 rows[i].facts.weights_id == rows[variant].facts.weights_id &&
                 (i == variant || rows[i].variant.implementation->kind != IMPL_PLUGIN);
    return count;
}

double read_balance_pace_ns(const struct read_balance *balance, size_t variant)
{
    double slowest_ns = balance->call_ns[variant];
    for (size_t i = 0; i < balance->result->variant_count; i++)
        if (stream_alike(balance, variant, i))
            slowest_ns = fmax(slowest_ns, balance->call_ns[i]);
    return slowest_ns;
}

size_t read_balance_extra_bursts(const struct read_balance *balance, size_t variant)
{
    const size_t count = balance->result->variant_count;
    if (count_readers(balance, variant, variant) > 0)
        return 0;
    const size_t own = count_readers(balance, variant, count);
    size_t most = own;
    for (size_t i = 0; i < count; i++)
        if (stream_alike(balance, variant, i))
            most = size_max(most, count_readers(balance, i, count));
    return most - own;
}
