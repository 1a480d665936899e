#include "features/sweep/order.h"

#include <stdlib.h>

#include "base/sizes.h"
#include "report/axes.h"

/* How often a list must be halved to reach this place. 0 for its ends. */
static size_t halvings_to(size_t place, size_t count)
{
    size_t halvings = 0;
    for (size_t low = 0, high = count - 1; place != low && place != high; halvings++) {
        const size_t middle = (low + high) / 2;
        *(place < middle ? &high : &low) = middle;
    }
    return halvings;
}

/* Orders by the finest grid that a case needs, and then by how fine it is over all axes. */
static size_t fineness_of(const struct sweep_results *results, size_t index)
{
    enum { ABOVE_ANY_SUM = 64 * AXIS_COUNT };
    size_t most = 0, sum = 0;
    for (enum axis_name axis = 0; axis < AXIS_COUNT; axis++) {
        if (axis_has_names(axis))
            continue;
        const size_t halvings =
            halvings_to(results->indices[index].position[axis], results->plan->axes[axis].count);
        most = size_max(most, halvings);
        sum += halvings;
    }
    return most * ABOVE_ANY_SUM + sum;
}

static int coarsest_first(const void *left, const void *right, void *context)
{
    const size_t *const fineness = context;
    const size_t a = *(const size_t *)left, b = *(const size_t *)right;
    if (fineness[a] != fineness[b])
        return fineness[a] < fineness[b] ? -1 : 1;
    return (a > b) - (a < b);
}

bool sweep_order_open(struct sweep_order *order, const struct sweep_results *results,
                      struct error *error)
{
    const size_t count = results->count, bytes = count * sizeof(size_t);
    *order = (struct sweep_order){error_calloc(bytes, error), error_calloc(bytes, error)};
    if (!order->case_at_turn || !order->turn_of_case)
        return false;
    size_t *const fineness = order->turn_of_case; /* which is not needed until after the sort */
    for (size_t i = 0; i < count; i++) {
        order->case_at_turn[i] = i;
        fineness[i] = fineness_of(results, i);
    }
    qsort_r(order->case_at_turn, count, sizeof(size_t), coarsest_first, fineness);
    for (size_t turn = 0; turn < count; turn++)
        order->turn_of_case[order->case_at_turn[turn]] = turn;
    return true;
}

void sweep_order_free(struct sweep_order *order)
{
    free(order->case_at_turn);
    free(order->turn_of_case);
    *order = (struct sweep_order){0};
}
