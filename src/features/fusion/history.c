#include "features/fusion/history.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/text.h"
#include "stats/order.h"

/* In octaves. It keeps a record of the very same size from having all the weight. */
#define LEAST_DISTANCE 0.1

/* A record that is less sure than this is noise, and informs nothing. */
#define MOST_DOUBT 0.15

struct operation operation_of(const struct workload *workload, const struct problem *problem,
                              enum loraprof_isa isa_cap)
{
    struct operation operation = {"",
                                  problem->dtype,
                                  problem->cache,
                                  problem->threads,
                                  isa_cap,
                                  .rank = problem->rank,
                                  .gpu = gpu_key_of(workload, problem)};
    if (workload_has_rank(workload))
        operation.aspect = (int)lround(log2((double)problem->in / (double)problem->out));
    text_copy(operation.workload, sizeof operation.workload, workload->name);
    return operation;
}

bool operation_equals(const struct operation *a, const struct operation *b)
{
    return a->dtype == b->dtype && a->cache == b->cache && a->threads == b->threads &&
           a->isa_cap == b->isa_cap && a->rank == b->rank && a->aspect == b->aspect &&
           strcmp(a->workload, b->workload) == 0 && strcmp(a->gpu.text, b->gpu.text) == 0;
}

bool fusion_record_is_trusted(const struct fusion_record *record)
{
    return !(record->doubt > MOST_DOUBT);
}

struct prediction fusion_history_predict(const struct fusion_history *history,
                                         const struct operation *operation, double size,
                                         double learning_rate)
{
    double sum = 0, weights = 0, freshness = 1;
    size_t records = 0;
    for (size_t i = history->count; i-- > 0 && records < EXPERIENCE_NEIGHBOURS && freshness > 0;) {
        const struct fusion_record *const record = &history->records[i];
        const double distance = fabs(log2(record->size / size));
        if (distance > 1 || !fusion_record_is_trusted(record) ||
            !operation_equals(&record->operation, operation))
            continue;
        const double weight = freshness / (LEAST_DISTANCE + distance);
        sum += weight * record->benefit;
        weights += weight;
        freshness *= 1 - learning_rate;
        records++;
    }
    return (struct prediction){records > 0 ? sum / weights : EXPERIENCE_GUESS, records};
}

struct track_record fusion_history_track_record(const struct fusion_history *history,
                                                const struct operation *operation)
{
    double errors[EXPERIENCE_NEIGHBOURS];
    size_t count = 0;
    for (size_t i = history->count; i-- > 0 && count < EXPERIENCE_NEIGHBOURS;) {
        const struct fusion_record *const record = &history->records[i];
        if (!isnan(record->predicted) && fusion_record_is_trusted(record) &&
            (!operation || operation_equals(&record->operation, operation)))
            errors[count++] = fabs(record->predicted - record->benefit);
    }
    order_sort(errors, count);
    return (struct track_record){count, order_median(errors, count)};
}

static void drop_oldest_if_full(struct fusion_history *history, const struct operation *operation)
{
    size_t count = 0, oldest = 0;
    for (size_t i = history->count; i-- > 0;) {
        if (operation_equals(&history->records[i].operation, operation)) {
            count++;
            oldest = i;
        }
    }
    if (count >= EXPERIENCE_RECORDS_KEPT)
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
    drop_oldest_if_full(history, &record->operation);
    return fusion_history_append(history, record, error);
}

void fusion_history_free(struct fusion_history *history)
{
    free(history->records);
    *history = (struct fusion_history){0};
}
