/* We do not use inih: it drops comments, cuts lines at 200 bytes, and reports only one bad line. */
#include "io/ini_lines.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/sizes.h"
#include "base/text.h"
#include "io/input_file.h"
#include "io/lines.h"

#define MAX_BYTES (64 * KIB)

/* Text that is copied from a web page may have these. */
static const char no_break_space[] = "\xc2\xa0";

static bool is_quoted(const char *value)
{
    return *value && strchr("\"'", *value) &&
           strchr(value + 1, *value) == value + strlen(value) - 1;
}

static char *unquote(char *value)
{
    if (!is_quoted(value))
        return value;
    value[strlen(value) - 1] = '\0';
    return value + 1;
}

/*
 * Where the comment starts, or the text's length. A '#' needs a space after it, since colours start
 * with one.
 */
static size_t comment_start(const char *text)
{
    for (const char *at = text; *(at += strcspn(at, " \t"));) {
        const char *const mark = at + strspn(at, " \t");
        if (*mark == ';' || text_starts_with(mark, "# "))
            return (size_t)(at - text);
        at = mark;
    }
    return strlen(text);
}

bool ini_lines_can_hold(const char *value)
{
    const size_t length = strlen(value);
    return length == 0 || (!strpbrk(value, "\r\n") && !value[comment_start(value)] &&
                           !strchr(" \t;#", value[0]) && !strchr(" \t", value[length - 1]) &&
                           !is_quoted(value) && !strstr(value, no_break_space));
}

/* One allocation holds the line as written, and a copy that is split into key and value. */
static bool take_line(void *context, const struct line *line, struct error *error)
{
    struct ini_file *const file = context;
    char *const text = error_calloc(2 * (line->length + 1), error);
    if (!text)
        return false;
    memcpy(text, line->text, line->length);
    char *copy = memcpy(text + line->length + 1, text, line->length);
    for (char *at = copy; (at = strstr(at, no_break_space));)
        memset(at, ' ', strlen(no_break_space));
    const size_t end = comment_start(copy);
    copy[end] = '\0';
    copy = text_trim(copy);
    struct ini_line *const taken = &file->lines[file->count++];
    *taken = (struct ini_line){text, .comment = text + end,
                               .is_ignored = !*copy || strchr("#;[", *copy)};
    char *const equals = strchr(copy, '=');
    if (equals && !taken->is_ignored) {
        *equals = '\0';
        taken->key = text_trim(copy);
        taken->value = unquote(text_trim(equals + 1));
    }
    return true;
}

static bool split(FILE *stream, struct ini_file *file, struct error *error)
{
    char bytes[MAX_BYTES + 1] = "";
    const size_t count = fread(bytes, 1, sizeof bytes, stream);
    if (ferror(stream))
        return FAIL(error, "%s", strerror(errno));
    file->lines = error_calloc((count + 1) * sizeof *file->lines, error);
    /* A UTF-16 file does not count as damaged, so it stays in place for its owner to convert. */
    if (!file->lines || !input_file_refuse_utf16(bytes, error))
        return false;
    struct lines lines = {take_line, file, .fix = "save it as UTF-8"};
    errno = 0;
    const bool is_split =
        (count <= MAX_BYTES || FAIL(error, "it is over %zu KiB", MAX_BYTES / KIB)) &&
        lines_feed(&lines, bytes, count, error) && lines_finish(&lines, error);
    file->is_damaged = !is_split && errno != ENOMEM;
    return is_split;
}

bool ini_lines_read(const char *path, struct ini_file *file, struct error *error)
{
    *file = (struct ini_file){0};
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return FAIL(error, "it is not a regular file");
    FILE *const stream = fopen(path, "re");
    if (!stream)
        return FAIL(error, "%s", strerror(errno));
    const bool is_read = split(stream, file, error);
    fclose(stream);
    return is_read;
}

bool ini_lines_is_format(const struct ini_line *line)
{
    return line->key && strcasecmp(line->key, INI_FORMAT_KEY) == 0;
}

bool ini_lines_check_format(struct ini_file *file, unsigned newest, struct error *error)
{
    for (size_t i = 0; i < file->count; i++) {
        const struct ini_line *const line = &file->lines[i];
        if (!ini_lines_is_format(line))
            continue;
        const unsigned long format = strtoul(line->value, NULL, 10);
        file->is_damaged = format == 0 || *line->value == '-';
        if (file->is_damaged)
            return FAIL(error, "its format is '%.20s'", line->value);
        if (format > newest)
            return FAIL(error, "it has format %lu, of a later loraprof", format);
    }
    return true;
}

void ini_lines_free(struct ini_file *file)
{
    for (size_t i = 0; i < file->count; i++)
        free(file->lines[i].text);
    free(file->lines);
    *file = (struct ini_file){0};
}

void ini_lines_warn(struct listener listener, const char *path, size_t index, const char *why)
{
    struct error warning;
    error_format(&warning, "%.250s:%zu: %.240s", path, index + 1, why);
    listener_warn(listener, &warning);
}
