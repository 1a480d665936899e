/* Where the cases of a run come from. */
#ifndef ENGINE_CASE_SOURCE_H
#define ENGINE_CASE_SOURCE_H

#include "engine/result.h"

/*
 * Cases to measure, and what becomes of their results. With one worker each result is taken before
 * the next case is asked for, so later cases, and the count, may depend on it.
 */
struct case_source {
    void *context;
    size_t (*count)(const void *context); /* of all cases, those already given included */

    /* In order, but a case that was abandoned is asked for again. */
    void (*give)(void *context, size_t index, struct case_spec *spec);

    /* Optional. Gets each case that ran to its end, or failed. */
    void (*take)(void *context, const struct case_result *result);
};

static inline void case_source_get(const struct case_source *cases, size_t index,
                                   struct case_spec *spec)
{
    cases->give(cases->context, index, spec);
    spec->index = index;
}

#endif
