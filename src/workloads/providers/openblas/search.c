#include "workloads/providers/openblas/search.h"

#include <math.h>

#include "base/sizes.h"
#include "stats/order.h"

enum { FEW = 8, SHORTLIST_TRIALS = 5, MOST_TRIALS = 31, FEWEST_PAIRS = 3 };
#define TRIAL_NS (200.0 * NS_PER_US)
#define SEARCH_NS (60 * NS_PER_MS)

/* A product this much slower than the best, when timed alone, will not win in the whole call. */
#define SHORTLIST_RATIO 1.6

struct timing {
    size_t calls; /* in a trial; 0 once it is out */
    size_t trials;
    double trial_ns[MOST_TRIALS]; /* for one call */
    double best_ns;
};

struct search {
    const struct clock *clock;
    search_call *call;
    void *context;
    size_t count;
    struct timing timings[MAX_CANDIDATES];
};

static double time_calls(const struct search *search, size_t candidate, size_t calls)
{
    const int64_t start = clock_now(search->clock);
    for (size_t i = 0; i < calls; i++)
        search->call(search->context, candidate);
    return (double)(clock_now(search->clock) - start) / (double)calls;
}

/* As in a round, untimed calls first undo what the last candidate did to the caches. */
static void take_trial(struct search *search, size_t candidate)
{
    struct timing *const timing = &search->timings[candidate];
    if (timing->calls > 1)
        time_calls(search, candidate, size_divide_up(timing->calls, 4));
    const double ns = time_calls(search, candidate, timing->calls);
    timing->trial_ns[timing->trials++] = ns;
    timing->best_ns = fmin(timing->best_ns, ns);
    timing->calls = (size_t)ceil(TRIAL_NS / fmax(timing->best_ns, 20));
}

/* One candidate's time over another's, from paired trials, since the machine's speed drifts. */
static double time_ratio(const struct search *search, size_t candidate, size_t other)
{
    const struct timing *const a = &search->timings[candidate], *const b = &search->timings[other];
    const size_t count = size_min(a->trials, b->trials);
    if (count < FEWEST_PAIRS)
        return a->best_ns / b->best_ns;
    double ratios[MOST_TRIALS];
    for (size_t i = 0; i < count; i++)
        ratios[i] = a->trial_ns[i] / b->trial_ns[i];
    order_sort(ratios, count);
    return order_median(ratios, count);
}

static size_t fastest(const struct search *search)
{
    size_t best = 0;
    for (size_t i = 1; i < search->count; i++)
        if (search->timings[i].calls > 0 &&
            (search->timings[best].calls == 0 || time_ratio(search, i, best) < 1))
            best = i;
    return best;
}

/* Returns how many are left. */
static size_t drop_slower_than(struct search *search, double ratio)
{
    const size_t best = fastest(search);
    size_t left = 0;
    for (size_t i = 0; i < search->count; i++) {
        if (time_ratio(search, i, best) > ratio)
            search->timings[i].calls = 0;
        left += search->timings[i].calls > 0;
    }
    return left;
}

/*
 * A first call includes allocating OpenBLAS's buffers, so it counts as a trial only if it is long
 * enough for that not to matter. With each trial, a smaller gap rules a candidate out.
 */
static void run(struct search *search, size_t most_trials)
{
    bool is_slow = true;
    for (size_t i = 0; i < search->count; i++) {
        const double ns = time_calls(search, i, 1);
        search->timings[i] = (struct timing){1, 1, {ns}, ns};
        is_slow &= ns > (double)SEARCH_NS;
    }
    for (size_t i = 0; i < search->count; i++)
        search->timings[i].trials = is_slow;
    const int64_t deadline = clock_now(search->clock) + SEARCH_NS;
    for (size_t trials = 1 + is_slow; trials <= most_trials; trials++) {
        for (size_t turn = 0; turn < search->count; turn++) {
            const size_t candidate = trials % 2 ? turn : search->count - 1 - turn;
            if (search->timings[candidate].calls > 0)
                take_trial(search, candidate);
        }
        if (trials >= 2 && (drop_slower_than(search, 1 + 3 / (double)trials) == 1 ||
                            clock_now(search->clock) > deadline))
            return;
    }
}

size_t search_fastest(const struct clock *clock, size_t count, search_call *call, void *context)
{
    struct search search = {clock, call, context, .count = count};
    if (count > 1)
        run(&search, MOST_TRIALS);
    return fastest(&search);
}

/* Routines that loop over a side can only win where it is short, or the weights stay in cache. */
static bool could_win(const struct blas_product *product)
{
    const bool few_outputs = product->outputs <= FEW, shallow = product->depth <= FEW;
    const bool is_small = product->outputs * product->depth <= MIB;
    switch (product->routine) {
    case ROUTINE_GEMV_BY_ROW:
        return product->rows <= 4 || few_outputs || shallow ||
               (product->rows <= 2 * (size_t)FEW && is_small);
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

void candidates_add(struct candidates *candidates, struct blas_product product)
{
    for (product.routine = 0; product.routine < ROUTINE_COUNT; product.routine++)
        if (could_win(&product))
            candidates->products[candidates->count++] = product;
}

struct product_trial {
    const struct blas *blas;
    struct candidates candidates;
    struct ring_part left, m, result;
};

static float *next(struct ring_part source)
{
    return (float *)ring_next(source.ring) + source.offset;
}

static void call_product(void *context, size_t candidate)
{
    const struct product_trial *const trial = context;
    blas_multiply(trial->blas, &trial->candidates.products[candidate], next(trial->left),
                  next(trial->m), next(trial->result));
}

void search_shortlist(struct candidates *candidates, const struct platform *platform,
                      struct ring_part left, struct ring_part m, struct ring_part result)
{
    if (candidates->count == 1)
        return;
    struct product_trial trial = {platform->blas, *candidates, left, m, result};
    struct search search = {platform->clock, call_product, &trial, .count = candidates->count};
    run(&search, SHORTLIST_TRIALS);
    /* Calls this long share nothing through the caches, so the whole row would choose the same. */
    const size_t best = fastest(&search);
    drop_slower_than(&search,
                     search.timings[best].best_ns > (double)SEARCH_NS ? 1 : SHORTLIST_RATIO);
    *candidates = (struct candidates){1, {trial.candidates.products[best]}};
    for (size_t i = 0; i < search.count; i++)
        if (i != best && search.timings[i].calls > 0)
            candidates->products[candidates->count++] = trial.candidates.products[i];
}

struct row_trial {
    const struct candidates *candidates;
    struct blas_product *product;
    struct row_call row;
};

static void call_row(void *context, size_t candidate)
{
    const struct row_trial *const trial = context;
    *trial->product = trial->candidates->products[candidate];
    trial->row.call(trial->row.operands, NULL);
}

void search_in_row(const struct candidates *candidates, struct blas_product *product,
                   struct row_call row)
{
    *product = candidates->products[search_fastest(row.clock, candidates->count, call_row,
                                                   &(struct row_trial){candidates, product, row})];
}
