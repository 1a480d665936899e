/* This machine's tuned settings, and their file. docs/files.md describes the records. */
#ifndef FEATURES_TUNE_STORE_H
#define FEATURES_TUNE_STORE_H

#include "engine/tunings.h"
#include "io/state_file.h"

struct tuning_store {
    struct state_file file;
    struct tunings tunings; /* release it with tunings_free() */
};

/* Reads nothing yet. The listener hears of a file that cannot be read or saved. */
struct tuning_store tuning_store_for(const struct topology *topology, struct listener listener);

/* Replaces `tunings` by what the file holds. */
void tuning_store_read(struct tuning_store *store);

/* Adds or replaces one case's record in the file, but not in `tunings`. */
void tuning_store_put(void *store, const struct tuning *tuning);

bool tuning_store_clear(struct tuning_store *store, struct error *error);

#endif
