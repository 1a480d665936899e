/* Who wins a case of a survey, by the rules of decision.h and winner.h. */
#ifndef ADVICE_STANDING_H
#define ADVICE_STANDING_H

#include "advice/survey.h"

enum ruling {
    RULING_WIN,
    RULING_LOSSY,    /* merging may be faster, but loses too much of the adapter */
    RULING_UNMERGED, /* merging does not pay, and fusing may */
    RULING_TIE,
    RULING_OPEN, /* too close to call */
    RULING_NONE, /* nothing to go by */
    RULING_COUNT
};

struct standing {
    enum ruling ruling;
    size_t winner; /* among the survey's names, for the first two rulings; or else 0 */

    /* The runner-up's time over the winner's, less 1. NaN for one that wins by being simpler. */
    double lead;
};

struct standing standing_of(struct survey_case measured, uint64_t calls);

/* As "fused", "merged, lossy" or "too close". */
const char *standing_name(const struct survey *survey, struct standing standing);

static inline bool standing_has_winner(struct standing standing)
{
    return standing.ruling <= RULING_LOSSY;
}

enum verdict standing_verdict(const struct survey_row *row);

#endif
