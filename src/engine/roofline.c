#include "engine/roofline.h"

#include "base/sizes.h"
#include "machine/ceilings.h"

enum {
    ROUNDS_PER_LATER_TRIAL = 8,
    SHORT_ROUNDS_PER_LATER_TRIAL = 64,
    MOST_LAST_TRIALS = 2 * READ_PATTERNS
};

_Static_assert(READ_PATTERNS <= PAIRED_MIN_ROUNDS, "every case tries every pattern");

/* A cold call may still be bound by its activations, which stay in a CPU's cache. */
static bool is_cold(const struct case_result *result, const struct variant_result *row)
{
    enum { CACHE_OVER_RAM = 4 };
    return result->problem.cache == CACHE_COLD &&
           (result->workload->device != DEVICE_CPU ||
            row->facts.activation_bytes <= CACHE_OVER_RAM * facts_rotated_bytes(&row->facts));
}

static bool has_a_roof(const struct variant_result *row)
{
    return !row->failed && row->facts.flops > 0 && !row->facts.has_unknown_peak;
}

/* The memory that a call touches, and the part of it that it writes. */
struct traffic {
    double bytes, written;
};

/* In cold mode what is not rotated stays in the cache, and is not counted. */
static struct traffic traffic_of(const struct case_result *result, const struct variant_result *row)
{
    const struct variant_facts *const facts = &row->facts;
    const double held = facts_state_bytes(facts) + facts->activation_bytes;
    struct traffic traffic = {
        fmax(facts->read_bytes, fmin(facts->read_bytes + facts->written_bytes, held)),
        facts->written_bytes};
    if (!is_cold(result, row))
        return traffic;
    traffic.bytes = fmin(traffic.bytes, facts_rotated_bytes(facts));
    if (!facts->rotates_activations && facts->activation_bytes > 0)
        traffic.written = fmin(traffic.written, facts->gradient_bytes);
    return traffic;
}

/* Rounded down, unless it is very nearly more, so that the ceiling errs high. */
static unsigned written_eighths(const struct case_result *result, const struct variant_result *row)
{
    const struct traffic traffic = traffic_of(result, row);
    return (unsigned)fmin(8, 8 * traffic.written / traffic.bytes + 0.125);
}

/*
 * A bandwidth is taken on a working set a little smaller than the row's, so that it errs high
 * where a cache is nearly full. Beyond three times the last-level cache, size makes no difference.
 */
static size_t working_set(const struct case_result *result, const struct variant_result *row,
                          const struct platform *platform)
{
    const size_t beyond_caches = 3 * platform->cache_bytes;
    return is_cold(result, row)
               ? beyond_caches
               : size_min(beyond_caches, (size_t)(0.9 * traffic_of(result, row).bytes));
}

/* Rows with nearly one working set share the trials of the one with the smallest. */
static size_t row_with_trials(const struct case_result *result, size_t index,
                              const struct platform *platform)
{
    const size_t own = working_set(result, &result->variants[index], platform);
    size_t smallest = SIZE_MAX, chosen = index;
    for (size_t i = 0; i < result->row_count; i++) {
        const size_t bytes = working_set(result, &result->variants[i], platform);
        if (has_a_roof(&result->variants[i]) && bytes >= own - own / 32 && bytes < smallest &&
            written_eighths(result, &result->variants[i]) ==
                written_eighths(result, &result->variants[index])) {
            smallest = bytes;
            chosen = i;
        }
    }
    return chosen;
}

/* A ceiling is the best of its trials, so a row above it shows that it needs more trials. */
static bool is_exceeded(const struct case_result *result)
{
    for (size_t i = 0; i < result->row_count; i++)
        if (result->variants[i].roof.share > 1)
            return true;
    return false;
}

static void try_reads(struct roofline *roofline, const struct instance *instance,
                      struct thread_group group, const struct case_result *result)
{
    const struct platform *const platform = instance->setup.platform;
    bool tried[MAX_VARIANTS] = {false};
    for (size_t i = 0; i < result->row_count; i++) {
        const size_t row =
            has_a_roof(&result->variants[i]) ? row_with_trials(result, i, platform) : i;
        if (tried[row] || !has_a_roof(&result->variants[row]))
            continue;
        tried[row] = true;
        const size_t bytes = size_max(working_set(result, &result->variants[row], platform),
                                      ceilings_least_bytes(group));
        const unsigned pattern = roofline->trials < READ_PATTERNS || is_exceeded(result)
                                     ? roofline->trials % READ_PATTERNS
                                     : roofline->reads[row].pattern;
        const double gbps =
            ceilings_try_read(group, instance->arena.base, size_min(bytes, instance->arena.used),
                              written_eighths(result, &result->variants[row]), pattern);
        if (gbps > roofline->reads[row].gbps) {
            roofline->reads[row].gbps = gbps;
            roofline->reads[row].pattern = pattern;
        }
    }
}

