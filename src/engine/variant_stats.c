#include "engine/variant_stats.h"

#include <string.h>

static void pair_with(struct case_result *result, size_t index, enum versus versus,
                      const struct variant_result *other)
{
    struct comparison *const comparison = &result->variants[index].versus[versus];
    comparison->other = other ? (size_t)(other - result->variants) : 0;
    comparison->exists = other && comparison->other != index && !other->failed;
    comparison->is_related =
        other && variants_are_related(&result->variants[index].variant, &other->variant);
}

static const struct variant_result *previous_build(const struct case_result *result,
                                                   const struct plugin_source *own)
{
    for (size_t i = 0; i < result->row_count && own->path && !own->is_previous; i++) {
        const struct plugin_source *const other = &result->variants[i].variant.plugin;
        if (other->is_previous && other->path && strcmp(other->path, own->path) == 0)
            return &result->variants[i];
    }
    return NULL;
}

void variant_stats_pair_up(struct case_result *result)
{
    for (size_t i = 0; i < result->row_count; i++) {
        const struct variant *const variant = &result->variants[i].variant;
        const struct implementation *const implementation = variant->implementation;
        if (result->variants[i].failed)
            continue;
        /* A second copy of a row is compared with the first. */
        if (!variant->plugin.path)
            pair_with(result, i, VERSUS_BASELINE, result_row(result, implementation));
        if (!result->variants[i].versus[VERSUS_BASELINE].exists)
            pair_with(result, i, VERSUS_BASELINE, &result->variants[0]);
        pair_with(result, i, VERSUS_BASE, result_row(result, variant->base));
        pair_with(result, i, VERSUS_UNFUSED, result_row(result, variant->unfused));
        pair_with(result, i, VERSUS_PREVIOUS, previous_build(result, &variant->plugin));
        if (implementation->provider->is_external)
            pair_with(result, i, VERSUS_OURS,
                      result_in_role(result, &our_provider, implementation->role));
    }
}

struct estimate sample_stats_add(struct sample_stats *stats, const struct round_samples *round)
{
    struct estimate times = {0, INFINITY, 0};
    for (size_t i = 0; i < round->count; i++) {
        const double ns = round->ns[i];
        moments_add(&stats->moments, ns);
        histogram_add(&stats->histogram, ns);
        times = (struct estimate){times.value + ns, fmin(times.low, ns), fmax(times.high, ns)};
    }
    times.value /= (double)round->count;
    return times;
}

void sample_stats_clear(struct sample_stats *stats)
{
    stats->moments = (struct moments){0};
    histogram_clear(&stats->histogram);
}

void variant_stats_forget(struct variant_stats *stats)
{
    sample_stats_clear(&stats->samples);
    histogram_clear(&stats->round_means);
    for (enum versus versus = 0; versus < VERSUS_COUNT; versus++) {
        histogram_clear(&stats->pairs[versus].gains);
        histogram_clear(&stats->pairs[versus].losses);
    }
}

void variant_stats_add_means(struct variant_stats *all_stats, const double *means_ns,
                             const struct case_result *result)
{
    for (size_t i = 0; i < result->variant_count; i++) {
        const struct variant_result *const row = &result->variants[i];
        if (row->failed || !(means_ns[i] > 0)) /* it sat the round out */
            continue;
        histogram_add(&all_stats[i].round_means, means_ns[i]);
        for (enum versus versus = 0; versus < VERSUS_COUNT; versus++)
            if (row->versus[versus].exists)
                paired_add(&all_stats[i].pairs[versus], means_ns[row->versus[versus].other],
                           means_ns[i]);
    }
}

