#include "formats/input_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "base/units.h"

/* Comes before opening, which would wait for a pipe's writer. */
static bool measure_file(const char *path, size_t max_bytes, size_t *bytes, struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        const int cause = errno;
        if (cause == ENOENT && lstat(path, &status) == 0)
            return FAIL(error, "this link's target is missing: download the file again");
        return FAIL(error, "%s: check the path", strerror(cause));
    }
    if (S_ISDIR(status.st_mode))
        return FAIL(error, "this is a folder, not a file");
    if (!S_ISREG(status.st_mode))
        return FAIL(error, "this is a %s, not a file: save the text to a file and give that",
                    S_ISFIFO(status.st_mode) ? "pipe (FIFO)" : "device or socket");
    *bytes = (size_t)status.st_size;
    if (*bytes > max_bytes)
        return FAIL(error,
                    "%s is too large for a config (%s at most): if these are weights, give "
                    "their folder",
                    units_bytes((double)*bytes).text, units_bytes((double)max_bytes).text);
    return true;
}

static bool load(const char *path, char *text, size_t *bytes, struct error *error)
{
    FILE *const file = fopen(path, "re");
    if (!file)
        return FAIL(error, "%s: check who may read it", strerror(errno));
    *bytes = fread(text, 1, *bytes, file);
    const int cause = ferror(file) ? errno : 0;
    fclose(file);
    return !cause || FAIL(error, "%s", strerror(cause));
}

static bool check_text(const char *text, size_t bytes, struct error *error)
{
    if (bytes == 0)
        return FAIL(error, "the file is empty: download it again");
    if (text_starts_with(text, "\xff\xfe") || text_starts_with(text, "\xfe\xff"))
        return FAIL(error, "the text is in UTF-16: save it as UTF-8");
    if (strlen(text) != bytes)
        return FAIL(error,
                    "this is binary data, not text: if these are weights, give their folder");
    if (text_starts_with(text, "version https://git-lfs"))
        return FAIL(error, "this is a Git LFS pointer, not the file itself: run `git lfs pull`");
    return true;
}

char *input_file_read_text(const char *path, size_t max_bytes, struct error *error)
{
    static const char mark[] = "\xef\xbb\xbf";
    size_t bytes;
    if (!measure_file(path, max_bytes, &bytes, error))
        return NULL;
    char *const text = calloc(bytes + 1, 1);
    if (!text) {
        error_format(error, "no memory is left to read it");
        return NULL;
    }
    if (!load(path, text, &bytes, error) || !check_text(text, bytes, error)) {
        free(text);
        return NULL;
    }
    if (text_starts_with(text, mark))
        memmove(text, text + strlen(mark), bytes - strlen(mark) + 1);
    return text;
}

bool input_file_blame(const char *path, struct error *error)
{
    enum { LONGEST_SHOWN = 240 };
    const size_t length = strlen(path);
    if (length <= LONGEST_SHOWN)
        return FAIL(error, "%s: %s", path, error->message);
    const char *const tail = path + length - LONGEST_SHOWN, *const slash = strchr(tail, '/');
    return FAIL(error, "...%s: %s", slash ? slash : tail, error->message);
}
