/*
 * Users' kernels in a case: their operands, their state, and checked calls to them. Their weights
 * and inputs are read-only, and all their operands are fenced, so a stray access is blamed on the
 * plugin that made it.
 */
#ifndef WORKLOADS_PROVIDERS_PLUGIN_PLUGINS_H
#define WORKLOADS_PROVIDERS_PLUGIN_PLUGINS_H

#include <loraprof/plugin.h>

#include "workloads/operands/fenced.h"
#include "workloads/operands/ring.h"
#include "workloads/verify/call_check.h"

struct plugins {
    const struct setup *setup;
    bool has_w;
    struct fenced weights, inputs, y;
    struct ring copies; /* within `weights`; each holds A, B and then W */
    struct call_check check;
    struct plugin {
        loraprof_kernel *kernel; /* NULL until it is loaded */
        bool splits_work;
        char name[KERNEL_NAME_SIZE];
        struct arena arena; /* a state for each copy of the weights */
        size_t state_stride;
        double pack_ns;
        uint64_t calls, checked_calls;
        double slack;       /* see call_check_run() */
    } loaded[MAX_VARIANTS]; /* by variant */
};

void plugins_lay_out(struct plugins *plugins, const struct setup *setup, struct arena *arena,
                     bool has_w);

/* Call plugins_close() even if this fails. */
bool plugins_open(struct plugins *plugins, struct loraprof_matrix a, struct loraprof_matrix b,
                  struct loraprof_matrix w, struct error *error);
void plugins_close(struct plugins *plugins);

/* Makes new inputs for the timed calls, and keeps `x` for plugins_try(). */
void plugins_draw_inputs(struct plugins *plugins, const float *x);

/* Calls the variant's plugin on that x and this y. The first time, it loads and prepares it. */
bool plugins_try(struct plugins *plugins, const struct variant *variant, float *y,
                 struct error *error);

/* As instance_time(). Each call has a new input, and the results are checked between samples. */
bool plugins_time(struct plugins *plugins, const struct variant *variant, const struct burst *burst,
                  double *sample_ns, struct error *error);

void plugins_describe(const struct plugins *plugins, const struct variant *variant,
                      struct variant_facts *facts);

/* For a crash's report: the function of a plugin that was entered last, as "prepare", or NULL. */
const char *plugins_running_function(void);

/* And what a fault on this address means, as "it wrote to B, ...". False if it is no operand's. */
bool plugins_explain_fault(const void *address, char *text, size_t size);

#endif
