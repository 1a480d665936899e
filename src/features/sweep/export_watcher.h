/* Keeps an archive up to date with an export that may grow, be replaced, or not be there yet. */
#ifndef FEATURES_SWEEP_EXPORT_WATCHER_H
#define FEATURES_SWEEP_EXPORT_WATCHER_H

#include <sys/stat.h>

#include "features/sweep/saved_sweep.h"

struct export_watcher {
    const char *path;
    struct saved_sweep saved_sweep;
    size_t restarts;    /* times that the archive was emptied */
    bool is_missing;    /* the archive keeps what the file last had */
    bool is_behind;     /* there is more to read at once */
    struct error fault; /* why the rest of the file cannot be read, or empty */

    bool is_spoiled;           /* the fault is not just an unfinished end */
    struct importer *importer; /* NULL once it can take no more */
    struct stat seen;
    off_t offset;
    size_t tail_bytes;
    char tail[4096]; /* the last bytes that were read, by which a rewritten file shows */
};

/*
 * Reads all that is there. Fails, naming the file, if waiting cannot make an export of it. Call
 * follower_close() even then.
 */
bool export_watcher_open(struct export_watcher *watcher, const char *path, struct error *error);
void export_watcher_close(struct export_watcher *watcher);

/* Reads a little of what is new, without waiting. True if anything has changed. */
bool export_watcher_poll(struct export_watcher *watcher);

#endif
