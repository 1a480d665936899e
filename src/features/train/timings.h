/* The times of the slices that some training steps are made of. Steps share those that they can. */
#ifndef FEATURES_TRAIN_TIMINGS_H
#define FEATURES_TRAIN_TIMINGS_H

#include "features/train/work.h"
#include "report/remarks.h"

struct train_timings {
    const struct plan *plan;
    size_t provider_count;
    const struct provider
        *providers[MAX_PROVIDERS]; /* the first is the one that the answer is for */
    size_t count, finished;
    struct slice_timing *slices;
    struct error error; /* of the first case that failed, or empty */
};

/*
 * The first provider is PyTorch if --impl names it, and else ours. With `compares`, OpenBLAS and
 * the rest of --impl follow. It borrows the plan, and needs freeing even on failure.
 */
bool train_timings_open(struct train_timings *timings, const struct plan *plan, bool compares,
                        struct error *error);
void train_timings_free(struct train_timings *timings);

/* Adds the slices that it does not have yet. */
bool train_timings_add(struct train_timings *timings, const struct train_step *step,
                       struct error *error);

/* For one worker. */
struct case_source train_timings_cases(struct train_timings *timings);

/* For a source that has other cases too. */
size_t train_timings_case_count(const struct train_timings *timings);
void train_timings_take(struct train_timings *timings, size_t index,
                        const struct case_result *result);

/* In nanoseconds. NaN until all of a part is measured. */
struct train_time {
    double parts[TRAIN_PART_COUNT], total;
    unsigned borrowed; /* 1 << part for each that has our kernels where the provider has none */
    struct provenance provenance;
    const char *kernel; /* of the first frozen layer; the timings own it */
};

struct train_time train_time_of(const struct train_timings *timings, const struct train_step *step,
                                size_t provider);

static inline double train_tokens_per_s(const struct train_step *step, double step_ns)
{
    return 1e9 * (double)train_step_rows(step) / step_ns;
}

/* As "PyTorch", or "loraprof's kernels". */
const char *train_timings_where(const struct train_timings *timings);

#endif
