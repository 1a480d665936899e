/* Which variant wins a case that has no decision to make, read off the engine's verdicts. */
#ifndef ADVICE_WINNER_H
#define ADVICE_WINNER_H

#include "engine/result.h"

struct winner {
    bool is_clear;
    char headline[96];
    char reasons[2][192]; /* sentences, or empty */
};

/* False for a row that is only there for scale, as it does other work than the baseline. */
bool winner_is_candidate(const struct case_result *result, size_t row);

struct winner winner_find(const struct case_result *result);

#endif
