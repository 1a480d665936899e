/* What has been learnt on this machine: the fusion history and the tuned settings. */
#ifndef FEATURES_LEARNED_LEARNED_H
#define FEATURES_LEARNED_LEARNED_H

#include "engine/tunings.h"
#include "features/fusion/history.h"
#include "io/state_file.h"
#include "machine/topology.h"

/* Set `warn` and its context, and zero the rest. It hears once of each file that is not saved. */
struct learned {
    void (*warn)(void *context, const struct error *warning);
    void *context;
    struct state_file history_file, tunings_file;
    struct fusion_history history;
    struct tunings tunings;
    bool has_lost_history, has_lost_tunings;

    struct fusion_history unsaved;
    int64_t next_save_ns;
};

/* Names the files, which go by the processor, its caches and its instruction set. */
void learned_open(struct learned *learned, const struct topology *topology);
void learned_free(struct learned *learned);

/* Each replaces what is in memory. */
void learned_read_history(struct learned *learned);
void learned_read_tunings(struct learned *learned);

/*
 * For struct fuser and struct tuner, with a struct learned. They change only the files. Records
 * that come faster than the history can be rewritten wait for a later one, as do those that could
 * not be saved. So call learned_save_history() before the program ends.
 */
void learned_store_record(void *learned, const struct fusion_record *record);
void learned_store_tuning(void *learned, const struct tuning *tuning);
void learned_save_history(struct learned *learned);

bool learned_clear_history(struct learned *learned, struct error *error);
bool learned_clear_tunings(struct learned *learned, struct error *error);

#endif
