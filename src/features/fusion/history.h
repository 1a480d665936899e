/* The benefits of fusing that were measured on this machine, and what they predict. */
#ifndef FEATURES_FUSION_HISTORY_H
#define FEATURES_FUSION_HISTORY_H

#include "workloads/providers/cuda/gpu_module.h"

enum { EXPERIENCE_NEIGHBOURS = 100, EXPERIENCE_RECORDS_KEPT = 1000 /* of each operation */ };

#define EXPERIENCE_GUESS 0.2

/* Records inform each other only where all of these agree. */
struct operation {
    char workload[VARIANT_NAME_SIZE];
    enum dtype dtype;
    enum cache_mode cache;
    size_t threads;
    enum loraprof_isa isa_cap;
    size_t rank;
    int aspect; /* of a layer: in over out, in whole octaves */
    struct gpu_key gpu;
};

struct fusion_record {
    struct operation operation;
    double size; /* elements of the output */
    double benefit;
    double predicted; /* NaN where there was only a guess */
    double doubt;     /* half the width of the benefit's interval */
};

/* False if its interval was too wide to predict from. */
bool fusion_record_is_trusted(const struct fusion_record *record);

/* Oldest first. Zeroed means empty. */
struct fusion_history {
    size_t count;
    struct fusion_record *records;
};

struct prediction {
    double benefit;
    size_t records; /* that it rests on; at 0 it is a guess */
};

struct operation operation_of(const struct workload *workload, const struct problem *problem,
                              enum loraprof_isa isa_cap);
bool operation_equals(const struct operation *a, const struct operation *b);

/* Each newer record leaves an older one 1 - `learning_rate` of its weight. */
struct prediction fusion_history_predict(const struct fusion_history *history,
                                         const struct operation *operation, double size,
                                         double learning_rate);

struct track_record {
    size_t predictions;
    double median_error; /* in benefit, over the newest EXPERIENCE_NEIGHBOURS; NaN without any */
};

/* Of one operation, or with NULL of all. Guesses do not count. */
struct track_record fusion_history_track_record(const struct fusion_history *history,
                                                const struct operation *operation);

/* Adding drops the operation's oldest record once it has its share. Appending drops none. */
bool fusion_history_append(struct fusion_history *history, const struct fusion_record *record,
                           struct error *error);
bool fusion_history_add(struct fusion_history *history, const struct fusion_record *record,
                        struct error *error);
void fusion_history_free(struct fusion_history *history);

#endif
