/* What a workload provides to the engine. */
#ifndef WORKLOADS_WORKLOAD_H
#define WORKLOADS_WORKLOAD_H

#include <loraprof/kernels.h>

#include "base/arena.h"
#include "base/clock.h"
#include "cuda/module.h"
#include "workloads/operands/real_module.h"
#include "workloads/problem.h"
#include "workloads/verify/mismatch.h"

enum { MAX_VARIANTS = 16, VARIANT_NAME_SIZE = 32, KERNEL_NAME_SIZE = 64 };

struct burst;
struct variant;

enum implementation_kind {
    IMPL_DEFAULT, /* measured unless the user names others */
    IMPL_ONE_ISA, /* named after an instruction set, and measured on request */
    IMPL_PROBE,   /* timed only to inform a decision, and never shown as a row */
    IMPL_PLUGIN,  /* stands for any kernel of the user's */
};

struct implementation {
    const char *name;
    const char *summary;
    enum implementation_kind kind;
    enum loraprof_isa isa; /* for IMPL_ONE_ISA */
    unsigned uses;         /* the operands that it needs, in the workload's own terms */
    bool is_on_request;    /* for a probe that not every decision needs */
    const char *alias;     /* another name that selects it */
    const char *bare;      /* the implementation that is this one without the adapter */
    const char *unfused;   /* the one that does the same steps in separate passes */
    void (*call)(void *operands, const struct variant *variant);

    /* In place of `call`, for a kernel whose timed calls are checked too. Fails on a wrong one. */
    bool (*time_checked)(void *operands, const struct variant *variant, const struct burst *burst,
                         double *sample_ns, struct error *error);
};

/* False for our own kernels, and for plugins. */
bool implementation_uses_blas(const struct implementation *implementation);

struct plugin_source {
    const char *path; /* NULL for none */
    int copy;         /* a descriptor of one build, to load in place of the path; or 0 */
    bool is_previous; /* the build before another variant's, of the same path */
};

/* An implementation with its settings. */
struct variant {
    const struct implementation *implementation;
    struct loraprof_settings settings;
    struct cuda_knobs gpu_knobs;
    char name[VARIANT_NAME_SIZE];
    struct plugin_source plugin;
    bool is_tuned;       /* its settings are the tuner's */
    bool is_subject;     /* what the user asks about: named, or else our own kernel */
    bool is_antagonised; /* runs while the case's antagonists do */
};

/* What a variant runs, and what one call of it amounts to. */
struct variant_facts {
    char kernel[KERNEL_NAME_SIZE];
    enum dtype dtype;  /* of the base weights that it really used */
    double parameters; /* of its adapters */
    double flops;
    double integer_flops;                           /* those of them that are 8-bit products */
    double weight_bytes, gradient_bytes, ewc_bytes; /* one copy of each */
    double activation_bytes;                        /* inputs and outputs */
    double read_bytes, written_bytes;               /* the least that a call must move */
    double rounding_error; /* as rel_error, but against unrounded operands; NaN for f32 */
    double pack_ns;        /* NaN if it packs nothing */
    double error_limit;    /* of rel_error */
    double timer_ns;       /* the cost or tick of a device's own timer; 0 where the clock is used */
    bool has_real_adapter;
    bool lacks_gains;         /* that adapter is DoRA's, and this runs it as plain LoRA */
    bool rotates_activations; /* in cold mode, as it does the state */
    unsigned weights_id;      /* equal for variants that read the same memory, plugins apart */
};

static inline double facts_state_bytes(const struct variant_facts *facts)
{
    return facts->weight_bytes + facts->gradient_bytes + facts->ewc_bytes;
}

/* What cold mode rotates, and a warm call hopes to find in the cache. */
static inline double facts_rotated_bytes(const struct variant_facts *facts)
{
    return facts_state_bytes(facts) + (facts->rotates_activations ? facts->activation_bytes : 0);
}

/* Zeroed means unknown. */
struct gpu_limits {
    struct cuda_ceilings ceilings;
    size_t l2_bytes;
};

/* The machine, as far as a workload needs it. */
struct platform {
    const struct blas *blas;
    const struct clock *clock;
    const struct topology *topology; /* NULL for a simulated machine */
    size_t cache_bytes;              /* of the last level */
    const struct gpu_limits *gpu;    /* or NULL */
};

/* It outlives the operands, which may point to it. */
struct setup {
    const struct platform *platform;
    const struct problem *problem;
    const struct variant *variants;
    size_t variant_count;
    const struct real_module *real;
    struct team *team; /* NULL on one thread */
    uint64_t draws;    /* of new inputs, so far */
};

/* For an operand that changes with each draw of inputs. */
static inline uint64_t setup_input_seed(const struct setup *setup, enum operand operand)
{
    return problem_seed(setup->problem, operand) ^ setup->draws << 32;
}

/* Calls in a row of one variant: first the untimed ones, then samples of one or more each. */
struct burst {
    size_t untimed_calls;
    size_t samples;
    size_t calls_per_sample;
};

/* The parts of a problem that matter to a workload. */
enum {
    VARIES_SHAPE = 1 << 0, /* in, out, rank and the cache mode */
    VARIES_BATCH = 1 << 1,
    VARIES_ADAPTERS = 1 << 2,
    VARIES_THREADS = 1 << 3,
    VARIES_DX = 1 << 4,
    VARIES_LAYER = VARIES_SHAPE | VARIES_BATCH | VARIES_THREADS,
};

/*
 * The engine gives a workload `operands_bytes` of zeroed memory, and calls lay_out twice (see
 * arena.h), prepare, draw_inputs, then verify and describe for each variant, then the variants in
 * turns. Between turns it calls draw_inputs and verify again, with the variants in the same order.
 * A workload without operands needs only describe.
 */
struct workload {
    const char *name;
    const char *summary;
    enum device device;
    unsigned varies;
    bool is_pointwise;                            /* on batch x out: no in, no rank, no adapter */
    unsigned dtypes;                              /* 1 << dtype for each that it has */
    const struct implementation *implementations; /* the baseline first */
    size_t implementation_count;
    const struct implementation *plugin; /* NULL if it takes none */
    size_t operands_bytes;

    void (*lay_out)(void *operands, const struct setup *setup, struct arena *arena);
    bool (*prepare)(void *operands, struct error *error); /* optional */

    /* Optional: makes new inputs from setup_input_seed(), and works out their right answers. */
    void (*draw_inputs)(void *operands);

    /* Runs the variant once, and compares with the reference. Fails only if it cannot run. */
    bool (*verify)(void *operands, const struct variant *variant, struct mismatch *mismatch,
                   struct error *error);

    /* Follows the variant's verify. `facts` arrives zeroed, but for NaNs and defaults. */
    void (*describe)(const void *operands, const struct variant *variant,
                     struct variant_facts *facts);

    /* Optional, for a device with its own timer: gives each sample's nanoseconds per call. */
    bool (*time_burst)(void *operands, const struct variant *variant, const struct burst *burst,
                       double *sample_ns, struct error *error);

    /* Optional: frees what prepare took beyond the arena, even if prepare failed. */
    void (*release)(void *operands);
};

static inline bool workload_has_rank(const struct workload *workload)
{
    return workload->varies & VARIES_SHAPE && !workload->is_pointwise;
}

/* One that has not runs in f32, whatever is asked. */
static inline bool workload_has_dtypes(const struct workload *workload)
{
    return workload->dtypes != 1u << DTYPE_F32;
}

#endif
