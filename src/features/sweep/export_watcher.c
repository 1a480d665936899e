#include "features/sweep/export_watcher.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/sizes.h"
#include "io/input_file.h"
#include "report/import/importer.h"

enum { READS_PER_POLL = 16 };

static void stop_reading(struct export_watcher *watcher)
{
    importer_free(watcher->importer);
    watcher->importer = NULL;
}

static void restart(struct export_watcher *watcher)
{
    stop_reading(watcher);
    saved_sweep_clear(&watcher->saved_sweep);
    watcher->restarts++;
    watcher->offset = 0;
    watcher->tail_bytes = 0;
    watcher->fault.message[0] = '\0';
    watcher->importer = importer_create(saved_sweep_add, &watcher->saved_sweep, &watcher->fault);
}

static bool is_same_file(const struct stat *one, const struct stat *other)
{
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

static bool is_unchanged(const struct stat *now, const struct stat *before)
{
    return is_same_file(now, before) && now->st_size == before->st_size &&
           now->st_ctim.tv_sec == before->st_ctim.tv_sec &&
           now->st_ctim.tv_nsec == before->st_ctim.tv_nsec;
}

static bool has_only_grown(const struct export_watcher *watcher, int descriptor,
                           const struct stat *now)
{
    char tail[sizeof watcher->tail];
    const ssize_t count = (ssize_t)watcher->tail_bytes;
    return watcher->importer && is_same_file(now, &watcher->seen) &&
           now->st_size > watcher->offset &&
           pread(descriptor, tail, (size_t)count, watcher->offset - count) == count &&
           memcmp(tail, watcher->tail, (size_t)count) == 0;
}

static bool ends_with_line_break(const struct export_watcher *watcher)
{
    const size_t length = watcher->tail_bytes;
    return length > 0 && (watcher->tail[length - 1] == '\n' || watcher->tail[length - 1] == '\r');
}

static void keep_tail(struct export_watcher *watcher, const char *bytes, size_t count)
{
    const size_t fresh = size_min(count, sizeof watcher->tail);
    const size_t kept = size_min(watcher->tail_bytes, sizeof watcher->tail - fresh);
    memmove(watcher->tail, watcher->tail + watcher->tail_bytes - kept, kept);
    memcpy(watcher->tail + kept, bytes + count - fresh, fresh);
    watcher->tail_bytes = kept + fresh;
    watcher->offset += (off_t)count;
}

static bool read_more(struct export_watcher *watcher, int descriptor, struct error *error)
{
    char bytes[64 * KIB];
    for (int i = 0; i < READS_PER_POLL; i++) {
        const ssize_t count = pread(descriptor, bytes, sizeof bytes, watcher->offset);
        if (count < 0)
            return FAIL(error, "%s: check the disk", strerror(errno));
        if (count == 0)
            return true;
        if (!importer_feed(watcher->importer, bytes, (size_t)count, error))
            return false;
        keep_tail(watcher, bytes, (size_t)count);
    }
    watcher->is_behind = true;
    return true;
}

/* A spreadsheet may omit the last line break. If the file grows after that, it is read again. */
static void handle_end(struct export_watcher *watcher)
{
    struct error error;
    if (watcher->offset == 0 ||
        (ends_with_line_break(watcher) && importer_has_header(watcher->importer)))
        return;
    if (!importer_finish(watcher->importer, &error))
        watcher->fault = error;
    stop_reading(watcher);
}

/* False for an error before the end of the file, which more writing cannot fix. */
static bool read_changes(struct export_watcher *watcher, const struct stat *now)
{
    struct error error;
    const int descriptor =
        S_ISREG(now->st_mode) ? open(watcher->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (descriptor < 0)
        error_format(&error, "%s: give a CSV file that can be read",
                     S_ISREG(now->st_mode) ? strerror(errno) : "this is not a regular file");
    if (descriptor < 0 || !has_only_grown(watcher, descriptor, now))
        restart(watcher);
    watcher->seen = *now;
    const bool is_read =
        descriptor >= 0 && watcher->importer && read_more(watcher, descriptor, &error);
    if (descriptor >= 0)
        close(descriptor);
    if (!is_read && watcher->importer) {
        watcher->fault = error;
        stop_reading(watcher);
    }
    if (is_read && !watcher->is_behind)
        handle_end(watcher);
    return is_read;
}

bool export_watcher_poll(struct export_watcher *watcher)
{
    struct stat now;
    const bool was_missing = watcher->is_missing, was_behind = watcher->is_behind;
    watcher->is_behind = false;
    watcher->is_missing = stat(watcher->path, &now) != 0;
    if (watcher->is_missing || (is_unchanged(&now, &watcher->seen) && !was_behind))
        return watcher->is_missing != was_missing;
    if (was_behind && is_unchanged(&now, &watcher->seen) && now.st_size == watcher->offset)
        handle_end(watcher);
    else
        watcher->is_damaged = !read_changes(watcher, &now);
    return true;
}

static bool exists_or_may_appear(const char *path, struct error *error)
{
    struct stat status;
    if (strcmp(path, "-") == 0)
        return FAIL(error, "the screen needs standard input: give a file");
    return stat(path, &status) == 0 ||
           (errno == ENOENT && *path && path_is_folder(path_folder(path).text)) ||
           FAIL(error, "%s: check the path", strerror(errno));
}

static bool check(const struct export_watcher *watcher, struct error *error)
{
    const struct saved_sweep *const saved_sweep = &watcher->saved_sweep;
    if (*watcher->fault.message && (watcher->is_damaged || saved_sweep->count == 0))
        return FAIL(error, "%s", watcher->fault.message);
    return saved_sweep->count > 0 || saved_sweep->skipped_rows == 0 ||
           FAIL(error, "no row is of a workload, type and size that this loraprof has: give an "
                       "export of `loraprof run` or the live screen");
}

bool export_watcher_open(struct export_watcher *watcher, const char *path, struct error *error)
{
    *watcher = (struct export_watcher){.path = path};
    if (!exists_or_may_appear(path, error))
        return input_file_add_path(path, error);
    do
        export_watcher_poll(watcher);
    while (watcher->is_behind);
    return check(watcher, error) || input_file_add_path(path, error);
}

void export_watcher_close(struct export_watcher *watcher)
{
    stop_reading(watcher);
    saved_sweep_clear(&watcher->saved_sweep);
}
