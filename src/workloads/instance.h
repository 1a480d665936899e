/* A workload with its operands made, ready to be verified and timed. */
#ifndef WORKLOADS_INSTANCE_H
#define WORKLOADS_INSTANCE_H

#include "workloads/workload.h"

/* A workload's operands, from their size to their release. It must not move while it is open. */
struct instance {
    const struct workload *workload;
    struct setup setup;
    struct arena arena;
    void *operands;
};

/* What instance_open() would map. */
bool instance_bytes(const struct workload *workload, const struct setup *setup, size_t *bytes,
                    struct error *error);

/* Call instance_close() even if this fails. */
bool instance_open(struct instance *instance, const struct workload *workload,
                   const struct setup *setup, struct error *error);
void instance_close(struct instance *instance);

/* Fails on a variant that cannot run or gives a wrong result. `rel_error` may stay NaN. */
bool instance_verify(struct instance *instance, const struct variant *variant,
                     struct variant_facts *facts, double *rel_error, struct error *error);

/* Call it before the variants are verified again. */
void instance_draw_inputs(struct instance *instance);

/* For a variant that has passed before. `rel_error` keeps the largest so far. */
bool instance_verify_again(struct instance *instance, const struct variant *variant,
                           double error_limit, double *rel_error, struct error *error);

/* Gives each sample's nanoseconds per call. */
bool instance_time(struct instance *instance, const struct variant *variant,
                   const struct burst *burst, double *sample_ns, struct error *error);

#endif
