#include "features/tune/knobs.h"

#include <ctype.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "kernels/cpu.h"
#include "kernels/family.h"
#include "workloads/catalog.h"

static double shortfall(double share, double mark)
{
    return share < mark ? 1 - share / mark : 0;
}

struct observation knobs_observe(const struct case_result *result, size_t cpus)
{
    const struct variant_result *const row = &result->variants[0];
    struct observation seen = {
        .roof = row->roof, .median_ns = row->ns.median, .most_gain = 1 / row->roof.share - 1};
    const bool is_memory = row->roof.bound == BOUND_MEMORY;
    struct opportunity *const roof =
        &seen.opportunities[is_memory ? OPPORTUNITY_BANDWIDTH : OPPORTUNITY_ARITHMETIC];
    roof->severity = shortfall(row->roof.share, is_memory ? 0.5 : 0.3);
    if (roof->severity > 0)
        text_format(roof->text, sizeof roof->text, "It reaches %s of the %s limit.",
                    units_percent(row->roof.share).text, roof_limit_name(&row->roof));

    struct opportunity *const cores = &seen.opportunities[OPPORTUNITY_CORES];
    if (result->workload->device == DEVICE_CPU)
        cores->severity = shortfall((double)result->problem.threads / (double)cpus, 0.6);
    if (cores->severity > 0)
        text_format(
            cores->text, sizeof cores->text,
            "It uses %zu of %zu CPUs. `loraprof run --threads %zu,%zu` shows what more would give.",
            result->problem.threads, cpus, result->problem.threads, cpus);
    return seen;
}

const char *opportunity_severity_name(const struct opportunity *opportunity)
{
    if (opportunity->severity > 2.0 / 3)
        return "high";
    return opportunity->severity > 1.0 / 3 ? "medium" : "low";
}

static struct quantity format_count(size_t value)
{
    struct quantity text = {"auto"};
    if (value > 0)
        text_format(text.text, sizeof text.text, "%zu", value);
    return text;
}

static struct quantity format_switch(size_t value)
{
    return value ? (struct quantity){"on"} : (struct quantity){"off"};
}

static struct quantity format_isa(size_t value)
{
    struct quantity text;
    text_copy(text.text, sizeof text.text, loraprof_isa_name((enum loraprof_isa)value));
    return text;
}

#define WORTH(name)                                                                                \
    static bool name(const struct case_spec *spec, const struct tunables *now, size_t value)

static bool multiplies_by_w(const struct case_spec *spec)
{
    return spec->workload == &layer_workload || spec->workload == &dora_workload;
}

/* All blocks that hold the whole are alike, so only the first of them is tried. */
static bool is_another_block(size_t value, size_t now, size_t whole)
{
    return value < whole || (now < whole && value / 2 < whole);
}

WORTH(isa_runs)
{
    (void)now;
    return isa_is_within((enum loraprof_isa)value, spec->variants[0].settings.isa) &&
           loraprof_isa_supported((enum loraprof_isa)value);
}

WORTH(row_block_matters)
{
    return spec->workload->varies & VARIES_BATCH &&
           is_another_block(value, now->cpu.row_block, size_max(spec->problem.batch, 6));
}

WORTH(depth_block_matters)
{
    return multiplies_by_w(spec) &&
           is_another_block(value, now->cpu.depth_block, size_max(spec->problem.in, 128));
}

WORTH(tile_rows_matter)
{
    (void)now;
    const size_t batch = spec->problem.batch, rows = value;
    /* Rows are shared out evenly, so a cap is its own only if it changes the number of tiles. */
    const bool is_own =
        rows < 2 || size_divide_up(batch, rows) < size_divide_up(batch, rows - 1 - (rows > 4));
    return multiplies_by_w(spec) && batch > size_max(value, 1) && is_own;
}

WORTH(is_dense_knob)
{
    (void)now, (void)value;
    return multiplies_by_w(spec);
}

WORTH(distance_matters)
{
    (void)value;
    const enum loraprof_dtype dtype = dtype_in_library(spec->problem.dtype);
    return multiplies_by_w(spec) && now->cpu.prefetch &&
           spec->problem.batch <= family_for_weights(&now->cpu, dtype)->limits.rows;
}

WORTH(dot_matters)
{
    struct loraprof_settings other = now->cpu;
    other.integer_dot = value;
    const enum loraprof_dtype dtype = dtype_in_library(spec->problem.dtype);
    return multiplies_by_w(spec) &&
           family_for_weights(&other, dtype) != family_for_weights(&now->cpu, dtype);
}

