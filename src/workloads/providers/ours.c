#include "workloads/providers/ours.h"

#include "base/text.h"
#include "kernels/tiling.h"
#include "machine/team.h"

struct team_call {
    const struct tuned *tuned;
    const struct loraprof_settings *settings;
    tuned_job *job;
    const void *arguments;
};

unsigned setup_uses(const struct setup *setup)
{
    unsigned uses = 0;
    for (size_t i = 0; i < setup->variant_count; i++)
        uses |= setup->variants[i].implementation->uses;
    return uses;
}

void tuned_lay_out(struct tuned *tuned, const struct setup *setup, struct arena *arena, size_t rank,
                   bool merges)
{
    size_t bytes = merges ? loraprof_merge_scratch_bytes(setup->problem->in) : 0;
    for (size_t i = 0; i < setup->variant_count; i++)
        bytes = size_max(bytes, loraprof_scratch_bytes(&setup->variants[i].settings, rank));
    tuned->setup = setup;
    tuned->scratch_bytes = size_round_up(bytes, 4 * KIB);
    tuned->scratch = arena_take(arena, setup->problem->threads, tuned->scratch_bytes);
}

static void run_share(const void *argument, size_t index)
{
    const struct team_call *const call = argument;
    const struct tuned *const tuned = call->tuned;
    call->job(call->arguments,
              &(struct loraprof_context){*call->settings, index, tuned->setup->problem->threads,
                                         tuned->scratch + index * tuned->scratch_bytes});
}

void tuned_run_on_team(const struct tuned *tuned, const struct loraprof_settings *settings,
                       tuned_job *job, const void *arguments)
{
    team_run(tuned->setup->team, run_share, &(struct team_call){tuned, settings, job, arguments});
}

void tuned_describe(const struct variant *variant, enum dtype dtype, size_t rows,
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
