#include "features/tune/observation.h"

#include "base/text.h"
#include "base/units.h"

static double shortfall(double share, double target)
{
    return share < target ? 1 - share / target : 0;
}

struct observation observation_of(const struct case_result *result, size_t cpus)
{
    const struct variant_result *const row = &result->variants[0];
    struct observation seen = {
        .roof = row->roof, .median_ns = row->ns.median, .most_gain = 1 / row->roof.share - 1};
    const bool is_memory = row->roof.bound == BOUND_MEMORY;
    struct opportunity *const roof =
        &seen.opportunities[is_memory ? OPPORTUNITY_BANDWIDTH : OPPORTUNITY_ARITHMETIC];
    roof->severity = shortfall(row->roof.share, is_memory ? 0.5 : 0.3);
    if (roof->severity > 0)
        text_format(roof->text, sizeof roof->text, "It reaches %s of the %s limit.",
                    units_percent(row->roof.share).text, roof_limit_name(&row->roof));

    struct opportunity *const cores = &seen.opportunities[OPPORTUNITY_CORES];
    if (result->workload->device == DEVICE_CPU)
        cores->severity = shortfall((double)result->problem.threads / (double)cpus, 0.6);
    if (cores->severity > 0)
        text_format(
            cores->text, sizeof cores->text,
            "It uses %zu of %zu CPUs. `loraprof run --threads %zu,%zu` shows what more would give.",
            result->problem.threads, cpus, result->problem.threads, cpus);
    return seen;
}

const char *opportunity_severity_name(const struct opportunity *opportunity)
{
    if (opportunity->severity > 2.0 / 3)
        return "high";
    return opportunity->severity > 1.0 / 3 ? "medium" : "low";
}
