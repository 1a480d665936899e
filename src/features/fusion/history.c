#include "features/fusion/history.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/text.h"
#include "stats/order.h"

/* In log2 of the size. It stops a record of exactly the same size from taking all the weight. */
#define LEAST_DISTANCE 0.1

/* A record whose interval is wider than this on each side is too noisy to use. */
#define MAX_HALF_WIDTH 0.15

struct fusion_key fusion_key_of(const struct workload *workload, const struct problem *problem,
                                enum loraprof_isa isa_cap)
{
    struct fusion_key key = {.of = {"", problem->dtype, problem->cache, problem->threads, isa_cap,
                                    problem->rank, gpu_key_of(workload, problem),
                                    problem->adapter_dtype}};
    if (workload_has_rank(workload))
        key.aspect = (int)lround(log2((double)problem->in / (double)problem->out));
    text_copy(key.of.workload, sizeof key.of.workload, workload->name);
    return key;
}

bool fusion_key_equals(const struct fusion_key *left, const struct fusion_key *right)
{
    const struct stored_case *const a = &left->of, *const b = &right->of;
    return a->dtype == b->dtype && a->adapter_dtype == b->adapter_dtype && a->cache == b->cache &&
           a->threads == b->threads && a->isa_cap == b->isa_cap && a->rank == b->rank &&
           left->aspect == right->aspect && strcmp(a->workload, b->workload) == 0 &&
           strcmp(a->gpu.text, b->gpu.text) == 0;
}

bool fusion_record_is_trusted(const struct fusion_record *record)
{
    return !(record->half_width > MAX_HALF_WIDTH);
}

struct prediction fusion_history_predict(const struct fusion_history *history,
                                         const struct fusion_key *key, double size,
                                         double learning_rate)
{
    double sum = 0, weights = 0, recency = 1;
    size_t records = 0;
    for (size_t i = history->count; i-- > 0 && records < FUSION_RECORDS_USED && recency > 0;) {
        const struct fusion_record *const record = &history->records[i];
        const double distance = fabs(log2(record->size / size));
        if (distance > 1 || !fusion_record_is_trusted(record) ||
            !fusion_key_equals(&record->key, key))
            continue;
        const double weight = recency / (LEAST_DISTANCE + distance);
        sum += weight * record->benefit;
        weights += weight;
        recency *= 1 - learning_rate;
        records++;
    }
    return (struct prediction){records > 0 ? sum / weights : FUSION_GUESS, records};
}

struct prediction_accuracy fusion_history_accuracy(const struct fusion_history *history)
{
    double errors[FUSION_RECORDS_USED];
    size_t count = 0;
    for (size_t i = history->count; i-- > 0 && count < FUSION_RECORDS_USED;) {
        const struct fusion_record *const record = &history->records[i];
        if (!isnan(record->predicted) && fusion_record_is_trusted(record))
            errors[count++] = fabs(record->predicted - record->benefit);
    }
    order_sort(errors, count);
    return (struct prediction_accuracy){count, order_median(errors, count)};
}

static void drop_oldest_if_full(struct fusion_history *history, const struct fusion_key *key)
{
    size_t count = 0, oldest = 0;
    for (size_t i = history->count; i-- > 0;) {
        if (fusion_key_equals(&history->records[i].key, key)) {
            count++;
            oldest = i;
        }
    }
    if (count >= FUSION_RECORDS_KEPT)
        memmove(&history->records[oldest], &history->records[oldest + 1],
                (--history->count - oldest) * sizeof *history->records);
}

bool fusion_history_append(struct fusion_history *history, const struct fusion_record *record,
                           struct error *error)
{
    struct fusion_record *const records =
        array_make_room(history->records, history->count, sizeof *records);
    if (!records)
        return FAIL(error, "no memory is left for the fusion history");
    history->records = records;
    history->records[history->count++] = *record;
    return true;
}

bool fusion_history_add(struct fusion_history *history, const struct fusion_record *record,
                        struct error *error)
{
    drop_oldest_if_full(history, &record->key);
    return fusion_history_append(history, record, error);
}

void fusion_history_free(struct fusion_history *history)
{
    free(history->records);
    *history = (struct fusion_history){0};
}
