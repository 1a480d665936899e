/* Keeps a saved_sweep up to date with an export that may grow, be replaced, or not exist yet. */
#ifndef FEATURES_SWEEP_EXPORT_WATCHER_H
#define FEATURES_SWEEP_EXPORT_WATCHER_H

#include <sys/stat.h>

#include "features/sweep/saved_sweep.h"

struct export_watcher {
    const char *path;
    struct saved_sweep saved_sweep;
    size_t restarts;    /* how often the file had to be read again from its start */
    bool is_missing;    /* the sweep keeps what was last read */
    bool is_behind;     /* more can be read without waiting */
    struct error fault; /* why the rest of the file cannot be read, or empty */

    bool is_damaged;           /* the error is more than an unfinished last line */
    struct importer *importer; /* NULL after an error, or after a last line with no line break */
    struct stat seen;
    off_t offset;
    size_t tail_bytes;
    char tail[4096]; /* the last bytes read; if they change, the file was rewritten */
};

/*
 * Reads the whole file. Fails, naming the file, if it is not an export and more writing cannot make
 * it one. Call export_watcher_close() even then.
 */
bool export_watcher_open(struct export_watcher *watcher, const char *path, struct error *error);
void export_watcher_close(struct export_watcher *watcher);

/* Reads up to 1 MiB of new data, without waiting. True if anything has changed. */
bool export_watcher_poll(struct export_watcher *watcher);

#endif
