/* The statistics of a case's rounds, in memory that does not grow. */
#ifndef ENGINE_VARIANT_STATS_H
#define ENGINE_VARIANT_STATS_H

#include "engine/result.h"

/* One variant's samples in one round, as nanoseconds per call. */
struct round_samples {
    double *ns;
    size_t count;
};

struct variant_stats {
    struct moments moments;
    struct histogram samples, round_means;
    struct cv_tracker cv;
    struct paired pairs[VERSUS_COUNT];
};

/* Settles whom each verified variant is compared with. */
void variant_stats_pair_up(struct case_result *result);

/* There is a tally and a round_samples for each variant. This updates what stop rules read. */
void variant_stats_add_round(struct variant_stats *all_stats, const struct round_samples *round,
                             struct snapshot *snapshot);

/* Updates the rest, which is dearer. */
void variant_stats_summarise(const struct variant_stats *all_stats, struct snapshot *snapshot);

#endif
