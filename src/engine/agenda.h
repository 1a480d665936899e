#ifndef ENGINE_AGENDA_H
#define ENGINE_AGENDA_H

#include "engine/result.h"

/*
 * Cases to measure, and what becomes of their results. With one worker each result is taken before
 * the next case is asked for, so later cases, and the count, may depend on it.
 */
struct agenda {
    void *context;
    size_t (*count)(const void *context); /* of all cases, those already given included */

    /* In order, but a case that was abandoned is asked for again. */
    void (*give)(void *context, size_t index, struct case_spec *spec);

    /* Optional. Gets each case that ran to its end, or failed. */
    void (*take)(void *context, const struct case_result *result);
};

static inline void agenda_case(const struct agenda *agenda, size_t index, struct case_spec *spec)
{
    agenda->give(agenda->context, index, spec);
    spec->index = index;
}

#endif
