#include "engine/window.h"

/* Only a --time of milliseconds gives more. The rest then add samples, but narrow no interval. */
enum { MAX_SLICE_ROUNDS = 2048 };

enum { CLOSED_SLICES = ROLLING_SLICES - 1 };

_Static_assert(CLOSED_SLICES >= PAIRED_MIN_ROUNDS, "a window has the rounds for a verdict");

static void lay_out(struct window *window, size_t variant_count)
{
    for (struct window_slice *slice = window->slices; slice < window->slices + ROLLING_SLICES;
         slice++) {
        slice->means_ns =
            arena_take(&window->arena, MAX_SLICE_ROUNDS * variant_count, sizeof *slice->means_ns);
        slice->samples = arena_take(&window->arena, variant_count, sizeof *slice->samples);
    }
}

size_t window_bytes(size_t variant_count)
{
    struct window window = {0};
    lay_out(&window, variant_count);
    return window.arena.used;
}

bool window_open(struct window *window, size_t variant_count, struct error *error)
{
    lay_out(window, variant_count);
    if (!arena_map(&window->arena, error))
        return false;
    lay_out(window, variant_count);
    return true;
}

void window_close(struct window *window)
{
    arena_unmap(&window->arena);
}

void window_add_round(struct window *window, const struct round_samples *round,
                      const struct case_result *result)
{
    if (!window_is_open(window))
        return;
    struct window_slice *const slice = &window->slices[result->window_slices % ROLLING_SLICES];
    const bool has_room = slice->rounds < MAX_SLICE_ROUNDS;
    for (size_t i = 0; i < result->variant_count; i++) {
        if (result->variants[i].failed)
            continue;
        const double mean_ns = sample_stats_add(&slice->samples[i], &round[i]).value;
        if (has_room)
            slice->means_ns[slice->rounds * result->variant_count + i] = mean_ns;
    }
    slice->rounds += has_room;
}

/* A budget on the p99 stretches the window, where calls are too slow to give one in time. */
static bool has_enough(const struct window_slice *slice, const struct case_result *result)
{
    for (size_t i = 0; i < result->row_count && result->rules.limits.p99_ns > 0; i++)
        if (!result->variants[i].failed &&
            slice->samples[i].moments.count * CLOSED_SLICES < P99_SAMPLES)
            return false;
    return true;
}

static void restate(const struct window *window, struct variant_stats *all_stats,
                    struct case_result *result)
{
    const size_t count = result->variant_count;
    for (size_t i = 0; i < count; i++)
        variant_stats_forget(&all_stats[i]);
    for (const struct window_slice *slice = window->slices; slice < window->slices + ROLLING_SLICES;
         slice++) {
        for (size_t i = 0; i < count; i++) {
            moments_merge(&all_stats[i].samples.moments, &slice->samples[i].moments);
            histogram_merge(&all_stats[i].samples.histogram, &slice->samples[i].histogram);
        }
        for (size_t round = 0; round < slice->rounds; round++)
            variant_stats_add_means(all_stats, slice->means_ns + round * count, result);
    }
    variant_stats_compare(all_stats, result);
}

void window_roll(struct window *window, const struct round_totals *totals,
                 struct variant_stats *all_stats, struct case_result *result)
{
    if (!has_enough(&window->slices[result->window_slices % ROLLING_SLICES], result))
        return;
    struct window_slice *const next = &window->slices[++result->window_slices % ROLLING_SLICES];
    next->origin = *totals;
    next->rounds = 0;
    for (size_t i = 0; i < result->variant_count; i++)
        sample_stats_clear(&next->samples[i]);

    /* Until the first slice is dropped, the figures keep the rounds from before the watch. */
    if (result->window_slices < ROLLING_SLICES)
        return;
    window->origin = window->slices[(result->window_slices + 1) % ROLLING_SLICES].origin;
    restate(window, all_stats, result);
}

void window_report(const struct window *window, const struct round_totals *totals, bool is_watched,
                   struct case_result *result)
{
    const struct round_totals *const origin = &window->origin;
    result->rounds = totals->rounds - origin->rounds;
    result->usage = usage_between(origin->usage, totals->usage);
    result->usage_ns = totals->sampled_ns - origin->sampled_ns;

    /* The open slice counts in full, so that the span holds still. */
    const bool has_rolled = origin->rounds > 0;
    const double seconds = ceil((double)(totals->active_ns - origin->active_ns) / NS_PER_S);
    result->window_ns = has_rolled || is_watched
                            ? (int64_t)fmax(seconds, has_rolled ? ROLLING_SLICES : 1) * NS_PER_S
                            : 0;
}

struct counter_totals window_counted(const struct window *window, const struct round_totals *totals,
                                     size_t variant)
{
    struct counter_totals before = window->origin.counted[variant], counted = {0};
    before.present = totals->counted[variant].present;
    counters_add(&counted, &before, &totals->counted[variant]);
    return counted;
}
