/* What one run of a case shows before it is tuned: its roofline limit, and the room to improve. */
#ifndef FEATURES_TUNE_OBSERVATION_H
#define FEATURES_TUNE_OBSERVATION_H

#include "engine/result.h"

enum opportunity_kind {
    OPPORTUNITY_BANDWIDTH,
    OPPORTUNITY_ARITHMETIC,
    OPPORTUNITY_CORES,
    OPPORTUNITY_COUNT
};

struct opportunity {
    double severity; /* from 0 (on target) to 1 */
    char text[160];
};

struct observation {
    struct opportunity opportunities[OPPORTUNITY_COUNT];
    struct roof roof;
    double median_ns;
    double most_gain; /* an estimate: the gain that would reach the roofline; or NaN */
};

struct observation observation_of(const struct case_result *result, size_t cpus);

/* "high", "medium" or "low". */
const char *opportunity_severity_name(const struct opportunity *opportunity);

#endif
