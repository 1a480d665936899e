/* All the rows of one export. */
#ifndef ADVICE_HISTORY_H
#define ADVICE_HISTORY_H

#include "advice/sighting.h"

/* Zeroed means empty. */
struct history {
    struct sighting *sightings;
    size_t count, capacity;
    size_t copies; /* rows left out as exact copies of others */
    void *label_pool;
};

/* Takes a struct history, so that it can be handed to a reader. */
bool history_add(void *context, const struct saved_row *row, struct error *error);

/* After the last row. Sorts by shape and labels, so that repeats are neighbours. */
void history_finish(struct history *history);
void history_free(struct history *history);

#endif