void roofline_measure(struct roofline *roofline, const struct instance *instance,
                      const struct case_result *result)
{
    const struct thread_group group = {instance->setup.team, result->problem.threads,
                                       instance->setup.platform->cache_bytes};
    roofline->turns++;
    const uint64_t period = rules_have_short_rounds(&result->rules) ? SHORT_ROUNDS_PER_LATER_TRIAL
                                                                    : ROUNDS_PER_LATER_TRIAL;
    const bool is_due =
        roofline->trials < READ_PATTERNS || roofline->turns % period == 0 || is_exceeded(result);
    if (!is_due || !instance->setup.platform->topology || result->workload->device != DEVICE_CPU ||
        instance->arena.used < ceilings_least_bytes(group))
        return;
    const int64_t start_ns = clock_now(&system_clock), start_cpu_ns = usage_now().cpu_ns;
    roofline->float_peak = fmax(roofline->float_peak, ceilings_try_peak(group, LORAPROF_F32));
    if (dtype_arithmetic(result->problem.dtype) != ARITHMETIC_F32)
        roofline->narrow_peak =
            fmax(roofline->narrow_peak,
                 ceilings_try_peak(group, dtype_in_library(result->problem.dtype)));
    try_reads(roofline, instance, group, result);
    roofline->trials++;
    roofline->cpu_ns += usage_now().cpu_ns - start_cpu_ns;
    roofline->wall_ns += clock_now(&system_clock) - start_ns;
}

/* `bytes` are those that move in `memory_ns`. */
static void set_roof(struct variant_result *row, double compute_ns, double bytes, double memory_ns,
                     const char *level)
{
    row->roof = (struct roof){
        .bound = compute_ns > memory_ns ? BOUND_COMPUTE : BOUND_MEMORY,
        .level = level,
        .share = fmax(compute_ns, memory_ns) / row->ns.median,
        .peak_gflops = row->facts.flops / compute_ns,
        .peak_gbps = bytes / memory_ns,
        .intensity = row->facts.flops / bytes,
    };
}

static void place_on_cpu(const struct roofline *roofline, const struct platform *platform,
                         struct case_result *result, size_t index)
{
    struct variant_result *const row = &result->variants[index];
    const struct variant_facts *const facts = &row->facts;
    const double compute_ns =
        (facts->flops - facts->narrow_flops) / roofline->float_peak +
        (facts->narrow_flops > 0 ? facts->narrow_flops / roofline->narrow_peak : 0);
    const struct traffic traffic = traffic_of(result, row);
    const double read = fmin(facts->read_bytes, traffic.bytes);
    set_roof(row, compute_ns, read + traffic.written,
             traffic.bytes / roofline->reads[row_with_trials(result, index, platform)].gbps,
             ceilings_level(platform->topology, result->problem.threads,
                            is_cold(result, row) ? SIZE_MAX : (size_t)traffic.bytes));
}

/* At best, a warm call finds as much in the L2 as that holds, and reads the rest meanwhile. */
static void place_on_gpu(const struct gpu_limits *limits, const struct case_result *result,
                         struct variant_result *row)
{
    const struct cuda_ceilings *const ceilings = &limits->ceilings;
    const double bytes = fmin(row->facts.read_bytes, traffic_of(result, row).bytes);
    const double missed = is_cold(result, row) ? bytes : fmax(0, bytes - (double)limits->l2_bytes);
    const double l2_s = bytes / ceilings->l2_bytes_per_s;
    const double memory_s = missed / ceilings->memory_bytes_per_s;
    const double peak =
        ceilings->flops_per_s[result->problem.dtype == DTYPE_BF16 ? CUDA_BF16 : CUDA_F32];
    set_roof(row, row->facts.flops / peak * NS_PER_S, bytes, fmax(l2_s, memory_s) * NS_PER_S,
             memory_s > l2_s ? "RAM" : "L2");
}

void roofline_place(const struct roofline *roofline, const struct platform *platform,
                    struct case_result *result)
{
    const bool knows_gpu = platform->gpu && platform->gpu->l2_bytes > 0;
    for (size_t i = 0; i < result->row_count; i++) {
        if (!has_a_roof(&result->variants[i]))
            continue;
        if (roofline->trials >= READ_PATTERNS)
            place_on_cpu(roofline, platform, result, i);
        else if (knows_gpu && result->variants[i].samples > 0)
            place_on_gpu(platform->gpu, result, &result->variants[i]);
    }
}

void roofline_finish(struct roofline *roofline, const struct instance *instance,
                     struct case_result *result)
{
    roofline_place(roofline, instance->setup.platform, result);
    for (size_t trial = 0; trial < MOST_LAST_TRIALS && is_exceeded(result); trial++) {
        roofline_measure(roofline, instance, result);
        roofline_place(roofline, instance->setup.platform, result);
    }
}

bool roofline_is_final(const struct roofline *roofline)
{
    return roofline->trials >= READ_PATTERNS + MOST_LAST_TRIALS ||
           roofline->trials == 0; /* a GPU's ceilings were measured beforehand */
}

void roofline_drop_if_disturbed(struct case_result *result)
{
    if (!result->conditions.disturbances || !is_exceeded(result))
        return;
    for (size_t i = 0; i < result->row_count; i++)
        result->variants[i].roof = UNKNOWN_ROOF;
}
