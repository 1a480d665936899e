#include "io/exporter.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/output.h"
#include "base/path.h"
#include "base/text.h"

#define FORMULA_STARTS "=+-@\t\r"
#define CELL_SEPARATORS ";|\t\r\n"

/*
 * A spreadsheet may strip leading spaces and quotes, so look past them. Look past apostrophes too:
 * text that starts with one then gets a second, and reading it back removes only ours.
 */
bool formula_needs_guard(const char *text, const char *at)
{
    if (at > text && !strchr(CELL_SEPARATORS, at[-1]))
        return false;
    const char first = at[strspn(at, " \"'")];
    return first && strchr(FORMULA_STARTS, first);
}

bool formula_is_guard(const char *text, const char *at)
{
    return *at == '\'' && formula_needs_guard(text, at);
}

static void write_csv_text(FILE *stream, const char *text)
{
    const char *const quote = strpbrk(text, ",\"" CELL_SEPARATORS) ? "\"" : "";
    fputs_unlocked(quote, stream);
    for (const char *at = text; *at; at++) {
        if (formula_needs_guard(text, at))
            fputs_unlocked("'", stream);
        if (*at == '"')
            fputs_unlocked(quote, stream);
        putc_unlocked(*at, stream);
    }
    fputs_unlocked(quote, stream);
}

struct csv_header {
    char text[MAX_COLUMNS * 32];
};

static struct csv_header csv_header(const struct record *record)
{
    struct csv_header header = {""};
    for (size_t i = 0; i < record->count; i++)
        text_append(header.text, sizeof header.text, "%s%s", record->cells[i].column,
                    i + 1 < record->count ? "," : "\r\n");
    return header;
}

/* The first row brings the header, as its cells name the columns. */
static void write_csv_row(FILE *stream, const struct record *record, bool is_first)
{
    if (is_first)
        fputs_unlocked(csv_header(record).text, stream);
    for (size_t i = 0; i < record->count; i++) {
        const struct record_cell *const cell = &record->cells[i];
        if (cell->type == CELL_TEXT)
            write_csv_text(stream, cell->text);
        else
            fputs_unlocked(cell->text, stream);
        fputs_unlocked(i + 1 < record->count ? "," : "\r\n", stream);
    }
}

/* Text that is not UTF-8 becomes null. */
static void write_json_text(FILE *stream, const char *text)
{
    json_t *const string = json_string(text);
    json_dumpf(string ? string : json_null(), stream, JSON_ENCODE_ANY);
    json_decref(string);
}

/* Column names need no escapes, and numbers and booleans are already valid JSON. */
static void write_json_row(FILE *stream, const struct record *record, bool is_first)
{
    fputs_unlocked(is_first ? "\n{" : ",\n{", stream);
    for (size_t i = 0; i < record->count; i++) {
        const struct record_cell *const cell = &record->cells[i];
        fputs_unlocked(i > 0 ? ", \"" : "\"", stream);
        fputs_unlocked(cell->column, stream);
        fputs_unlocked("\": ", stream);
        if (cell->type == CELL_TEXT)
            write_json_text(stream, cell->text);
        else
            fputs_unlocked(cell->type == CELL_UNKNOWN ? "null" : cell->text, stream);
    }
    fputs_unlocked("}", stream);
}

static const struct {
    const char *extension, *head, *tail;
    void (*write_row)(FILE *stream, const struct record *record, bool is_first);
} syntaxes[EXPORT_FORMAT_COUNT] = {
    [EXPORT_CSV] = {"csv", "", "", write_csv_row},
    [EXPORT_JSON] = {"json", "[", "\n]\n", write_json_row},
};

static const char *fix_for(int cause)
{
    if (cause == ENOENT)
        return "create its folder first";
    return output_fix(cause, cause == EISDIR ? "name a file" : "choose another path");
}

static bool fail_with_errno(const struct exporter *exporter, struct error *error)
{
    if (exporter->is_standard)
        return FAIL(error, "cannot write the output (%s): send it elsewhere", strerror(errno));
    return FAIL(error, "cannot write %.300s (%s): %s", exporter->path, strerror(errno),
                fix_for(errno));
}

