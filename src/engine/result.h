/* What the engine hands to readers: plain data, in which NaN means unknown. */
#ifndef ENGINE_RESULT_H
#define ENGINE_RESULT_H

#include <time.h>

#include "engine/case.h"
#include "engine/timeline.h"
#include "engine/wattmeter.h"
#include "machine/monitor.h"
#include "machine/usage.h"
#include "stats/paired.h"
#include "stats/trace.h"
#include "workloads/providers/providers.h"

enum phase {
    PHASE_WAITING, /* for memory that other workers hold */
    PHASE_ALLOCATING,
    PHASE_VERIFYING,
    PHASE_WARMING,
    PHASE_SAMPLING,
    PHASE_PAUSED,
    PHASE_COOLING,
    PHASE_METERING, /* the energy phase, after sampling has stopped */
    PHASE_DONE,
};

enum stop {
    STOP_RUNNING,
    STOP_PRECISE,
    STOP_CV,
    STOP_TIME,
    STOP_SAMPLES,
    STOP_INTERRUPTED,
    STOP_ERROR,
};

enum versus {
    VERSUS_BASELINE, /* for NAME#2, that is NAME */
    VERSUS_BASE,
    VERSUS_UNFUSED,
    VERSUS_OURS,     /* a plugin or another external row against our kernel */
    VERSUS_PREVIOUS, /* a plugin against its last build */
    VERSUS_COUNT
};

/* From rounds in which both variants ran. */
struct comparison {
    bool exists; /* false for the baseline itself, and where the other did not run */
    size_t other;
    struct estimate speedup; /* the other's time over this one's */
    enum verdict verdict;
    struct estimate rounds; /* the speedup again, with an interval for the rounds' noise alone */
    bool is_related;        /* the two run the same code for much of their time */
};

static inline bool comparison_is_settled(const struct comparison *comparison)
{
    return paired_is_settled((struct paired_speedup){comparison->rounds, comparison->speedup});
}

/* Nanoseconds per call. */
struct latency {
    double median, mean, stddev, min, max, p95, p99, p999;
    struct estimate round; /* the median of the rounds' means */
    struct estimate
        repeats; /* the same, with an interval for setting it against another kernel's */
};

enum bound { BOUND_UNKNOWN, BOUND_COMPUTE, BOUND_MEMORY };

/* A row's place under the roofline. */
struct roof {
    enum bound bound;
    const char *level;  /* where its working set fits, as "L2"; a constant */
    double share;       /* of the tighter limit, at the median */
    double peak_gflops; /* for its mix of number types */
    double peak_gbps;   /* of reading a working set like its own */
    double intensity;   /* its FLOPs for each byte that the bandwidth has to carry */
};

#define UNKNOWN_ROOF ((struct roof){.share = NAN, .peak_gflops = NAN, .peak_gbps = NAN})

struct variant_result {
    struct variant variant;
    struct variant_facts facts;
    double rel_error;
    bool failed; /* then there is an error, and no timing */
    struct error error;

    uint64_t samples, outliers;
    size_t calls_per_sample; /* above 1, each sample is the mean of a group */
    struct latency ns;
    double memory_bytes;             /* one copy of its state, with inputs and outputs */
    double gflops, gbps, rows_per_s; /* at the median */
    struct estimate overhead;        /* its time over that without the adapter, less 1 */
    struct comparison versus[VERSUS_COUNT];
    struct roof roof;
    struct energy energy;
    double instructions_per_cycle, cache_hit_rate;

    double cv;        /* of all samples */
    double window_cv; /* of the last window */
    uint64_t cv_streak;
    bool cv_converged;
};

/* What a case does before it has the rounds for a first verdict, in order. */
enum start_step {
    START_PREPARING,
    START_VERIFYING,
    START_MERGING,
    START_WARMING,
    START_ROUNDS,
    START_RECHECKING
};

struct start_progress {
    bool is_slow; /* true only while a start that takes seconds is under way */
    enum start_step step;
    size_t done, count; /* variants or rounds; 0 in a step that has no parts */
    double spent_ns;    /* without pauses */
    double left_ns;     /* an estimate; NaN until a variant has been called */
};

struct case_result {
    const struct workload *workload;
    struct problem problem;
    struct sampling_rules rules;
    size_t index; /* in its case source */
    time_t started;

