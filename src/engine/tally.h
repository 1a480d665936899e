/* The statistics of a case's rounds, in memory that does not grow. */
#ifndef ENGINE_TALLY_H
#define ENGINE_TALLY_H

#include "engine/result.h"

/* One variant's samples in one round, as nanoseconds per call. */
struct round_samples {
    double *ns;
    size_t count;
};

struct tally {
    struct moments moments;
    struct histogram samples, round_means;
    struct cv_tracker cv;
    struct paired pairs[VERSUS_COUNT];
};

/* Settles whom each verified variant is compared with. */
void tally_pair_up(struct case_result *result);

/* There is a tally and a round_samples for each variant. This updates what stop rules read. */
void tally_add_round(struct tally *tallies, const struct round_samples *round,
                     struct snapshot *snapshot);

/* Updates the rest, which is dearer. */
void tally_summarise(const struct tally *tallies, struct snapshot *snapshot);

#endif