static bool write_all(const struct exporter *exporter, const char *text, size_t length)
{
    return (!exporter->is_file || lseek(exporter->descriptor, exporter->end, SEEK_SET) >= 0) &&
           output_write(exporter->descriptor, text, length);
}

static bool write_tail(const struct exporter *exporter)
{
    const char *const tail = syntaxes[exporter->format].tail;
    return write_all(exporter, tail, strlen(tail));
}

/* Cuts off what a failed write left, so that the file ends on a whole row. */
static void roll_back(const struct exporter *exporter)
{
    const int cause = errno;
    if (exporter->is_file && ftruncate(exporter->descriptor, exporter->end) == 0 &&
        exporter->has_head)
        write_tail(exporter);
    errno = cause;
}

static bool format_rows(const struct exporter *exporter, struct records records, char **text,
                        size_t *length)
{
    FILE *const stream = open_memstream(text, length);
    if (!stream)
        return false;
    struct record record;
    if (!exporter->has_head)
        fputs(syntaxes[exporter->format].head, stream);
    for (size_t row = 0; row < records.count; row++) {
        record.count = 0;
        records.fill(records.source, row, &record);
        syntaxes[exporter->format].write_row(stream, &record, row == 0 && !exporter->has_rows);
    }
    if (exporter->is_file)
        fputs(syntaxes[exporter->format].tail, stream);
    const bool is_whole = !ferror(stream);
    return fclose(stream) == 0 && is_whole;
}

/* Whether the file could hold `length` bytes. Its content is not changed. */
static bool has_room(const struct exporter *exporter, size_t length)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && length > limit.rlim_cur) {
        errno = EFBIG;
        return false;
    }
    return fallocate(exporter->descriptor, FALLOC_FL_KEEP_SIZE, 0, (off_t)length) == 0 ||
           (errno != ENOSPC && errno != EDQUOT);
}

static bool append(struct exporter *exporter, const char *text, size_t length)
{
    if (!write_all(exporter, text, length)) {
        roll_back(exporter);
        return false;
    }
    exporter->end += (off_t)length - (off_t)strlen(syntaxes[exporter->format].tail);
    exporter->has_head = true;
    return true;
}

bool exporter_write(struct exporter *exporter, struct records records, struct error *error)
{
    char *text = NULL;
    size_t length = 0;
    bool written = format_rows(exporter, records, &text, &length);
    if (exporter->is_file && !exporter->is_new && !exporter->has_head)
        /* An existing file is truncated only once there are rows, and space for them. */
        written = written && has_room(exporter, length) &&
                  (records.count == 0 ||
                   (ftruncate(exporter->descriptor, 0) == 0 && append(exporter, text, length)));
    else
        written = written && append(exporter, text, length);
    if (!written)
        fail_with_errno(exporter, error);
    exporter->has_rows |= written && records.count > 0;
    free(text);
    return written;
}

bool exporter_write_header(struct exporter *exporter, struct records example, struct error *error)
{
    if (exporter->format != EXPORT_CSV || exporter->is_file || exporter->has_rows)
        return true;
    struct record record = {.count = 0};
    example.fill(example.source, 0, &record);
    const struct csv_header header = csv_header(&record);
    return write_all(exporter, header.text, strlen(header.text)) ||
           fail_with_errno(exporter, error);
}

bool exporter_path_is_standard(const char *path)
{
    return strcmp(path, "-") == 0 || path_is_open_as(path, STDOUT_FILENO);
}

