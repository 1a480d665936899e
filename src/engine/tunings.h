/* Settings that the tuner has proved on this machine, each for one case. */
#ifndef ENGINE_TUNINGS_H
#define ENGINE_TUNINGS_H

#include "engine/case.h"
#include "workloads/providers/cuda/gpu_module.h"

enum { MAX_REJECTED = 48, CHANGE_NAME_SIZE = 32 };

/* A case has a use for one of these. */
struct tunables {
    struct loraprof_settings cpu;
    struct cuda_knobs gpu;
    struct plugin_choices plugin;
};

struct tuning {
    char workload[VARIANT_NAME_SIZE];
    size_t in, out, rank, batch, threads;
    enum dtype dtype;
    enum cache_mode cache;
    enum loraprof_isa isa_cap; /* a gain under a lower cap is none without it */
    struct gpu_key gpu;
    enum adapter_dtype adapter_dtype;

    bool is_kept; /* otherwise it only remembers what was rejected */
    struct tunables settings;
    double gain; /* over the defaults, or NaN */

    /* Changes to these settings that were no gain, as "depth_block=128". */
    size_t rejected_count;
    size_t vetoed_count; /* the first so many are the user's, and outlast these settings */
    char rejected[MAX_REJECTED][CHANGE_NAME_SIZE];
};

/* Zeroed means none. */
struct tunings {
    size_t count;
    struct tuning *list;
};

/* One that has kept and rejected nothing. */
struct tuning tuning_for(const struct workload *workload, const struct problem *problem,
                         enum loraprof_isa isa);
bool tuning_is_for_same_case(const struct tuning *a, const struct tuning *b);

struct case_title tuning_title(const struct tuning *tuning);

/* The one for the same case as `like`, or NULL. */
const struct tuning *tunings_find(const struct tunings *tunings, const struct tuning *like);

/* Adds it, or replaces the one for its case. */
bool tunings_put(struct tunings *tunings, const struct tuning *tuning, struct error *error);
void tunings_free(struct tunings *tunings);

/* Gives our own kernels' variants the case's kept settings. */
void tunings_apply(const struct tunings *tunings, struct case_spec *spec);

#endif
