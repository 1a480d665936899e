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

/* Chooses what each verified variant is compared with. */
void variant_stats_pair_up(struct case_result *result);

/* Both arrays have an entry for each variant. This updates the figures that the stop rules read. */
void variant_stats_add_round(struct variant_stats *all_stats, const struct round_samples *round,
                             struct snapshot *snapshot);

/* Updates the percentiles and rates, which take longer to work out. */
void variant_stats_summarise(const struct variant_stats *all_stats, struct snapshot *snapshot);

#endif
