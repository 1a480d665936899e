#include "workloads/race.h"

#include <math.h>

#include "base/sizes.h"

enum { NARROW = 8, MOST_TRIALS = 9 };
#define TRIAL_NS (200 * NS_PER_US)
#define RACE_NS (40 * NS_PER_MS)

/* Routines that loop over a side can only win where it is short, or the weights stay in cache. */
static bool could_win(const struct blas_product *product)
{
    const bool few_outputs = product->outputs <= NARROW, shallow = product->depth <= NARROW;
    const bool is_small = product->outputs * product->depth <= MIB;
    switch (product->routine) {
    case ROUTINE_GEMV_BY_ROW:
        return product->rows <= 4 || few_outputs || shallow ||
               (product->rows <= 2 * (size_t)NARROW && is_small);
    case ROUTINE_GEMV_BY_OUTPUT:
        return few_outputs && !product->transposed;
    case ROUTINE_DOT:
        return few_outputs && !product->transposed && !product->accumulate;
    case ROUTINE_GER:
        return product->depth <= 2 && product->transposed && product->accumulate;
    default:
        return product->rows > 1 || is_small;
    }
}

void race_enter(struct race *race, unsigned heat, struct blas_product product, struct source left,
                struct source m, struct source result)
{
    for (product.routine = 0; product.routine < ROUTINE_COUNT; product.routine++)
        if (could_win(&product))
            race->entrants[race->count++] =
                (struct entrant){heat, product, left, m, result, 1, INFINITY};
}

const struct entrant *race_winner(const struct race *race, unsigned heat)
{
    const struct entrant *winner = NULL;
    for (const struct entrant *entrant = race->entrants; entrant < race->entrants + race->count;
         entrant++)
        if (entrant->heat == heat && (!winner || entrant->best_ns < winner->best_ns))
            winner = entrant;
    return winner;
}

static float *next(struct source source)
{
    return (float *)ring_next(source.ring) + source.offset;
}

static void try_entrant(struct entrant *entrant, const struct platform *platform)
{
    const int64_t start = clock_now(platform->clock);
    for (size_t call = 0; call < entrant->calls; call++)
        blas_multiply(platform->blas, &entrant->product, next(entrant->left), next(entrant->m),
                      next(entrant->result));
    const double ns = (double)(clock_now(platform->clock) - start) / (double)entrant->calls;
    entrant->best_ns = fmin(entrant->best_ns, ns);
    entrant->calls = (size_t)ceil((double)TRIAL_NS / fmax(entrant->best_ns, 20));
}

/* The first trial pays for OpenBLAS's buffers, so there are always more. */
void race_run(struct race *race, const struct platform *platform)
{
    const int64_t deadline = clock_now(platform->clock) + RACE_NS;
    for (int trial = 0; trial < MOST_TRIALS; trial++) {
        for (size_t i = 0; i < race->count; i++) {
            struct entrant *const entrant = &race->entrants[i];
            const double best_ns = race_winner(race, entrant->heat)->best_ns;
            const bool is_due = trial < (best_ns > (double)RACE_NS ? 2 : 3) ||
                                clock_now(platform->clock) < deadline;
            if (is_due && (trial < 2 || entrant->best_ns < 2 * best_ns))
                try_entrant(entrant, platform);
        }
    }
}
