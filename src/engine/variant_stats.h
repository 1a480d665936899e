/* The statistics of a case's rounds, in memory that does not grow. */
#ifndef ENGINE_VARIANT_STATS_H
#define ENGINE_VARIANT_STATS_H

#include "engine/result.h"

/* One variant's samples in one round, as nanoseconds per call. */
struct round_samples {
    double *ns;
    size_t count;
};

/* Zeroed means empty. */
struct sample_stats {
    struct moments moments;
    struct histogram histogram;
};

/* Returns the round's mean, between its least and greatest sample. */
struct estimate sample_stats_add(struct sample_stats *stats, const struct round_samples *round);
void sample_stats_clear(struct sample_stats *stats);

struct variant_stats {
    struct sample_stats samples;
    struct histogram round_means;
    struct cv_tracker cv;
    struct paired pairs[VERSUS_COUNT];
};

/* Chooses what each verified variant is compared with. */
void variant_stats_pair_up(struct case_result *result);

/* Both arrays have an entry for each variant. This updates the figures that the stop rules read. */
void variant_stats_add_round(struct variant_stats *all_stats, const struct round_samples *round,
                             struct snapshot *snapshot);

/* Keeps only the CV rule's state, which is of the last samples anyway. */
void variant_stats_forget(struct variant_stats *stats);

/* Two steps of variant_stats_add_round(), for rounds that are added again. */
void variant_stats_add_means(struct variant_stats *all_stats, const double *means_ns,
                             const struct case_result *result);
void variant_stats_compare(const struct variant_stats *all_stats, struct case_result *result);

/* Updates the percentiles and rates, which take longer to work out. */
void variant_stats_summarise(const struct variant_stats *all_stats, struct snapshot *snapshot);

#endif