void variant_stats_compare(const struct variant_stats *all_stats, struct case_result *result)
{
    for (size_t i = 0; i < result->variant_count; i++) {
        struct variant_result *const row = &result->variants[i];
        if (row->failed)
            continue;
        row->samples = all_stats[i].samples.moments.count;
        row->ns.round = paired_median(&all_stats[i].round_means);
        for (enum versus versus = 0; versus < VERSUS_COUNT; versus++) {
            struct comparison *const comparison = &row->versus[versus];
            if (!comparison->exists)
                continue;
            const struct paired_speedup speedup =
                paired_speedup(&all_stats[i].pairs[versus], comparison->is_related);
            comparison->speedup = speedup.repeats;
            comparison->rounds = speedup.rounds;
            comparison->verdict = paired_verdict(comparison->speedup);
        }
        row->overhead = estimate_overhead(row->versus[VERSUS_BASE].speedup);
    }
}

void variant_stats_add_round(struct variant_stats *all_stats, const struct round_samples *round,
                             struct snapshot *snapshot)
{
    struct case_result *const result = &snapshot->result;
    const double seconds = (double)result->sampled_ns / (double)NS_PER_S;
    double means_ns[MAX_VARIANTS] = {0};
    for (size_t i = 0; i < result->variant_count; i++) {
        struct variant_result *const row = &result->variants[i];
        struct variant_stats *const stats = &all_stats[i];
        if (row->failed || round[i].count == 0)
            continue;
        const struct estimate times = sample_stats_add(&stats->samples, &round[i]);
        means_ns[i] = times.value;
        trace_add(&snapshot->plots[i].latency, seconds, times);

        const uint64_t windows = stats->cv.windows;
        for (size_t sample = 0; sample < round[i].count; sample++)
            cv_tracker_add(&stats->cv, &result->rules.cv, round[i].ns[sample]);
        if (stats->cv.windows > windows) {
            row->window_cv = stats->cv.last_cv;
            trace_add(&snapshot->plots[i].cv, seconds, (struct estimate){row->window_cv, NAN, NAN});
        }
        row->cv_streak = stats->cv.streak;
        row->cv_converged = stats->cv.converged;
    }
    variant_stats_add_means(all_stats, means_ns, result);
    variant_stats_compare(all_stats, result);
    for (size_t i = 0; i < result->row_count; i++) {
        const struct variant_result *const row = &result->variants[i];
        if (row->versus[VERSUS_BASELINE].exists)
            trace_add(&snapshot->plots[i].speedup, seconds, row->versus[VERSUS_BASELINE].rounds);
        const struct comparison *const leading = &row->versus[leading_versus(row)];
        if (leading->exists)
            trace_add(&snapshot->plots[i].leading, seconds, leading->speedup);
    }
}

static double rate(double amount, double ns)
{
    return amount > 0 ? amount / ns : (double)NAN;
}

void variant_stats_summarise(const struct variant_stats *all_stats, struct snapshot *snapshot)
{
    struct case_result *const result = &snapshot->result;
    const size_t rows = result->workload->varies & VARIES_BATCH ? result->problem.batch : 0;
    for (size_t i = 0; i < result->variant_count; i++) {
        struct variant_result *const row = &result->variants[i];
        const struct histogram *const samples = &all_stats[i].samples.histogram;
        if (samples->count == 0 || row->failed)
            continue;
        row->ns = (struct latency){
            .median = histogram_percentile(samples, 500),
            .mean = all_stats[i].samples.moments.mean,
            .stddev = moments_stddev(&all_stats[i].samples.moments),
            .min = samples->min,
            .max = samples->max,
            .p95 = histogram_percentile(samples, 950),
            .p99 = histogram_percentile(samples, 990),
            .p999 = histogram_percentile(samples, 999),
            .round = row->ns.round,
            .repeats = paired_median_of_repeats(&all_stats[i].round_means),
        };
        row->outliers = histogram_outliers(samples);
        row->cv = moments_cv(&all_stats[i].samples.moments);
        row->memory_bytes = facts_state_bytes(&row->facts) + row->facts.activation_bytes;
        row->gflops = rate(row->facts.flops, row->ns.median);
        row->gbps = rate(row->facts.read_bytes + row->facts.written_bytes, row->ns.median);
        row->rows_per_s = rate((double)rows * (double)NS_PER_S, row->ns.median);
        histogram_digest(samples, &snapshot->plots[i].histogram);
    }
}
