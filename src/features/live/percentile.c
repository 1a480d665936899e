#include "features/live/percentile.h"

#include "report/wording.h"

double percentile_limit(const struct histogram_digest *digest)
{
    uint64_t samples = 0;
    for (size_t i = 0; i < digest->count; i++)
        samples += digest->bins[i].samples;
    return (double)samples;
}

double percentile_value(const struct histogram_digest *digest, double one_in)
{
    const double samples = percentile_limit(digest);
    double rank = samples - floor(samples / one_in);
    for (size_t i = 0; i < digest->count && one_in <= samples; i++) {
        rank -= (double)digest->bins[i].samples;
        if (rank <= 0)
            return (double)(digest->bins[i].low + digest->bins[i].high) / 2;
    }
    return NAN;
}

struct quantity percentile_name(double one_in)
{
    return quantity_format("p%.*f", (int)fmax(0, ceil(log10(one_in) - 2.001)), 100 - 100 / one_in);
}
