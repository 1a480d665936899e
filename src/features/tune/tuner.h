/*
 * The tuner measures each case of a plan, tries the knobs in turn, and keeps the changes that are
 * proved faster. With --watch, it then rechecks them.
 */
#ifndef FEATURES_TUNE_TUNER_H
#define FEATURES_TUNE_TUNER_H

#include "engine/plan.h"
#include "features/tune/knobs.h"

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

/* What one run of a case shows before it is tuned: its roofline limit, and the room to improve. */
struct observation {
    struct opportunity opportunities[OPPORTUNITY_COUNT];
    struct roof roof;
    double median_ns;
    double most_gain; /* an estimate: the gain that would reach the roofline; or NaN */
};

struct observation observation_of(const struct case_result *result, size_t cpus);

/* "high", "medium" or "low". */
const char *opportunity_severity_name(const struct opportunity *opportunity);

enum step_status { STEP_TESTING, STEP_KEPT, STEP_ROLLED_BACK, STEP_FAILED };

extern const char *const step_status_names[];

/* A change that was tried, or a check on those that were kept. */
struct tuner_step {
    const struct workload *workload;
    struct problem problem;
    const char *knob; /* or "combined", or "all" for a check */
    char from[96], to[96];
    struct tunables before, after;
    const char *reason, *risk; /* why it was proposed; NULL for a check */
    double most_gain;          /* an estimate: the gain that would reach the roofline */
    struct estimate gain;      /* the speedup, less 1 */
    double stability;          /* for a check: 1 - the CV of its speedups so far; or NaN */
    enum step_status status;
    char outcome[160]; /* why it has that status */
    bool is_undone;    /* it was kept, and a later step took it back */
};

/* True if `from` and `to` are lists of "name=value", and not the values of one knob. */
bool tuner_step_lists_knobs(const struct tuner_step *step);

struct tuner_rules {
    const struct knob *knobs;
    double min_gain;
    int64_t watch_ns; /* between checks on kept settings; 0 to end without them */
    bool is_fresh;    /* forget what was rejected or vetoed */
    size_t cpus;
    const struct tunables *start; /* in place of the defaults, or NULL */
};

enum tuner_stage { TUNER_OBSERVING, TUNER_TRYING, TUNER_PROVING, TUNER_WATCHING, TUNER_DONE };

/* Set the first five members, and zero the rest. Callers may read any member. */
struct tuner {
    const struct plan *plan;
    struct tuner_rules rules;
    struct tunings *tunings;
    void (*store)(void *context, const struct tuning *tuning); /* after each change; or NULL */
    void *context;

    /* If the plan has a plugin, its knobs are searched. What is found for them is never stored. */
    struct tuned_plugin {
        struct plugin_source source;  /* a caller may set `copy`; `path` is NULL without a plugin */
        struct plugin_knobs declared; /* known once a case has been observed */
        struct knob knobs[MAX_KNOBS + 1];
        struct tunings tunings;
    } plugin;

    enum tuner_stage stage;
    size_t taken, case_index;
    struct case_spec spec;  /* of that case: our kernel alone, or the plugin */
    struct tunables origin; /* the defaults */
    struct tuning tuning;
    struct observation observation;
    size_t skipped;   /* changes to this case that an earlier run had rejected */
    bool has_skipped; /* any, in any case */

    struct search {
        const struct knob *order[MAX_KNOBS + 1];
        size_t next_knob, passes;
        bool has_kept, has_kept_in_pass, has_combined, has_widened;
        struct tunables combined; /* the settings, with each small gain */
        size_t small_gains;
        double first_gain; /* the gain of its kept settings when the search began */
    } search;

    struct tuner_step trials[MAX_KNOB_VALUES]; /* being measured */
    size_t trial_count, wins;
    bool discards_result; /* the running case is for a trial that was vetoed */

    bool skips_delay;         /* this check starts without waiting for watch_ns */
    struct moments *speedups; /* of each case's kept settings, in checks */
    struct tuner_step *log;
    size_t log_count, dropped_steps; /* steps in `log`; and older ones that were dropped */
    struct error error;              /* why it ended early, or empty */
};

/*
 * The cases need a single worker. Call it once, and call tuner_free() even if it fails. The tuner
 * must not move afterwards.
 */
bool tuner_start(struct tuner *tuner, struct case_source *cases, struct error *error);
void tuner_free(struct tuner *tuner);

/* The plugin's file without its folder, safe to print. Empty if our own kernels are tuned. */
struct remark tuner_plugin_name(const struct tuner *tuner);

/* Bars the values under trial from their case, until a fresh search. False if there are none. */
bool tuner_veto(struct tuner *tuner);

/* Undoes and vetoes a kept step, and undoes later steps of its case. False if it was not kept. */
bool tuner_undo(struct tuner *tuner, size_t step);

/* Sets the time between checks. After the search, they then start at once; 0 ends them. */
void tuner_watch(struct tuner *tuner, int64_t watch_ns);

/* A row's speedup over the first row, less 1. */
struct estimate tuner_gain_of(const struct variant_result *row);

/* The knob's trial with the greatest gain on the tuner's case, or NULL. */
const struct tuner_step *tuner_best_step(const struct tuner *tuner, const struct knob *knob);

/* The newest trial of the knob at this value on the tuner's case, or NULL. */
const struct tuner_step *tuner_last_step(const struct tuner *tuner, const struct knob *knob,
                                         size_t value);

/* From the newest check on the tuner's case that has one, or NaN. */
double tuner_last_stability(const struct tuner *tuner);

/* What is kept for one of the plan's cases, or NULL. */
const struct tuning *tuner_kept(const struct tuner *tuner, size_t case_index);

#endif
