/* The state of a case being measured, which the sampler's files share. */
#ifndef ENGINE_SAMPLING_H
#define ENGINE_SAMPLING_H

#include "base/random.h"
#include "engine/pacing.h"
#include "engine/roofline.h"
#include "engine/sampler.h"
#include "engine/variant_stats.h"
#include "engine/window.h"

struct sampler {
    const struct case_spec *spec;
    const struct sampler_link *link;
    struct snapshot *snapshot;
    struct case_result *result;
    struct instance instance;
    struct random order;
    int64_t published_ns;
    int64_t waited_ns; /* in pauses and cool-downs */

    struct {
        int64_t began_ns;                                     /* by sampler_active_ns() */
        double check_ns[MAX_VARIANTS], call_ns[MAX_VARIANTS]; /* rough; 0 until known */
        double part_done; /* of the variant's warm-up or the round that is under way */
    } start;

    struct arena arena;
    struct variant_stats *all_stats;
    struct roofline roofline;
    struct round_samples round[MAX_VARIANTS];
    struct pacing pacing; /* has no passes until it is planned */

    bool has_counters;
    struct counters counters;

    void *stressors_buffer;
    struct stressors *stressors; /* or NULL */

    int64_t verify_at_ns, move_at_ns; /* when the next verification and move of operands are due */

    int64_t began_ns, began_active_ns; /* of the first round */
    struct round_totals totals;
    struct window window;
    struct open_period *period;
    struct usage period_usage;
    int64_t period_sampled_ns;
};

static inline int64_t sampler_now(const struct sampler *sampler)
{
    return clock_now(sampler->link->platform->clock);
}

/* A clock that stands still in pauses. */
static inline int64_t sampler_active_ns(const struct sampler *sampler)
{
    return sampler_now(sampler) - sampler->waited_ns;
}

static inline bool sampler_is_watched(const struct sampler *sampler)
{
    return atomic_load(&sampler->link->control->watching);
}

static inline struct sensor_snapshot sampler_sensors(const struct sampler *sampler)
{
    return seqlock_read(&sampler->link->control->seqlock);
}

static inline bool sampler_is_cancelled(const struct sampler *sampler)
{
    return atomic_load(&sampler->link->control->cancelled);
}

static inline bool sampler_is_paused(const struct sampler *sampler)
{
    return sampler_is_cancelled(sampler) || atomic_load(&sampler->link->control->paused);
}

/* At once if the phase changes, and otherwise if it is time to. */
void sampler_publish(struct sampler *sampler, enum phase phase);

/* Waits while the user has paused or the machine cools. False if the case is cancelled. */
bool sampler_wait(struct sampler *sampler);

/* Asks the guard. If so, call sampler_wait(). */
bool sampler_must_cool(struct sampler *sampler);

/* Fails only if the whole case does. A wrong result fails that variant, and voids `sample_ns`. */
bool sampler_time(struct sampler *sampler, size_t variant, const struct burst *burst,
                  double *sample_ns, struct error *error);

/* A variant that fails these loses its times and its comparisons. A repeat draws new inputs. */
void verification_first(struct sampler *sampler);
void verification_repeat(struct sampler *sampler);

/* Fails once no row is left to time. */
bool verification_has_rows(const struct sampler *sampler, struct error *error);

/* The first notes where the case has got to, and the second what that leaves. */
void start_enter(struct sampler *sampler, enum start_step step, size_t done, size_t count);
void start_estimate(struct sampler *sampler);

/* Warms up, then runs rounds until the case ends or something breaks the run. */
bool rounds_run(struct sampler *sampler, struct error *error);

/* The energy phase: each row alone, then the machine idle. */
bool metering_run(struct sampler *sampler, struct error *error);

#endif
