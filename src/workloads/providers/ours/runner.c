#include "workloads/providers/ours/runner.h"

#include "base/text.h"
#include "kernels/tiling.h"

struct team_call {
    const struct kernel_runner *runner;
    const struct loraprof_settings *settings;
    kernel_job *job;
    const void *arguments;
};

void runner_lay_out(struct kernel_runner *runner, const struct setup *setup, struct arena *arena,
                    size_t rank, bool merges)
{
    size_t bytes = merges ? loraprof_merge_scratch_bytes(setup->problem->in) : 0;
    for (size_t i = 0; i < setup->variant_count; i++)
        bytes = size_max(bytes, loraprof_scratch_bytes(&setup->variants[i].settings, rank));
    runner->setup = setup;
    runner->scratch_bytes = size_round_up(bytes, 4 * KIB);
    runner->scratch = arena_take(arena, setup->problem->threads, runner->scratch_bytes);
    runner->shared = arena_take(arena, 2 * setup->problem->batch, rank * sizeof(float));
}

float *runner_team_h(const struct kernel_runner *runner, bool splits_rows)
{
    /* Rough figures from a Zen 5. So many rows of a thread's own outweigh reading all of A. */
    enum { BARRIER_NS = 220, ENOUGH_ROWS = 8 };
    const struct problem *const problem = runner->setup->problem;
    const double ns_per_weight =
        (problem->cache == CACHE_COLD ? 0.1 : 0.03) + 0.008 * (double)problem->batch;
    const double saved_ns =
        (double)(problem->rank * problem->in) * ns_per_weight * (1 - 1 / (double)problem->threads);
    const bool has_own_rows =
        splits_rows && problem->batch >= problem->threads * size_min(problem->rank, ENOUGH_ROWS);
    return has_own_rows || saved_ns < BARRIER_NS ? NULL : runner->shared;
}

static void run_share(const void *argument, size_t index)
{
    const struct team_call *const call = argument;
    const struct kernel_runner *const runner = call->runner;
    call->job(call->arguments,
              &(struct loraprof_context){*call->settings, index, runner->setup->problem->threads,
                                         runner->scratch + index * runner->scratch_bytes});
}

void runner_run_on_team(const struct kernel_runner *runner,
                        const struct loraprof_settings *settings, kernel_job *job,
                        const void *arguments)
{
    team_run(runner->setup->team, run_share, &(struct team_call){runner, settings, job, arguments});
}

void describe_our_kernel(const struct variant *variant, struct variant_facts *facts)
{
    text_copy(facts->kernel, sizeof facts->kernel, loraprof_isa_name(variant->settings.isa));
}

void describe_our_matmul(const struct variant *variant, size_t rows, bool is_cached,
                         struct variant_facts *facts)
{
    const struct dense_family *const family =
        family_for_weights(&variant->settings, dtype_in_library(facts->dtype));
    const size_t block_rows = split_largest(split_at_most(rows, variant->settings.row_block));
    const struct split tiles = tiling_dense_rows(&variant->settings, family->limits, block_rows);
    text_format(facts->kernel, sizeof facts->kernel, "%s %zux%zu", family->name,
                split_largest(tiles),
                tiling_dense_panels(&variant->settings, family->limits, tiles, is_cached) * PANEL);
}