/* Two writers would interleave their rows. A file system without locks goes unchecked. */
static bool lock_file(struct exporter *exporter, bool overwrite, struct error *error)
{
    if (flock(exporter->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        exporter->is_new = false;
        return FAIL(error, "%.300s is being written already: choose another name", exporter->path);
    }
    /* Another process may have written the file between our creating it and locking it. */
    const bool is_empty = lseek(exporter->descriptor, 0, SEEK_END) == 0;
    exporter->is_new &= is_empty;
    return overwrite || is_empty ||
           FAIL(error, "%.300s exists: choose another name, or replace it with --force",
                exporter->path);
}

static bool open_path(struct exporter *exporter, bool overwrite, struct error *error)
{
    exporter->is_standard = exporter_path_is_standard(exporter->path);
    if (exporter->is_standard) {
        exporter->descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
        return exporter->descriptor >= 0 || fail_with_errno(exporter, error);
    }
    exporter->descriptor = open(exporter->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    exporter->is_new = exporter->descriptor >= 0;
    if (!exporter->is_new && errno == EEXIST)
        exporter->descriptor = open(exporter->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    struct stat status;
    if (exporter->descriptor < 0 || fstat(exporter->descriptor, &status) != 0)
        return fail_with_errno(exporter, error);
    exporter->is_file = S_ISREG(status.st_mode);
    return !exporter->is_file || lock_file(exporter, overwrite, error);
}

/* Finds a full disk before anything is measured. A device refuses even an empty write. */
static bool check_writable(const struct exporter *exporter, struct error *error)
{
    return (exporter->is_file ? has_room(exporter, 1) : write(exporter->descriptor, "", 0) == 0) ||
           fail_with_errno(exporter, error);
}

struct exporter *exporter_open(const char *path, enum export_format format, bool overwrite,
                               struct error *error)
{
    struct exporter *const exporter = error_calloc(sizeof *exporter, error);
    if (!exporter)
        return NULL;
    exporter->format = format;
    text_copy(exporter->path, sizeof exporter->path, path);
    if (open_path(exporter, overwrite, error) && check_writable(exporter, error) &&
        exporter_write(exporter, (struct records){0}, error))
        return exporter;
    exporter_close(exporter, &(struct error){{0}});
    return NULL;
}

static bool refuse_same_file(const char *path, struct error *error)
{
    return FAIL(error, "--csv and --json both name %.300s: give each its own file", path);
}

bool exporter_open_each(const char *const *paths, bool overwrite, struct exporter **exporters,
                        struct error *error)
{
    const char *const csv = paths[EXPORT_CSV];
    const char *const json = paths[EXPORT_JSON];
    if (csv && json && exporter_path_is_standard(csv) && exporter_path_is_standard(json))
        return refuse_same_file("standard output", error);

    /* Open the file first, so that nothing is printed if it is refused. */
    const bool json_first = csv && exporter_path_is_standard(csv);
    const struct exporter *first = NULL;
    for (size_t i = 0; i < EXPORT_FORMAT_COUNT; i++) {
        const enum export_format format = (i == 0) == json_first ? EXPORT_JSON : EXPORT_CSV;
        if (!paths[format])
            continue;
        if (first && path_is_open_as(paths[format], first->descriptor))
            return refuse_same_file(first->path, error);
        first = exporters[format] = exporter_open(paths[format], format, overwrite, error);
        if (!first)
            return false;
    }
    return true;
}

struct exporter *exporter_open_fresh(enum export_format format, struct error *error)
{
    char path[32];
    struct stat status;
    unsigned number = 0;
    do
        text_format(path, sizeof path, "loraprof-%03u.%s", ++number, syntaxes[format].extension);
    while (lstat(path, &status) == 0);
    return exporter_open(path, format, false, error);
}

bool exporter_close(struct exporter *exporter, struct error *error)
{
    bool closed = exporter->is_file || !exporter->has_head || write_tail(exporter) ||
                  fail_with_errno(exporter, error);
    if (exporter->is_new && !exporter->has_rows)
        unlink(exporter->path);
    /* Unlock first, or a forked child would hold the lock after the close. */
    if (exporter->is_file)
        flock(exporter->descriptor, LOCK_UN);
    if (exporter->descriptor >= 0 && close(exporter->descriptor) != 0)
        closed = fail_with_errno(exporter, error);
    free(exporter);
    return closed;
}
