/* The benefits of fusing that were measured on this machine, and what they predict. */
#ifndef FEATURES_FUSION_HISTORY_H
#define FEATURES_FUSION_HISTORY_H

#include "features/stored_case.h"

enum { FUSION_RECORDS_USED = 100, FUSION_RECORDS_KEPT = 1000 /* for each key */ };

#define FUSION_GUESS 0.2

/* A prediction uses only the records that have the same key. */
struct fusion_key {
    struct stored_case of;
    int aspect; /* of a layer: log2(in / out), rounded */
};

struct fusion_record {
    struct fusion_key key;
    double size; /* elements of the output */
    double benefit;
    double predicted;  /* NaN where there was only a guess */
    double half_width; /* half the width of the benefit's interval */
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
    size_t records; /* that it is based on; with 0 it is FUSION_GUESS */
};

struct fusion_key fusion_key_of(const struct workload *workload, const struct problem *problem,
                                enum loraprof_isa isa_cap);
bool fusion_key_equals(const struct fusion_key *a, const struct fusion_key *b);

/*
 * A weighted mean of the records within a factor of two in size. Each newer record multiplies an
 * older one's weight by 1 - `learning_rate`.
 */
struct prediction fusion_history_predict(const struct fusion_history *history,
                                         const struct fusion_key *key, double size,
                                         double learning_rate);

struct prediction_accuracy {
    size_t predictions;
    double median_error; /* of the benefit, over the newest FUSION_RECORDS_USED; or NaN */
};

/* Guesses do not count. */
struct prediction_accuracy fusion_history_accuracy(const struct fusion_history *history);

/* Adding drops the key's oldest record at FUSION_RECORDS_KEPT. Appending drops none. */
bool fusion_history_append(struct fusion_history *history, const struct fusion_record *record,
                           struct error *error);
bool fusion_history_add(struct fusion_history *history, const struct fusion_record *record,
                        struct error *error);
void fusion_history_free(struct fusion_history *history);

#endif
