#include "features/sweep/follower.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/sizes.h"
#include "io/input_file.h"
#include "report/import/importer.h"

enum { READS_A_POLL = 16 };

static bool take_row(void *archive, const struct saved_row *row, struct error *error)
{
    return archive_add(archive, row, error);
}

static void stop_reading(struct follower *follower)
{
    importer_free(follower->importer);
    follower->importer = NULL;
}

static void restart(struct follower *follower)
{
    stop_reading(follower);
    archive_clear(&follower->archive);
    follower->restarts++;
    follower->offset = 0;
    follower->tail_bytes = 0;
    follower->fault.message[0] = '\0';
    follower->importer = importer_create(take_row, &follower->archive, &follower->fault);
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

static bool has_only_grown(const struct follower *follower, int descriptor, const struct stat *now)
{
    char tail[sizeof follower->tail];
    const ssize_t count = (ssize_t)follower->tail_bytes;
    return follower->importer && is_same_file(now, &follower->seen) &&
           now->st_size > follower->offset &&
           pread(descriptor, tail, (size_t)count, follower->offset - count) == count &&
           memcmp(tail, follower->tail, (size_t)count) == 0;
}

/* UTF-16 may put a zero after the line's end. */
static bool ends_in_a_line(const struct follower *follower)
{
    size_t length = follower->tail_bytes;
    length -= length > 1 && follower->tail[length - 1] == '\0';
    return length > 0 && (follower->tail[length - 1] == '\n' || follower->tail[length - 1] == '\r');
}

static void keep_tail(struct follower *follower, const char *bytes, size_t count)
{
    const size_t fresh = size_min(count, sizeof follower->tail);
    const size_t kept = size_min(follower->tail_bytes, sizeof follower->tail - fresh);
    memmove(follower->tail, follower->tail + follower->tail_bytes - kept, kept);
    memcpy(follower->tail + kept, bytes + count - fresh, fresh);
    follower->tail_bytes = kept + fresh;
    follower->offset += (off_t)count;
}

static bool read_on(struct follower *follower, int descriptor, struct error *error)
{
    char bytes[64 * KIB];
    for (int i = 0; i < READS_A_POLL; i++) {
        const ssize_t count = pread(descriptor, bytes, sizeof bytes, follower->offset);
        if (count < 0)
            return FAIL(error, "%s: check the disk", strerror(errno));
        if (count == 0)
            return true;
        if (!importer_feed(follower->importer, bytes, (size_t)count, error))
            return false;
        keep_tail(follower, bytes, (size_t)count);
    }
    follower->is_behind = true;
    return true;
}

/* A spreadsheet may leave the last line without an end. If more comes, all is read again. */
static void judge_end(struct follower *follower)
{
    struct error error;
    if (follower->offset == 0 ||
        (ends_in_a_line(follower) && importer_has_header(follower->importer)))
        return;
    if (!importer_finish(follower->importer, &error))
        follower->fault = error;
    stop_reading(follower);
}

/* False for a fault that is not at the file's very end, where writing may yet fix it. */
static bool read_news(struct follower *follower, const struct stat *now)
{
    struct error error;
    const int descriptor =
        S_ISREG(now->st_mode) ? open(follower->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (descriptor < 0)
        error_format(&error, "%s: give a CSV file that can be read",
                     S_ISREG(now->st_mode) ? strerror(errno) : "this is no plain file");
    if (descriptor < 0 || !has_only_grown(follower, descriptor, now))
        restart(follower);
    follower->seen = *now;
    const bool is_read =
        descriptor >= 0 && follower->importer && read_on(follower, descriptor, &error);
    if (descriptor >= 0)
        close(descriptor);
    if (!is_read && follower->importer) {
        follower->fault = error;
        stop_reading(follower);
    }
    if (is_read && !follower->is_behind)
        judge_end(follower);
    return is_read;
}

bool follower_poll(struct follower *follower)
{
    struct stat now;
    const bool was_missing = follower->is_missing, was_behind = follower->is_behind;
    follower->is_behind = false;
    follower->is_missing = stat(follower->path, &now) != 0;
    if (follower->is_missing || (is_unchanged(&now, &follower->seen) && !was_behind))
        return follower->is_missing != was_missing;
    if (was_behind && is_unchanged(&now, &follower->seen) && now.st_size == follower->offset)
        judge_end(follower);
    else
        follower->is_spoiled = !read_news(follower, &now);
    return true;
}

static bool may_appear(const char *path, struct error *error)
{
    struct stat status;
    if (strcmp(path, "-") == 0)
        return FAIL(error, "the screen needs standard input: give a file");
    return stat(path, &status) == 0 ||
           (errno == ENOENT && *path && path_is_folder(path_folder(path).text)) ||
           FAIL(error, "%s: check the path", strerror(errno));
}

static bool check(const struct follower *follower, struct error *error)
{
    const struct archive *const archive = &follower->archive;
    if (*follower->fault.message && (follower->is_spoiled || archive->count == 0))
        return FAIL(error, "%s", follower->fault.message);
    return archive->count > 0 || archive->foreign_rows == 0 ||
           FAIL(error, "no row is of a workload, type and size that this loraprof has: give an "
                       "export of `loraprof run` or the live screen");
}

bool follower_open(struct follower *follower, const char *path, struct error *error)
{
    *follower = (struct follower){.path = path};
    if (!may_appear(path, error))
        return input_file_blame(path, error);
    do
        follower_poll(follower);
    while (follower->is_behind);
    return check(follower, error) || input_file_blame(path, error);
}

void follower_close(struct follower *follower)
{
    stop_reading(follower);
    archive_clear(&follower->archive);
}
