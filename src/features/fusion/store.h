/* This machine's fusion history, and its file. docs/files.md describes the records. */
#ifndef FEATURES_FUSION_STORE_H
#define FEATURES_FUSION_STORE_H

#include "features/fusion/history.h"
#include "io/state_file.h"

struct fusion_store {
    struct state_file file;
    struct fusion_history history, unsaved;
    int64_t next_save_ns;
};

/* Reads nothing yet. The listener hears of a file that cannot be read or saved. */
struct fusion_store fusion_store_for(const struct topology *topology, struct listener listener);
void fusion_store_free(struct fusion_store *store);

/* Replaces `history` by what the file holds. */
void fusion_store_read(struct fusion_store *store);

/*
 * Adds a record to the file, but not to `history`. Records that arrive faster than the file can be
 * rewritten, or whose save failed, wait in `unsaved`: call fusion_store_flush() before exiting.
 */
void fusion_store_add(void *context, const struct fusion_record *record);
void fusion_store_flush(struct fusion_store *store);

bool fusion_store_clear(struct fusion_store *store, struct error *error);

#endif
