#include "workloads/providers/ours/runner.h"

#include "base/text.h"
#include "kernels/tiling.h"
#include "machine/team.h"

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

void describe_our_kernel(const struct variant *variant, enum dtype dtype, size_t rows,
                         struct variant_facts *facts)
{
    const struct dense_family *const family =
        family_for_weights(&variant->settings, dtype_in_library(dtype));
    text_copy(facts->kernel, sizeof facts->kernel, family->name);
    if (rows == 0)
        return;
    const size_t block_rows = split_largest(split_at_most(rows, variant->settings.row_block));
    const struct split tiles = tiling_dense_rows(&variant->settings, family->limits, block_rows);
    text_append(facts->kernel, sizeof facts->kernel, " %zux%zu", split_largest(tiles),
                tiling_dense_panels(&variant->settings, family->limits, tiles) * PANEL);
}
