/*
 * Places each row under the machine's ceilings. They are measured between the case's own rounds,
 * on its own memory and threads, so that they see the machine as the kernels do. A GPU's are
 * measured once, before its first case.
 */
#ifndef ENGINE_ROOFLINE_H
#define ENGINE_ROOFLINE_H

#include "engine/result.h"
#include "workloads/instance.h"

/* The best trials so far. Zeroed means none. */
struct roofline {
    unsigned trials, turns;         /* a turn is a chance to take trials */
    double float_peak, narrow_peak; /* GFLOP/s */
    int64_t cpu_ns, wall_ns;        /* of all the trials */
    struct {
        double gbps;
        unsigned pattern;
    } reads[MAX_VARIANTS];
};

/* Call it after each round. It takes trials after the first few, and then now and again. */
void roofline_measure(struct roofline *roofline, const struct instance *instance,
                      const struct case_result *result);

/* Fills in each row's `roof`, once there have been trials enough. */
void roofline_place(const struct roofline *roofline, const struct platform *platform,
                    struct case_result *result);

/* Places the rows for the last time, after more trials if a row is above its ceiling. */
void roofline_finish(struct roofline *roofline, const struct instance *instance,
                     struct case_result *result);

/* The share of the trials' time in which they had the CPU. The ceilings may be as much too low. */
static inline double roofline_cpu_share(const struct roofline *roofline)
{
    return roofline->cpu_ns < roofline->wall_ns
               ? (double)roofline->cpu_ns / (double)roofline->wall_ns
               : 1;
}

/* True once the ceilings have had so many trials that a row far above them must be wrong. */
bool roofline_is_final(const struct roofline *roofline);

/* In a disturbed case, a row above its ceiling shows that they are too low: drops them all. */
void roofline_drop_if_disturbed(struct case_result *result);

#endif
