/* One row's plugin, loaded and prepared for its case, in C or in Python. */
#ifndef WORKLOADS_PROVIDERS_PLUGIN_KERNEL_H
#define WORKLOADS_PROVIDERS_PLUGIN_KERNEL_H

#include "workloads/providers/plugin/operands.h"
#include "workloads/providers/plugin/plugin_file.h"

struct plugin_kernel {
    const struct plugin_language *language; /* NULL until it is loaded */
    const struct variant *variant;
    struct plugin_operands *operands;
    char name[KERNEL_NAME_SIZE];
    double pack_ns; /* of its prepare(), or NaN */
    uint64_t calls; /* so far; this also chooses the next call's window of inputs */
    double slack;   /* see call_check_run() */

    /* Only a shared library has these. */
    struct plugin_library library;
    struct arena states; /* one for each copy of the weights */
    size_t state_stride;
};

struct plugin_language {
    /* Sets the kernel's name and pack_ns, and gives the knobs that it declares. */
    bool (*load)(struct plugin_kernel *kernel, struct plugin_knobs *knobs, struct error *error);

    /* Makes the calls, and gives each sample's nanoseconds per call. It checks nothing. */
    bool (*run)(struct plugin_kernel *kernel, struct burst burst, double *sample_ns,
                struct error *error);
};

extern const struct plugin_language plugin_in_c, plugin_in_python;

/* For a crash's report: the function of a library that was entered last, as "prepare"; or NULL. */
const char *plugin_running_function(void);

/* Loads the variant's plugin into a zeroed kernel. */
bool plugin_kernel_load(struct plugin_kernel *kernel, const struct variant *variant,
                        struct plugin_operands *operands, struct error *error);

/* One call whose time does not matter. */
bool plugin_kernel_call(struct plugin_kernel *kernel, struct error *error);

/* Calls that have been made, and not yet checked. */
struct plugin_calls {
    struct burst burst;
    uint64_t first; /* how many came before them */
    size_t first_copy;
};

/* Fails on a wrong result, and else leaves the outputs ready for more calls. */
typedef bool plugin_check(void *context, struct plugin_kernel *kernel, struct plugin_calls calls,
                          struct error *error);

/* Times a burst in parts, and checks each. Every call has an input of its own. */
bool plugin_kernel_time(struct plugin_kernel *kernel, const struct burst *burst, double *sample_ns,
                        plugin_check *check, void *context, struct error *error);

/* Judges a mismatch in the sum of `count` calls, which came after `first` others. */
bool plugin_judge_calls(const struct mismatch *mismatch, uint64_t first, size_t count,
                        struct error *error);

/* The row of `backward`, which has operands of its own. */
extern const struct workload plugin_backward_guest;

#endif
