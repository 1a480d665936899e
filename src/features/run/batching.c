#include "features/run/batching.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/sizes.h"

struct batch_point {
    const struct workload *workload;
    struct problem problem;
    const char *implementation;
    struct batch_choice choice;
};

static const struct variant_result *advised_row(const struct case_result *result)
{
    const struct variant_result *const row = result_in_role(result, &our_provider, RUNS_WHOLE);
    return row ? row : &result->variants[result->row_count > 1];
}

bool batching_add(struct batching *batching, const struct case_result *result, struct error *error)
{
    const struct variant_result *const row = advised_row(result);
    if (isnan(row->rows_per_s) || result->rounds < PAIRED_MIN_ROUNDS)
        return true;
    struct batch_point *const points =
        array_make_room(batching->points, batching->count, sizeof *points);
    if (!points)
        return FAIL(error, "out of memory for the summary: shorten the sweep");
    batching->points = points;
    batching->points[batching->count++] =
        (struct batch_point){result->workload, result->problem, row->variant.implementation->name,
                             .choice = {result->problem.batch, row->rows_per_s, row->memory_bytes,
                                        row->rows_per_s / row->memory_bytes * (double)MIB}};
    return true;
}

static int compare_groups(const struct batch_point *a, const struct batch_point *b)
{
    const struct problem *const p = &a->problem, *const q = &b->problem;
    const size_t keys[][2] = {
        {p->dtype, q->dtype},       {p->cache, q->cache}, {p->launch, q->launch},
        {p->threads, q->threads},   {p->in, q->in},       {p->out, q->out},
        {p->adapters, q->adapters}, {p->rank, q->rank},   {p->adapter_dtype, q->adapter_dtype}};
    int order = strcmp(a->workload->name, b->workload->name);
    for (size_t i = 0; order == 0 && i < COUNT_OF(keys); i++)
        order = (keys[i][0] > keys[i][1]) - (keys[i][0] < keys[i][1]);
    return order ? order : strcmp(a->implementation, b->implementation);
}

static int compare_points(const void *left, const void *right)
{
    const struct batch_point *const a = left, *const b = right;
    const int order = compare_groups(a, b);
    return order ? order : (int)a->choice.batch - (int)b->choice.batch;
}

static struct batch_advice advise(const struct batch_point *points, size_t count)
{
    const struct batch_choice first = points[0].choice, last = points[count - 1].choice;
    struct batch_advice advice = {
        points->workload,       points->problem,
        points->implementation, .fastest = first,
        .most_per_byte = first, .smallest = first,
        .largest = last,        .scaling = last.rows_per_s / first.rows_per_s};
    for (size_t i = 1; i < count; i++) {
        if (points[i].choice.rows_per_s > advice.fastest.rows_per_s)
            advice.fastest = points[i].choice;
        if (points[i].choice.rows_per_s_per_mib > advice.most_per_byte.rows_per_s_per_mib)
            advice.most_per_byte = points[i].choice;
    }
    return advice;
}

bool batching_next(struct batching *batching, struct batch_advice *advice)
{
    if (batching->advised == 0 && batching->count > 0)
        qsort(batching->points, batching->count, sizeof *batching->points, compare_points);
    while (batching->advised < batching->count) {
        const struct batch_point *const group = &batching->points[batching->advised];
        size_t count = 1;
        while (batching->advised + count < batching->count &&
               compare_groups(group, group + count) == 0)
            count++;
        batching->advised += count;
        if (count > 1) {
            *advice = advise(group, count);
            return true;
        }
    }
    return false;
}

void batching_free(struct batching *batching)
{
    free(batching->points);
    *batching = (struct batching){0};
}