WORTH(is_gpu_knob)
{
    (void)spec, (void)now, (void)value;
    return true;
}

WORTH(split_matters)
{
    (void)now, (void)value;
    return spec->workload != &gpu_merge_workload;
}

// clang-format off
#define KNOB_IN(part, field, ...) \
    #field, offsetof(struct tunables, part.field), sizeof(((struct tunables *)NULL)->part.field), \
    {__VA_ARGS__}, COUNT_OF(((size_t[]){__VA_ARGS__}))
// clang-format on
#define KNOB(...) KNOB_IN(cpu, __VA_ARGS__)
#define GPU_KNOB(...) KNOB_IN(gpu, __VA_ARGS__)

#define SAME_SUMS "low: the same sums"
#define OTHER_ORDER "medium: sums round in another order"

const struct knob kernel_knobs[] = {
    {KNOB(isa, LORAPROF_ISA_SCALAR, LORAPROF_ISA_AVX2, LORAPROF_ISA_AVX512, LORAPROF_ISA_NEON),
     format_isa, isa_runs, BOUND_COMPUTE,
     "wider vectors do more, and narrower ones may keep a higher clock", OTHER_ORDER},
    {KNOB(integer_dot, false, true), format_switch, dot_matters, BOUND_COMPUTE,
     "dot-product instructions do four products a lane", SAME_SUMS},
    {KNOB(row_block, 6, 12, 24, 48, 96, 192, 384), format_count, row_block_matters, BOUND_UNKNOWN,
     "more rows share a pass over the weights, and fewer stay in the cache", SAME_SUMS},
    {KNOB(depth_block, 128, 256, 384, 512, 768, 1024, 2048, 4096), format_count,
     depth_block_matters, BOUND_UNKNOWN,
     "deeper blocks store y less often, and shallower ones stay in the cache", OTHER_ORDER},
    {KNOB(tile_rows, 0, 1, 2, 3, 4, 6), format_count, tile_rows_matter, BOUND_COMPUTE,
     "a taller tile uses each weight more often once it is loaded", SAME_SUMS},
    {KNOB(tile_columns, 0, 16, 32, 48), format_count, is_dense_knob, BOUND_MEMORY,
     "a tile's width is how many streams of weights it reads at once", SAME_SUMS},
    {KNOB(prefetch, false, true), format_switch, is_dense_knob, BOUND_MEMORY,
     "prefetching hides memory's latency, but takes load slots", SAME_SUMS},
    {KNOB(prefetch_bytes, 0, 256, 512, 1024, 2048, 4096), format_count, distance_matters,
     BOUND_MEMORY, "the best distance follows memory's latency", SAME_SUMS},
    {0},
};

const struct knob gpu_knobs[] = {
    {GPU_KNOB(block_threads, 0, 64, 128, 256, 512), format_count, is_gpu_knob, BOUND_UNKNOWN,
     "larger blocks hide more latency, and smaller ones fill the card more evenly", OTHER_ORDER},
    {GPU_KNOB(vector_bytes, 0, 4, 8), format_count, is_gpu_knob, BOUND_MEMORY,
     "narrower loads than the usual 16 bytes take fewer registers", SAME_SUMS},
    {GPU_KNOB(split, 0, 1, 2, 4, 8, 16, 32, 64), format_count, split_matters, BOUND_UNKNOWN,
     "more blocks share the inputs, and leave more partial sums to add", OTHER_ORDER},
    {GPU_KNOB(no_tensor_cores, false, true), format_switch, is_gpu_knob, BOUND_COMPUTE,
     "plain multiply-adds waste nothing on a batch that fills no tile", OTHER_ORDER},
    {0},
};

_Static_assert(COUNT_OF(kernel_knobs) <= MAX_KNOBS + 1, "raise MAX_KNOBS");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a field is the low bytes of its value");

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

void knobs_print_settings(const struct tuning *tuning, char *text, size_t size)
{
    struct quantity isa = format_isa(tuning->settings.cpu.isa);
    for (char *letter = isa.text; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    text_copy(text, size, "{");
    if (!*tuning->gpu.text)
        text_append(text, size, ".isa = LORAPROF_ISA_%s, ", isa.text);
    for (const struct knob *knob = knobs_numeric(tuning); knob->name; knob++)
        text_append(text, size, ".%s = %zu%s", knob->name, knob_get(knob, &tuning->settings),
                    knob[1].name ? ", " : "}");
}
