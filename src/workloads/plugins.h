/* Users' kernels in a case: their row-major weights, their state, and calls to them. */
#ifndef WORKLOADS_PLUGINS_H
#define WORKLOADS_PLUGINS_H

#include <loraprof/plugin.h>

#include "workloads/ring.h"

struct plugins {
    const struct setup *setup;
    bool has_w;
    struct ring weights; /* a copy holds A, B and then W */
    struct plugin {
        loraprof_kernel *kernel;
        bool splits_work;
        char name[KERNEL_NAME_SIZE];
        struct arena arena; /* a state for each copy of the weights */
        size_t state_stride;
        double pack_ns;
    } loaded[MAX_VARIANTS]; /* by variant */
};

void plugins_lay_out(struct plugins *plugins, const struct setup *setup, struct arena *arena,
                     bool has_w);
void plugins_fill(struct plugins *plugins, struct loraprof_matrix a, struct loraprof_matrix b,
                  struct loraprof_matrix w);

/*
 * Loads and prepares the variant's plugin, and calls it once on copies of x and y that lie against
 * guard pages, so that a stray access is its own fault and not its neighbour's.
 */
bool plugins_try(struct plugins *plugins, const struct variant *variant, const float *x, float *y,
                 struct error *error);

void plugins_call(struct plugins *plugins, const struct variant *variant, const float *x, float *y);
void plugins_describe(const struct plugins *plugins, const struct variant *variant,
                      struct variant_facts *facts);

#endif
