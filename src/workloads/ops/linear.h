/*
 * A linear layer with an adapter: the workloads forward, layer and dora. This side holds the plain
 * operands and the right answers. Each provider keeps the weights in its own form, in its own
 * state.
 */
#ifndef WORKLOADS_OPS_LINEAR_H
#define WORKLOADS_OPS_LINEAR_H

#include "workloads/operands/ring.h"
#include "workloads/providers/providers.h"
#include "workloads/verify/reference.h"

/* For an implementation's `linear_ops`. */
enum { IN_FORWARD = 1 << 0, IN_LAYER = 1 << 1, IN_DORA = 1 << 2 };

// clang-format off
#define LINEAR_ROW(provider, ops, name, summary, role, kind, function) \
    {name, summary, &(provider), role, kind, .linear_ops = (ops), .call = (function)}
// clang-format on

/* What y should hold after a call. */
enum linear_answer {
    ANSWER_BASE,   /* x Wᵀ */
    ANSWER_WHOLE,  /* (x Wᵀ + s (x Aᵀ) Bᵀ) x gains */
    ANSWER_MERGED, /* x times the merged weights; in f32 that is ANSWER_WHOLE */
    ANSWER_ADDED,  /* y + s (x Aᵀ) Bᵀ */
    ANSWER_COUNT
};

struct linear {
    const struct setup *setup;
    const struct problem *problem;
    unsigned op; /* one of IN_FORWARD, IN_LAYER and IN_DORA */
    float *x, *y;
    float *a, *b;  /* row-major; the user's own where there are any */
    float *gains;  /* DoRA's, or NULL */
    struct ring w; /* in f32; see linear_w() */
    bool is_w_transposed;

    /* Providers have no use for the rest. */
    bool has_real_adapter;
    struct reference answers[ANSWER_COUNT];
    float *rounded_x, *rounded_rows; /* scratch for working out `rounded` below */
    struct provider_progress {
        bool is_prepared;
        uint64_t draws;                         /* of inputs, that it has been told of */
        struct reference rounded[ANSWER_ADDED]; /* the answers with its own rounding of W and x */
    } progress[MAX_PROVIDERS];                  /* by place in setup->uses */
};

/*
 * How a provider takes part. Its state starts as `state_bytes` of zeros. `roles` has 1 << role for
 * each of its rows in the case, so that it need make only what those use.
 */
struct linear_provider {
    const struct implementation *rows;
    size_t row_count;
    size_t state_bytes;
    unsigned dtypes; /* 1 << dtype for each type of W that it has; it runs any other in f32 */
    bool has_16_bit_adapters; /* otherwise it runs the same values in f32 */
    bool reads_plain_w; /* it multiplies by linear->w itself, which then has its cold copies */

    /* Optional. Whether it runs a model's own type of this name, which is no enum dtype. */
    bool (*has_stored_type)(const char *name);

    /* Called twice: see arena.h. */
    void (*lay_out)(void *state, struct linear *linear, unsigned roles, struct arena *arena);

    /* An external provider's is called as its first row is verified, and fails only its rows. */
    bool (*prepare)(void *state, struct error *error);

    /* Optional. x has changed, and the rows are about to be verified again. */
    void (*draw_inputs)(void *state);

    /*
     * Optional, in place of a row's `call` when it is verified. It may report a fault that y does
     * not show, as a wrong merge. y is not compared after a row that only merges.
     */
    bool (*run_once)(void *state, const struct variant *variant, struct mismatch *mismatch,
                     struct error *error);

    /*
     * For types other than f32: rows of W, or of the merged W, and a row of x, as it rounds them.
     */
    void (*read_weights)(const void *state, bool is_merged, size_t first, size_t count,
                         float *rows);
    void (*round_inputs)(const void *state, const float *x, size_t count, float *rounded);

    /*
     * Gives the kernel's name, `weight_bytes` and `pack_ns`. If its weights are not of the
     * types in `facts`, it gives their `read_bytes` too.
     */
    void (*describe)(const void *state, const struct variant *variant, struct variant_facts *facts);

    void (*release)(void *state); /* optional; it is called even if prepare was not */
};

static inline struct loraprof_matrix linear_w(const struct linear *linear)
{
    const struct loraprof_matrix stored =
        row_major(ring_first(&linear->w),
                  linear->is_w_transposed ? linear->problem->out : linear->problem->in);
    return linear->is_w_transposed ? transposed(stored) : stored;
}

static inline struct reference_adapter linear_adapter(const struct linear *linear)
{
    const struct problem *const problem = linear->problem;
    return (struct reference_adapter){row_major(linear->a, problem->in),
                                      row_major(linear->b, problem->rank),
                                      (double)problem_scale(problem)};
}

/* Whether any of these roles reads W, merged or not; and whether any reads A and B. */
bool linear_reads_w(const struct linear *linear, unsigned roles);
bool linear_reads_adapter(unsigned roles);

/* The type that the provider holds W in. */
enum dtype linear_dtype(const struct linear *linear, const struct linear_provider *provider);

static inline enum adapter_dtype linear_adapter_dtype(const struct linear *linear,
                                                      const struct linear_provider *provider)
{
    return provider->has_16_bit_adapters ? linear->problem->adapter_dtype : ADAPTER_F32;
}

/*
 * How many copies of the adapter a row goes through. RUNS_ADAPTER needs copies of its own, so that
 * the adapter is as cold when it runs alone as when it runs after W.
 */
size_t linear_adapter_copies(const struct linear *linear, const struct provider *provider,
                             enum row_role role);

/* A `round_inputs` for a provider whose only other type is bf16. */
void linear_round_inputs_to_bf16(const void *state, const float *x, size_t count, float *rounded);

/* Multiplies y by DoRA's gains, for a provider that has no routine for it. Without any, nothing. */
void linear_apply_gains(const struct linear *linear);

#endif
