/* From the names that the user gave to the variants of a case. */
#ifndef ENGINE_VARIANT_SELECTION_H
#define ENGINE_VARIANT_SELECTION_H

#include "engine/case.h"

enum { MAX_NAMED_VARIANTS = 12, MAX_PLUGINS = 4 };

/* The implementations that the user asks for, whatever the workload. */
struct variant_selection {
    char names[MAX_NAMED_VARIANTS][VARIANT_NAME_SIZE];
    size_t count;                     /* 0 for each workload's defaults */
    char baseline[VARIANT_NAME_SIZE]; /* empty for each workload's own */
    enum loraprof_isa isa;
    bool with_probes;           /* add whatever a decision needs */
    char *plugins[MAX_PLUGINS]; /* paths, on the heap: plan_free() frees them */
    size_t plugin_count;
};

/*
 * Fills in the variants of spec->workload. Names that this workload lacks are passed over, and
 * if it lacks them all, it gets its defaults.
 */
void selection_apply(const struct variant_selection *selection, struct case_spec *spec);

/* These add a row or probe of the case's workload. They return NULL if it has none, or no room. */
struct variant *case_add_implementation(struct case_spec *spec, const struct implementation *row,
                                        enum loraprof_isa isa);
struct variant *case_add_named(struct case_spec *spec, const char *name, enum loraprof_isa isa);

/* Adds a plugin after the other rows, named after its file. NULL if there is no room for it. */
struct variant *case_add_plugin(struct case_spec *spec, struct plugin_source source);

/* Whether --impl or --baseline names one of the provider's rows of the layer. */
bool selection_names(const struct variant_selection *selection, const struct provider *provider);

/* Whether it has torch's rows, or a plugin in Python. */
bool selection_needs_python(const struct variant_selection *selection);

/* Fails on a name that none of the workloads has, or that this CPU cannot run. */
bool selection_check(const struct variant_selection *selection,
                     const struct workload *const *workloads, size_t workload_count,
                     struct error *error);

#endif
