/* What a workload provides to the engine. */
#ifndef WORKLOADS_WORKLOAD_H
#define WORKLOADS_WORKLOAD_H

#include <loraprof/kernels.h>
#include <string.h>
#include <strings.h>

#include "base/arena.h"
#include "base/clock.h"
#include "cuda/module.h"
#include "workloads/implementation.h"
#include "workloads/operands/real_module.h"
#include "workloads/problem.h"
#include "workloads/providers/plugin/plugin_knobs.h"
#include "workloads/verify/mismatch.h"

enum { MAX_VARIANTS = 16, MAX_PROVIDERS = 8, VARIANT_NAME_SIZE = 32, KERNEL_NAME_SIZE = 64 };

struct plugin_source {
    const char *path; /* NULL for none */
    int copy;         /* a descriptor of one build, to load in place of the path; or 0 */
    bool is_previous; /* the build before another variant's, of the same path */
};

/* An implementation with its settings. */
struct variant {
    const struct implementation *implementation;
    const struct implementation *base, *unfused; /* see implementation_base(); or NULL */
    struct loraprof_settings settings;
    struct cuda_knobs gpu_knobs;
    char name[VARIANT_NAME_SIZE];
    struct plugin_source plugin;
    struct plugin_choices plugin_choices;
    bool is_tuned;    /* its settings are the tuner's */
    bool is_subject;  /* what the user asks about: named, or else our own kernel */
    bool is_stressed; /* runs while the case's stressors do */
};

static inline bool plugin_is_python(const char *path)
{
    const char *const suffix = strrchr(path, '.');
    return suffix && strcasecmp(suffix, ".py") == 0;
}

/* Whether the worker's Python helper makes its calls. */
static inline bool variant_runs_in_python(const struct variant *variant)
{
    return variant->plugin.path ? plugin_is_python(variant->plugin.path)
                                : variant->implementation->provider->runs_in_python;
}

/* What a variant runs, and what one call of it amounts to. */
struct variant_facts {
    char kernel[KERNEL_NAME_SIZE];
    enum dtype dtype;                 /* of the base weights that it really used */
    enum adapter_dtype adapter_dtype; /* likewise; the case's own if it has no adapter */
    double parameters;                /* of its adapters */
    double flops;
    double narrow_flops;                            /* those of them that are in 8 bits or bf16 */
    double weight_bytes, gradient_bytes, ewc_bytes; /* one copy of each */
    double activation_bytes;                        /* inputs and outputs */
    double read_bytes, written_bytes;               /* the least that a call must move */
    double rounding_error; /* as rel_error, but against unrounded operands; NaN for f32 */
    double pack_ns;        /* NaN if it packs nothing */
    double error_limit;    /* of rel_error */
    double timer_ns;       /* the cost or tick of a device's own timer; 0 where the clock is used */
    const char *weakness;  /* a literal: why its library is slower than it could be; or NULL */
    bool has_real_adapter;
    bool runs_dora_as_lora;   /* that adapter is DoRA's, and this runs it as plain LoRA */
    bool rotates_activations; /* in cold mode, as it does the state */
    bool has_unknown_peak;    /* it may use arithmetic units whose peak is not measured */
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

struct python_helper;

/* The machine, as far as a workload needs it. */
struct platform {
    const struct blas *blas;
    const struct clock *clock;
    const struct topology *topology; /* NULL for a simulated machine */
    size_t cache_bytes;              /* of the last level */
    const struct gpu_limits *gpu;    /* or NULL */
    struct python_helper *python;    /* the worker's, in a case that has rows in Python */
};

/* A provider that has rows in a case. */
struct provider_use {
    const struct provider *provider;
    unsigned roles;               /* 1 << role for each of those rows */
    void *state;                  /* its own, in a linear workload or as a guest */
    const struct workload *guest; /* or NULL */
};

/* One case, as its workload sees it. It outlives the operands, which may point to it. */
struct setup {
    const struct platform *platform;
    const struct problem *problem;
    const struct variant *variants;
    size_t variant_count;
    const struct real_module *real;
    const char *ggml;                    /* the folder of --ggml, or empty */
    struct plugin_knobs *declared_knobs; /* gets those of the first variant, if a plugin; or NULL */

    /* instance_open() fills in the rest. */
    const struct workload *workload;
    struct team *team; /* NULL on one thread */
    uint64_t draws;    /* of new inputs, so far */
    size_t use_count;
    struct provider_use uses[MAX_PROVIDERS]; /* in the order of providers/providers.c */
};

/* NULL if the provider has no row in the case. */
static inline const struct provider_use *setup_use(const struct setup *setup,
                                                   const struct provider *provider)
{
    for (size_t i = 0; i < setup->use_count; i++)
        if (setup->uses[i].provider == provider)
            return &setup->uses[i];
    return NULL;
}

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

static inline size_t burst_calls(const struct burst *burst)
{
    return burst->untimed_calls + burst->samples * burst->calls_per_sample;
}

/* The parts of a problem that matter to a workload. */
enum {
    VARIES_SHAPE = 1 << 0, /* in, out, rank and the cache mode */
    VARIES_BATCH = 1 << 1,
    VARIES_ADAPTERS = 1 << 2,
    VARIES_THREADS = 1 << 3,
    VARIES_DX = 1 << 4,
    VARIES_ADAPTER_DTYPE = 1 << 5,
    VARIES_LAYER = VARIES_SHAPE | VARIES_BATCH | VARIES_THREADS,
};

/*
 * The engine gives a workload `operands_bytes` of zeroed memory, and calls lay_out twice (see
 * arena.h), prepare, draw_inputs, then verify and describe for each variant, then rounds of timed
 * calls. Between rounds it calls draw_inputs and verify again, with the variants in the same order.
 * A workload without operands needs only describe.
 */
struct workload {
    const char *name;
    const char *summary;
    enum device device;
    unsigned varies;
    bool is_pointwise; /* on batch x out: no in, no rank, no adapter */
    unsigned dtypes;   /* 1 << dtype for each that it has */

    /* Its rows, the baseline first; or its bit in the providers' rows. Use workload_rows(). */
    const struct implementation *implementations;
    size_t implementation_count;
    unsigned linear_op;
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

/* A workload without number types runs in f32, whatever is asked. */
static inline bool workload_has_dtypes(const struct workload *workload)
{
    return workload->dtypes != 1u << DTYPE_F32;
}

#endif
