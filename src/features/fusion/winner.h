/* The fastest variant of a case that has no merge decision, from the engine's verdicts. */
#ifndef FEATURES_FUSION_WINNER_H
#define FEATURES_FUSION_WINNER_H

#include "engine/result.h"

/* The two rows with the highest speedups over the first. Either is 0 where there is none. */
struct lead {
    size_t best, second;
    bool is_clear; /* their intervals do not overlap */
};

/* Skips the first row, and any row that has no interval. */
struct lead winner_lead(const struct estimate *speedups, size_t count);

struct lead winner_lead_in(const struct case_result *result);

struct winner {
    bool is_clear;
    char headline[96];
    char reasons[2][192]; /* sentences, or empty */
};

/* False for a row that failed, or that does different work from the baseline. */
bool winner_is_candidate(const struct case_result *result, size_t row);

struct winner winner_find(const struct case_result *result);

#endif
