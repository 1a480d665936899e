#include "workloads/tuned.h"

#include "base/text.h"
#include "kernels/tiling.h"

unsigned setup_uses(const struct setup *setup)
{
    unsigned uses = 0;
    for (size_t i = 0; i < setup->variant_count; i++)
        uses |= setup->variants[i].implementation->uses;
    return uses;
}

void tuned_lay_out(struct tuned *tuned, const struct setup *setup, struct arena *arena)
{
    size_t bytes = 0;
    for (size_t i = 0; i < setup->variant_count; i++)
        bytes = size_max(
            bytes, loraprof_scratch_bytes(&setup->variants[i].settings, setup->problem->rank));
    tuned->scratch = arena_take(arena, bytes, 1);
}

void tuned_describe(const struct variant *variant, size_t rows, struct variant_facts *facts)
{
    const struct family *const family = family_of(variant->settings.isa);
    const size_t block_rows = split_largest(split_at_most(rows, variant->settings.row_block));
    const size_t tile_rows = split_largest(split_at_most(block_rows, family->tile_rows));
    text_format(facts->kernel, sizeof facts->kernel, "%s %zux%zu",
                loraprof_isa_name(variant->settings.isa), tile_rows,
                tiling_panels(family, tile_rows) * PANEL);
}
