/* A row of a case: who provides it, what it computes, and how it is called. */
#ifndef WORKLOADS_IMPLEMENTATION_H
#define WORKLOADS_IMPLEMENTATION_H

#include <loraprof/kernels.h>

#include "base/error.h"

struct burst;
struct linear_provider;
struct variant;
struct workload;

/* Whose code a row runs. providers/providers.c lists them. */
struct provider {
    const char *name;  /* of its rows in `model` */
    const char *title; /* for a heading or a sentence */
    bool is_blas;      /* the library that a device's facts describe */

    /* The user's code, loaded only in a child process, so that a crash is just an error row. */
    bool is_external;

    bool is_runtime; /* people serve with it, so `model` answers for it where it is named */

    bool runs_in_python;

    /* Optional. Its row's turn is over, and its threads must leave their CPUs. */
    void (*rest)(void *state);

    /* Its rows of forward, layer and dora. */
    const struct linear_provider *linear;

    /*
     * Other workloads list their rows themselves, and a provider joins one as a guest: a workload
     * of the same name, with operands of its own. A guest has no `prepare` and no `draw_inputs`.
     * It does both as it verifies, so that a fault fails only its row. The list ends with NULL.
     */
    const struct workload *const *guests;
};

/* What a row computes. */
enum row_role {
    RUNS_WHOLE,     /* all that the workload asks for */
    RUNS_UNFUSED,   /* the same, in a pass for each step */
    RUNS_BASE,      /* the layer without its adapter */
    RUNS_MERGED,    /* the layer on weights that have the adapter merged in */
    RUNS_ADAPTER,   /* the adapter without its layer */
    RUNS_MERGE,     /* one merge of the adapter into the weights */
    RUNS_FOR_SCALE, /* x Wᵀ, beside a workload that has no W */
    RUNS_BACKWARD,  /* the backward pass of a training step's operation */
    ROW_ROLE_COUNT
};

/* When a row is measured. */
enum implementation_kind {
    IMPL_DEFAULT,    /* unless the user names others */
    IMPL_ON_REQUEST, /* when the user names it */
    IMPL_ONE_ISA,    /* likewise; it is our kernel on one instruction set */
    IMPL_PROBE,      /* when advice needs its time; it is never shown as a row */
    IMPL_PLUGIN,     /* for each --plugin */
};

struct implementation {
    const char *name;
    const char *summary; /* whose code runs what, in 28 characters at most: it labels the row */
    const struct provider *provider;
    enum row_role role;
    enum implementation_kind kind;
    enum loraprof_isa isa; /* for IMPL_ONE_ISA */
    const char *alias;     /* another name that selects it */
    unsigned linear_ops;   /* for a linear provider's row: the workloads that have it */
    unsigned cuda_method;  /* for a GPU's row */

    /* `state` is the provider's own, if it has any, and else the workload's operands. */
    void (*call)(void *state, const struct variant *variant);

    /* In place of `call`, for a row that times its own calls. A failure fails only that row. */
    bool (*time_checked)(void *state, const struct variant *variant, const struct burst *burst,
                         double *sample_ns, struct error *error);
};

#endif