    enum phase phase;
    enum stop stop;
    struct error error; /* with STOP_ERROR; every variant has then failed too */
    struct start_progress start;
    int64_t sampled_ns;
    int64_t elapsed_ns; /* from the first round to the last, pauses included */
    uint64_t rounds, dropped_rounds;
    double clock_cost_ns;

    /*
     * A watched case's figures are a rolling window: its rows, histograms, `rounds`, `usage` and
     * `conditions`. They stay so when the watch ends. This is the span that they cover, without
     * pauses and rounded up to seconds: about 10 s, or more for slow calls. 0 in any other case.
     */
    int64_t window_ns;
    uint64_t window_slices; /* how many have closed; see window.h */

    int cpu;           /* the one that the worker is pinned to, or -1 */
    bool shared_cache; /* other workers were measuring too */
    struct conditions conditions;
    struct usage usage; /* of the worker, in the rounds that were kept */
    int64_t usage_ns;   /* the time that those rounds took */
    struct cooling cooling;
    unsigned first_disturbances; /* what disturbed a first try, if this is the second */
    enum energy_source energy_source;
    struct energy idle;
    double stressors_gbps;
    struct timeline timeline;
    struct merge_loss merge_loss; /* where a merge is timed */
    struct plugin_knobs knobs;    /* that the first variant declares, if it is a plugin */

    size_t row_count;     /* the variants to show; the first is the baseline */
    size_t variant_count; /* those, then the probes */
    struct variant_result variants[MAX_VARIANTS];
};

/* Times on these plots are seconds of sampling. */
struct variant_plots {
    struct histogram_digest histogram; /* nanoseconds per call */
    struct trace cv;                   /* of single windows */
    struct trace speedup;              /* against the baseline, with the rounds' interval */
    struct trace leading;              /* the speedup in leading_versus(), with its full interval */
    struct trace latency;              /* single rounds: mean, least and greatest sample */
};

/* Some 400 KiB: keep it off the stack. */
struct snapshot {
    struct case_result result;
    struct variant_plots plots[MAX_VARIANTS];
};

/* The result of a case that has not begun. */
void result_init(struct case_result *result, const struct case_spec *spec);
void snapshot_init(struct snapshot *snapshot, const struct case_spec *spec);

/* Takes away its times, its plots, and every comparison with it. */
void snapshot_fail_variant(struct snapshot *snapshot, size_t index, const struct error *error);

/* Ends the case, and fails every variant. */
void result_fail(struct case_result *result, const struct error *error);

/* Ends the case with what it has measured. If no rule has stopped it, it counts as interrupted. */
void result_finish(struct case_result *result);

/* The first variant of an implementation, or NULL: by itself, by its role, or by its name. */
const struct variant_result *result_row(const struct case_result *result,
                                        const struct implementation *implementation);
const struct variant_result *result_in_role(const struct case_result *result,
                                            const struct provider *provider, enum row_role role);
const struct variant_result *result_named(const struct case_result *result,
                                          const char *implementation);

/* As result_named(), but NULL until the variant has samples. */
const struct variant_result *result_timed(const struct case_result *result,
                                          const char *implementation);

/* True for a row that used f32 weights in a case of another type, as OpenBLAS's must. */
static inline bool result_ran_unrounded(const struct case_result *result,
                                        const struct variant_result *row)
{
    return row->samples > 0 && row->facts.dtype != result->problem.dtype;
}

static inline bool result_ran_adapter_in_f32(const struct case_result *result,
                                             const struct variant_result *row)
{
    return row->samples > 0 && row->facts.adapter_dtype != result->problem.adapter_dtype;
}

/*
 * False for merged weights. They run the no-adapter kernel on another copy of W, so any difference
 * comes from where the two copies lie in memory.
 */
static inline bool overhead_is_meaningful(const struct variant_result *row)
{
    return row->variant.base && (row->samples == 0 || row->facts.parameters > 0);
}

/* The comparison that says most about a row. It may not exist. */
enum versus leading_versus(const struct variant_result *row);

/* True for a row without an adapter whose baseline has one: it gives a scale, not a verdict. */
bool result_is_reference(const struct case_result *result, const struct variant_result *row);

/* How much of the snapshot is in use: all that a copy needs. */
size_t snapshot_bytes(const struct snapshot *snapshot);

/* What limits the row: "compute", or a level of memory such as "L2". NULL if unknown. */
const char *roof_limit_name(const struct roof *roof);
const char *phase_name(enum phase phase);
const char *stop_name(enum stop stop);

#endif
