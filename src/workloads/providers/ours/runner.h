/* Runs our own kernels, on one thread or on a team. */
#ifndef WORKLOADS_PROVIDERS_OURS_RUNNER_H
#define WORKLOADS_PROVIDERS_OURS_RUNNER_H

#include "base/sizes.h"
#include "machine/team.h"
#include "workloads/providers/providers.h"

/* Rows for a table of implementations. The arguments are more of their members, such as `.call`. */
// clang-format off
#define ROW_TUNED(...) {"tuned", "loraprof's best kernel", &our_provider, __VA_ARGS__}
#define ROW_ON_ISA(name, title, isa, ...) \
    {name, "loraprof, in " title, &our_provider, RUNS_WHOLE, IMPL_ONE_ISA, isa, __VA_ARGS__}
#define ROWS_BY_ISA(...) \
    ROW_ON_ISA("scalar", "portable C", LORAPROF_ISA_SCALAR, __VA_ARGS__), \
    ROW_ON_ISA("avx2", "AVX2", LORAPROF_ISA_AVX2, __VA_ARGS__), \
    ROW_ON_ISA("avx512", "AVX-512", LORAPROF_ISA_AVX512, __VA_ARGS__), \
    ROW_ON_ISA("neon", "NEON", LORAPROF_ISA_NEON, __VA_ARGS__)
// clang-format on

static inline bool variant_is_ours(const struct variant *variant)
{
    return variant->implementation->provider == &our_provider;
}

struct kernel_runner {
    const struct setup *setup;
    char *scratch;
    size_t scratch_bytes; /* of each thread */
    float *shared;        /* room for x Aᵀ and dy B */
};

/* One thread's part of a call. */
typedef void kernel_job(const void *arguments, const struct loraprof_context *context);

/* With scratch for products of this rank, and if asked, for merging. */
void runner_lay_out(struct kernel_runner *runner, const struct setup *setup, struct arena *arena,
                    size_t rank, bool merges);

void runner_run_on_team(const struct kernel_runner *runner,
                        const struct loraprof_settings *settings, kernel_job *job,
                        const void *arguments);

static inline void runner_run(const struct kernel_runner *runner,
                              const struct loraprof_settings *settings, kernel_job *job,
                              const void *arguments)
{
    if (runner->setup->team)
        runner_run_on_team(runner, settings, job, arguments);
    else
        job(arguments, &(struct loraprof_context){*settings, 0, 1, runner->scratch});
}

/*
 * Where the threads share x Aᵀ, or NULL if each is better off working out its own. `splits_rows`
 * says that they could then take rows of their own.
 */
float *runner_team_h(const struct kernel_runner *runner, bool splits_rows);

static inline float *runner_shared_h(const struct kernel_runner *runner, bool splits_rows)
{
    return runner->setup->team ? runner_team_h(runner, splits_rows) : NULL;
}

/*
 * Within a job: this thread's share of h, and then a wait for the others'. Without an h, nothing.
 */
static inline void runner_shrink(const struct kernel_runner *runner,
                                 const struct loraprof_context *context,
                                 const struct loraprof_low_rank *step)
{
    if (!step->h)
        return;
    loraprof_shrink(context, step);
    team_barrier(runner->setup->team);
}

/*
 * The hint for a case whose calls each read so many bytes of weights. Prefetching W pays from L3
 * on, and prefetching an adapter alone only from memory.
 */
static inline bool runner_is_cached(const struct setup *setup, size_t bytes, bool has_w)
{
    return setup->problem->cache == CACHE_WARM &&
           bytes <= (has_w ? setup->problem->threads * MIB : setup->platform->cache_bytes / 2);
}

/* Names the instruction set. */
void describe_our_kernel(const struct variant *variant, struct variant_facts *facts);

/* The same for a matmul with W in facts->dtype, with its register tile. */
void describe_our_matmul(const struct variant *variant, size_t rows, bool is_cached,
                         struct variant_facts *facts);

#endif
