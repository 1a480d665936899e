/* All the rows of one export. */
#ifndef FEATURES_COMPARE_TIMING_LIST_H
#define FEATURES_COMPARE_TIMING_LIST_H

#include "features/compare/timing.h"

/* Zeroed means empty. */
struct timing_list {
    struct timing *timings;
    struct distribution *distributions; /* which the timings point to */
    size_t count;
    size_t copies; /* rows left out as exact copies of others */
    void *label_pool;
};

/* Takes a struct timing_list, so that it can be handed to a reader. */
bool timing_list_add(void *context, const struct saved_row *row, struct error *error);

/* After the last row. Sorts by shape and labels, so that repeats are neighbours. */
void timing_list_finish(struct timing_list *list);
void timing_list_free(struct timing_list *list);

#endif
