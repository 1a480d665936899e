#include "features/tune/knobs.h"

#include <ctype.h>
#include <string.h>

#include "base/sizes.h"
#include "kernels/cpu.h"
#include "kernels/family.h"
#include "workloads/catalog.h"

static struct quantity format_count(size_t value)
{
    return value > 0 ? quantity_format("%zu", value) : (struct quantity){"auto"};
}

static struct quantity format_switch(size_t value)
{
    return value ? (struct quantity){"on"} : (struct quantity){"off"};
}

static struct quantity format_isa(size_t value)
{
    return quantity_format("%s", loraprof_isa_name((enum loraprof_isa)value));
}

static bool multiplies_by_w(const struct case_spec *spec)
{
    return spec->workload == &layer_workload || spec->workload == &dora_workload;
}

/* Blocks that cover the whole dimension all behave alike, so only the smallest is tried. */
static bool is_distinct_block(size_t value, size_t now, size_t whole)
{
    return value < whole || (now < whole && value / 2 < whole);
}

static bool isa_runs(struct knob_change change)
{
    const enum loraprof_isa isa = (enum loraprof_isa)change.value;
    return isa_is_within(isa, change.spec->variants[0].settings.isa) && loraprof_isa_supported(isa);
}

static bool row_block_matters(struct knob_change change)
{
    return change.spec->workload->varies & VARIES_BATCH &&
           is_distinct_block(change.value, change.now->cpu.row_block,
                             size_max(change.spec->problem.batch, 6));
}

static bool depth_block_matters(struct knob_change change)
{
    return multiplies_by_w(change.spec) &&
           is_distinct_block(change.value, change.now->cpu.depth_block,
                             size_max(change.spec->problem.in, 128));
}

/* Rows are shared evenly among the tiles, so a value matters only if it changes their number. */
static bool tile_rows_matter(struct knob_change change)
{
    const size_t batch = change.spec->problem.batch, rows = change.value;
    const bool is_distinct =
        rows < 2 || size_divide_up(batch, rows) < size_divide_up(batch, rows - 1 - (rows > 4));
    return multiplies_by_w(change.spec) && batch > size_max(rows, 1) && is_distinct;
}

static bool has_base_matmul(struct knob_change change)
{
    return multiplies_by_w(change.spec);
}

static bool distance_matters(struct knob_change change)
{
    const struct problem *const problem = &change.spec->problem;
    const struct loraprof_settings *const now = &change.now->cpu;
    return multiplies_by_w(change.spec) && now->prefetch &&
           problem->batch <= family_for_weights(now, dtype_in_library(problem->dtype))->limits.rows;
}

static bool dot_matters(struct knob_change change)
{
    struct loraprof_settings other = change.now->cpu;
    other.integer_dot = change.value;
    const enum loraprof_dtype dtype = dtype_in_library(change.spec->problem.dtype);
    return multiplies_by_w(change.spec) &&
           family_for_weights(&other, dtype) != family_for_weights(&change.now->cpu, dtype);
}

static bool split_matters(struct knob_change change)
{
    return change.spec->workload != &gpu_merge_workload;
}

// clang-format off
/* The first five members of a knob: its field of struct tunables, and the values to try. */
#define KNOB(part, field, ...) \
    #field, offsetof(struct tunables, part.field), sizeof(((struct tunables *)NULL)->part.field), \
    {__VA_ARGS__}, .value_count = COUNT_OF(((size_t[]){__VA_ARGS__}))
// clang-format on

#define SAME_SUMS "low: the results are identical"
#define OTHER_ORDER "medium: sums are added in another order"

const struct knob kernel_knobs[] = {
    {KNOB(cpu, isa, LORAPROF_ISA_SCALAR, LORAPROF_ISA_AVX2, LORAPROF_ISA_AVX512, LORAPROF_ISA_NEON),
     format_isa, isa_runs, BOUND_COMPUTE,
     "wider vectors do more work, but may lower the clock speed", OTHER_ORDER},
    {KNOB(cpu, integer_dot, false, true), format_switch, dot_matters, BOUND_COMPUTE,
     "dot-product instructions do four products a lane", SAME_SUMS},
    {KNOB(cpu, row_block, 6, 12, 24, 48, 96, 192, 384), format_count, row_block_matters,
     BOUND_UNKNOWN, "more rows share one pass over the weights, but may not fit the cache",
     SAME_SUMS},
    {KNOB(cpu, depth_block, 128, 256, 384, 512, 768, 1024, 2048, 4096), format_count,
     depth_block_matters, BOUND_UNKNOWN,
     "deeper blocks store y less often, but may not fit the cache", OTHER_ORDER},
    {KNOB(cpu, tile_rows, 0, 1, 2, 3, 4, 6), format_count, tile_rows_matter, BOUND_COMPUTE,
     "a taller tile uses each weight more often once it is loaded", SAME_SUMS},
    {KNOB(cpu, tile_columns, 0, 16, 32, 48), format_count, has_base_matmul, BOUND_MEMORY,
     "a tile's width is how many streams of weights it reads at once", SAME_SUMS},
    {KNOB(cpu, prefetch, false, true), format_switch, has_base_matmul, BOUND_MEMORY,
     "prefetching hides memory's latency, but takes load slots", SAME_SUMS},
    {KNOB(cpu, prefetch_bytes, 0, 256, 512, 1024, 2048, 4096), format_count, distance_matters,
     BOUND_MEMORY, "the best distance depends on the memory's latency", SAME_SUMS},
    {0},
};

