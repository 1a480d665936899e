#include "io/input_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/sizes.h"
#include "base/text.h"
#include "base/units.h"
#include "io/lines.h"

/* Call it before opening the file: opening a pipe would block until it has a writer. */
static bool measure_file(const char *path, size_t *bytes, struct error *error)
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
    return *bytes > 0 || FAIL(error, "the file is empty: download it again");
}

/* Refuses what a failed download saves in place of the file. */
static bool refuse_failed_download(const char *start, struct error *error)
{
    const char *const text = start + text_byte_order_mark(start);
    if (text_starts_with(text, "version https://git-lfs"))
        return FAIL(error, "this is a Git LFS pointer, not the file itself: run `git lfs pull`");
    if (strncasecmp(text, "<!doctype html", strlen("<!doctype html")) == 0 ||
        text_starts_with(text, "<html"))
        return FAIL(error, "this is a web page, not the file itself: download the raw file");
    return true;
}

bool input_file_open(const char *path, struct input_file *file, struct error *error)
{
    *file = (struct input_file){0};
    if (!measure_file(path, &file->bytes, error))
        return false;
    file->stream = fopen(path, "re");
    if (!file->stream)
        return FAIL(error, "%s: check who may read it", strerror(errno));
    if (input_file_read(file, 0, file->start, size_min(file->bytes, sizeof file->start - 1),
                        error) &&
        refuse_failed_download(file->start, error))
        return true;
    input_file_close(file);
    return false;
}

bool input_file_holds(const struct input_file *file, size_t offset, size_t bytes,
                      struct error *error)
{
    return size_add(offset, bytes) <= file->bytes ||
           FAIL(error,
                "the file is truncated or damaged: it has %zu bytes, and needs %.0f; download it "
                "again",
                file->bytes, (double)offset + (double)bytes);
}

bool input_file_read(struct input_file *file, size_t offset, void *buffer, size_t bytes,
                     struct error *error)
{
    if (!input_file_holds(file, offset, bytes, error))
        return false;
    if (offset != file->position && fseeko(file->stream, (off_t)offset, SEEK_SET) != 0)
        return FAIL(error, "%s", strerror(errno));
    const size_t count = fread(buffer, 1, bytes, file->stream);
    file->position = offset + count;
    return count == bytes ||
           FAIL(error, "%s",
                ferror(file->stream) ? strerror(errno) : "it shrank while it was read: try again");
}

void input_file_close(struct input_file *file)
{
    if (file->stream)
        fclose(file->stream);
    file->stream = NULL;
}

uint64_t input_file_number(const void *bytes, size_t count)
{
    uint64_t number = 0;
    for (size_t i = 0; i < count; i++)
        number |= (uint64_t)((const unsigned char *)bytes)[i] << (8 * i);
    return number;
}

bool input_file_refuse_utf16(const char *start, struct error *error)
{
    return (!text_starts_with(start, "\xff\xfe") && !text_starts_with(start, "\xfe\xff")) ||
           FAIL(error, "the text is in UTF-16: save it as UTF-8");
}

static bool check_text(const char *text, size_t bytes, struct error *error)
{
    return input_file_refuse_utf16(text, error) &&
           (strlen(text) == bytes || FAIL(error, "this is binary data, not text: if these are "
                                                 "weights, convert them to safetensors or GGUF"));
}

static char *read_whole(struct input_file *file, size_t max_bytes, struct error *error)
{
    if (file->bytes > max_bytes) {
        error_format(error,
                     "%s is too large for a config (%s at most): if these are weights, convert "
                     "them to safetensors or GGUF",
                     units_bytes((double)file->bytes).text, units_bytes((double)max_bytes).text);
        return NULL;
    }
    char *const text = error_calloc(file->bytes + 1, error);
    if (text && input_file_read(file, 0, text, file->bytes, error) &&
        check_text(text, file->bytes, error))
        return text;
    free(text);
    return NULL;
}

char *input_file_read_text(const char *path, size_t max_bytes, struct error *error)
{
    struct input_file file;
    if (!input_file_open(path, &file, error))
        return NULL;
    char *const text = read_whole(&file, max_bytes, error);
    input_file_close(&file);
    const size_t mark = text ? text_byte_order_mark(text) : 0;
    if (mark > 0)
        memmove(text, text + mark, file.bytes - mark + 1);
    return text;
}

bool input_file_add_path(const char *path, struct error *error)
{
    enum { LONGEST_SHOWN = 240 };
    const size_t length = strlen(path);
    if (length <= LONGEST_SHOWN)
        return FAIL(error, "%s: %s", path, error->message);
    const char *const tail = path + length - LONGEST_SHOWN, *const slash = strchr(tail, '/');
    return FAIL(error, "...%s: %s", slash ? slash : tail, error->message);
}
