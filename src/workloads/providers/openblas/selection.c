#include "workloads/providers/openblas/selection.h"

#include <math.h>

#include "base/sizes.h"
#include "stats/order.h"

enum { NARROW = 8, HEAT_TRIALS = 5, FINAL_TRIALS = 31, FEWEST_PAIRS = 3 };
#define TRIAL_NS (200.0 * NS_PER_US)
#define RACE_NS (60 * NS_PER_MS)

/* A product this much slower than the best, when timed alone, will not win in the whole call. */
#define SHORTLIST_RATIO 1.6

struct runner {
    size_t calls; /* in a trial; 0 once it is out */
    size_t trials;
    double trial_ns[FINAL_TRIALS]; /* for one call */
    double best_ns;
};

struct race {
    const struct clock *clock;
    race_call *call;
    void *context;
    size_t count;
    struct runner runners[MAX_ENTRANTS];
};

static double time_calls(const struct race *race, size_t entrant, size_t calls)
{
    const int64_t start = clock_now(race->clock);
    for (size_t i = 0; i < calls; i++)
        race->call(race->context, entrant);
    return (double)(clock_now(race->clock) - start) / (double)calls;
}

/* As in a round, untimed calls first undo what the last entrant did to the caches. */
static void take_trial(struct race *race, size_t entrant)
{
    struct runner *const runner = &race->runners[entrant];
    if (runner->calls > 1)
        time_calls(race, entrant, size_divide_up(runner->calls, 4));
    const double ns = time_calls(race, entrant, runner->calls);
    runner->trial_ns[runner->trials++] = ns;
    runner->best_ns = fmin(runner->best_ns, ns);
    runner->calls = (size_t)ceil(TRIAL_NS / fmax(runner->best_ns, 20));
}

/* One entrant's time over another's. Trials are paired, since the machine's pace changes meanwhile.
 */
static double time_ratio(const struct race *race, size_t entrant, size_t other)
{
    const struct runner *const a = &race->runners[entrant], *const b = &race->runners[other];
    const size_t count = size_min(a->trials, b->trials);
    if (count < FEWEST_PAIRS)
        return a->best_ns / b->best_ns;
    double ratios[FINAL_TRIALS];
    for (size_t i = 0; i < count; i++)
        ratios[i] = a->trial_ns[i] / b->trial_ns[i];
    order_sort(ratios, count);
    return order_median(ratios, count);
}

static size_t leader(const struct race *race)
{
    size_t best = 0;
    for (size_t i = 1; i < race->count; i++)
        if (race->runners[i].calls > 0 &&
            (race->runners[best].calls == 0 || time_ratio(race, i, best) < 1))
            best = i;
    return best;
}

/* Returns how many are left. */
static size_t drop_slower_than(struct race *race, double ratio)
{
    const size_t best = leader(race);
    size_t left = 0;
    for (size_t i = 0; i < race->count; i++) {
        if (time_ratio(race, i, best) > ratio)
            race->runners[i].calls = 0;
        left += race->runners[i].calls > 0;
    }
    return left;
}

/*
 * A first call pays for OpenBLAS's buffers, so it counts as a trial only where it is too long for
 * that to matter. The more trials there are, the smaller the gap that rules an entrant out.
 */
static void run(struct race *race, size_t most_trials)
{
    bool is_slow = true;
    for (size_t i = 0; i < race->count; i++) {
        const double ns = time_calls(race, i, 1);
        race->runners[i] = (struct runner){1, 1, {ns}, ns};
        is_slow &= ns > (double)RACE_NS;
    }
    for (size_t i = 0; i < race->count; i++)
        race->runners[i].trials = is_slow;
    const int64_t deadline = clock_now(race->clock) + RACE_NS;
    for (size_t trials = 1 + is_slow; trials <= most_trials; trials++) {
        for (size_t turn = 0; turn < race->count; turn++) {
            const size_t entrant = trials % 2 ? turn : race->count - 1 - turn;
            if (race->runners[entrant].calls > 0)
                take_trial(race, entrant);
        }
        if (trials >= 2 && (drop_slower_than(race, 1 + 3 / (double)trials) == 1 ||
                            clock_now(race->clock) > deadline))
            return;
    }
}

size_t race_winner(const struct clock *clock, size_t count, race_call *call, void *context)
{
    struct race race = {clock, call, context, .count = count};
    if (count > 1)
        run(&race, FINAL_TRIALS);
    return leader(&race);
}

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

void race_enter(struct entrants *entrants, struct blas_product product)
{
    for (product.routine = 0; product.routine < ROUTINE_COUNT; product.routine++)
        if (could_win(&product))
            entrants->products[entrants->count++] = product;
}

struct heat {
    const struct blas *blas;
    struct entrants entrants;
    struct source left, m, result;
};

static float *next(struct source source)
{
    return (float *)ring_next(source.ring) + source.offset;
}

static void call_product(void *context, size_t entrant)
{
    const struct heat *const heat = context;
    blas_multiply(heat->blas, &heat->entrants.products[entrant], next(heat->left), next(heat->m),
                  next(heat->result));
}

void race_heat(struct entrants *entrants, const struct platform *platform, struct source left,
               struct source m, struct source result)
{
    if (entrants->count == 1)
        return;
    struct heat heat = {platform->blas, *entrants, left, m, result};
    struct race race = {platform->clock, call_product, &heat, .count = entrants->count};
    run(&race, HEAT_TRIALS);
    /* Calls this long share nothing through the caches, so a final would only repeat the heat. */
    const size_t best = leader(&race);
    drop_slower_than(&race, race.runners[best].best_ns > (double)RACE_NS ? 1 : SHORTLIST_RATIO);
    *entrants = (struct entrants){1, {heat.entrants.products[best]}};
    for (size_t i = 0; i < race.count; i++)
        if (i != best && race.runners[i].calls > 0)
            entrants->products[entrants->count++] = heat.entrants.products[i];
}

struct final {
    const struct entrants *entrants;
    struct blas_product *product;
    struct row_call row;
};

static void call_row(void *context, size_t entrant)
{
    const struct final *const final = context;
    *final->product = final->entrants->products[entrant];
    final->row.call(final->row.operands, NULL);
}

void race_final(const struct entrants *entrants, struct blas_product *product, struct row_call row)
{
    *product = entrants->products[race_winner(row.clock, entrants->count, call_row,
                                              &(struct final){entrants, product, row})];
}