const struct knob gpu_knobs[] = {
    {KNOB(gpu, block_threads, 0, 64, 128, 256, 512), format_count, NULL, BOUND_UNKNOWN,
     "larger blocks hide more latency, and smaller ones fill the card more evenly", OTHER_ORDER},
    {KNOB(gpu, vector_bytes, 0, 4, 8), format_count, NULL, BOUND_MEMORY,
     "narrower loads than the usual 16 bytes take fewer registers", SAME_SUMS},
    {KNOB(gpu, split, 0, 1, 2, 4, 8, 16, 32, 64), format_count, split_matters, BOUND_UNKNOWN,
     "more blocks share the inputs, and leave more partial sums to add", OTHER_ORDER},
    {KNOB(gpu, no_tensor_cores, false, true), format_switch, NULL, BOUND_COMPUTE,
     "plain multiply-adds waste nothing on a batch that fills no tile", OTHER_ORDER},
    {0},
};

_Static_assert(COUNT_OF(kernel_knobs) <= MAX_KNOBS + 1, "raise MAX_KNOBS");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a field is the low bytes of its value");

void knobs_of_plugin(const struct plugin_knobs *declared, struct knob *knobs)
{
    for (size_t i = 0; i < declared->count; i++) {
        const struct plugin_knob *const own = &declared->list[i];
        knobs[i] = (struct knob){own->name,
                                 offsetof(struct tunables, plugin.indices) + i,
                                 1,
                                 .value_count = own->value_count,
                                 .reason = "your plugin declares it",
                                 .risk = "unknown, but each value's results are verified",
                                 .declared = own};
        for (size_t value = 0; value < own->value_count; value++)
            knobs[i].values[value] = value;
    }
    knobs[declared->count] = (struct knob){0};
}

struct quantity knob_format(const struct knob *knob, size_t value)
{
    return knob->declared ? quantity_format("%s", knob->declared->labels[value])
                          : knob->format(value);
}

struct tunables knobs_widest(const struct case_spec *spec, const struct tunables *now)
{
    struct tunables widest = *now;
    if (!multiplies_by_w(spec))
        return widest;
    widest.cpu = loraprof_default_settings(spec->variants[0].settings.isa);
    widest.cpu.row_block = now->cpu.row_block;
    widest.cpu.depth_block = now->cpu.depth_block;
    widest.cpu.integer_dot = now->cpu.integer_dot;
    return widest;
}

size_t knob_get(const struct knob *knob, const struct tunables *settings)
{
    size_t value = 0;
    memcpy(&value, (const char *)settings + knob->offset, knob->bytes);
    return value;
}

size_t knobs_differing(const struct knob *knobs, const struct tunables *a, const struct tunables *b)
{
    size_t count = 0;
    for (const struct knob *knob = knobs; knob->name; knob++)
        count += knob_get(knob, a) != knob_get(knob, b);
    return count;
}

bool knob_is_worth_trying(const struct knob *knob, struct knob_change change)
{
    return !knob->matters || knob->matters(change);
}

void knob_set(const struct knob *knob, struct tunables *settings, size_t value)
{
    memcpy((char *)settings + knob->offset, &value, knob->bytes);
}

const struct knob *knobs_numeric(const struct tuning *tuning)
{
    return *tuning->gpu.text ? gpu_knobs : kernel_knobs + 1;
}

const char *knobs_struct_name(const struct tuning *tuning)
{
    return *tuning->gpu.text ? "cuda_knobs" : "loraprof_settings";
}

struct remark knobs_assignments(const struct knob *knobs, const struct tunables *settings)
{
    struct remark remark = {""};
    for (const struct knob *knob = knobs; knob->name; knob++)
        SAY(&remark, "%s%s = %s", knob == knobs ? "" : ", ", knob->name,
            knob_format(knob, knob_get(knob, settings)).text);
    return remark;
}

struct remark knobs_initialiser(const struct tuning *tuning)
{
    struct quantity isa = format_isa(tuning->settings.cpu.isa);
    for (char *letter = isa.text; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    struct remark remark = {"{"};
    if (!*tuning->gpu.text)
        SAY(&remark, ".isa = LORAPROF_ISA_%s, ", isa.text);
    for (const struct knob *knob = knobs_numeric(tuning); knob->name; knob++)
        SAY(&remark, ".%s = %zu%s", knob->name, knob_get(knob, &tuning->settings),
            knob[1].name ? ", " : "}");
    return remark;
}
