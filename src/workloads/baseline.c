#include "workloads/baseline.h"

#include <math.h>

#include "base/sizes.h"
#include "base/text.h"

enum { NARROW = 8, MOST_TRIALS = 7 };
#define TRIAL_NS (200 * NS_PER_US)
#define CHOICE_NS (40 * NS_PER_MS)

struct candidate {
    struct blas_product product;
    size_t calls; /* in a trial */
    double best_ns;
};

void baseline_lay_out(struct baseline *baseline, struct arena *arena, struct blas_product product,
                      size_t copies)
{
    baseline->product = product;
    baseline->limit = sqrtf(3 / (float)product.depth) / product.scale;
    ring_lay_out(&baseline->ring, arena, product.outputs * product.depth * sizeof(float), copies);
}

void baseline_fill(struct baseline *baseline, struct random *random)
{
    random_fill(random, ring_first(&baseline->ring), baseline->ring.bytes / sizeof(float),
                baseline->limit);
    ring_replicate(&baseline->ring);
}

/* Routines that loop over a side can only win where it is short, or the weights stay in cache. */
static bool can_win(const struct blas_product *product)
{
    const bool few_outputs = product->outputs <= NARROW, shallow = product->depth <= NARROW;
    switch (product->routine) {
    case ROUTINE_GEMV_BY_ROW:
        return product->rows <= 4 || few_outputs || shallow ||
               (product->rows <= 2 * (size_t)NARROW && product->outputs * product->depth <= MIB);
    case ROUTINE_GEMV_BY_OUTPUT:
        return few_outputs && !product->transposed;
    case ROUTINE_DOT:
        return few_outputs && !product->transposed && !product->accumulate;
    case ROUTINE_GER:
        return product->depth <= 2 && product->transposed && product->accumulate;
    default:
        return product->rows > 1 || product->outputs * product->depth <= MIB;
    }
}

static size_t list_candidates(struct blas_product product, struct candidate *candidates)
{
    size_t count = 0;
    for (unsigned i = 0; i < 2 * ROUTINE_COUNT; i++) {
        product.routine = i / 2;
        product.transposed = i % 2;
        if (can_win(&product))
            candidates[count++] = (struct candidate){product, .calls = 1, .best_ns = INFINITY};
    }
    return count;
}

void baseline_choose(struct baseline *baseline, const struct platform *platform, const float *left,
                     struct ring *results)
{
    struct candidate candidates[2 * ROUTINE_COUNT];
    const size_t count = list_candidates(baseline->product, candidates);
    const int64_t deadline = clock_now(platform->clock) + CHOICE_NS;
    struct candidate best = {baseline->product, .best_ns = INFINITY};

    /* The first trial pays for OpenBLAS's buffers, so there are always more. */
    for (int trial = 0; trial < MOST_TRIALS; trial++) {
        const int64_t fewest_trials = best.best_ns > (double)CHOICE_NS ? 2 : 3;
        if (trial >= fewest_trials && clock_now(platform->clock) > deadline)
            break;
        for (struct candidate *candidate = candidates; candidate < candidates + count;
             candidate++) {
            if (trial >= 2 && candidate->best_ns > 2 * best.best_ns)
                continue;
            baseline->product = candidate->product;
            const int64_t start = clock_now(platform->clock);
            for (size_t call = 0; call < candidate->calls; call++)
                baseline_multiply(baseline, platform, left, ring_next(results));
            const double ns =
                (double)(clock_now(platform->clock) - start) / (double)candidate->calls;
            candidate->best_ns = fmin(candidate->best_ns, ns);
            candidate->calls = (size_t)ceil((double)TRIAL_NS / fmax(candidate->best_ns, 20));
            if (candidate->best_ns < best.best_ns)
                best = *candidate;
        }
    }
    baseline->product = best.product;
}

void baseline_describe(const struct baseline *baseline, struct variant_facts *facts)
{
    text_append(facts->kernel, sizeof facts->kernel, "%s%s", facts->kernel[0] ? "+" : "",
                blas_routine_name(&baseline->product));
    facts->weight_bytes += (double)baseline->ring.bytes;
}
