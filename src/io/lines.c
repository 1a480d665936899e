#include "io/lines.h"

#include <errno.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"

static bool choose_encoding(struct lines *lines, struct error *error)
{
    if (memcmp(lines->raw, "\xff\xfe", 2) != 0 && memcmp(lines->raw, "\xfe\xff", 2) != 0) {
        lines->encoding = ENCODING_UTF8;
        return true;
    }
    lines->from_utf16 = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)lines->from_utf16 == -1)
        return FAIL(error, "the text is in UTF-16, which this system cannot convert: save it as "
                           "UTF-8");
    lines->encoding = ENCODING_UTF16;
    return true;
}

/* Leaves the first bytes of a character that has not come whole. */
static bool decode(struct lines *lines, struct error *error)
{
    char *from = lines->raw, *to = lines->text + lines->text_bytes;
    size_t room = sizeof lines->text - lines->text_bytes - 1;
    if (lines->encoding != ENCODING_UTF16) {
        to = mempcpy(to, from, lines->raw_bytes);
        lines->raw_bytes = 0;
    } else if (iconv(lines->from_utf16, &from, &lines->raw_bytes, &to, &room) == (size_t)-1 &&
               errno != EINVAL) {
        return FAIL(error, "after line %zu, the text is no longer UTF-16: save it as UTF-8",
                    lines->count);
    }
    memmove(lines->raw, from, lines->raw_bytes);
    lines->text_bytes = (size_t)(to - lines->text);
    *to = '\0';
    return true;
}

/* Stacked files have a byte order mark at the start of each. */
static bool hand_over(struct lines *lines, const char *text, const char *end, bool is_ended,
                      struct error *error)
{
    static const char mark[] = "\xef\xbb\xbf";
    if (text_starts_with(text, mark))
        text += strlen(mark);
    const struct line line = {text, (size_t)(end - text), ++lines->count, is_ended};
    return lines->take(lines->context, &line, error);
}

static bool split(struct lines *lines, struct error *error)
{
    char *start = lines->text, *end;
    while (*(end = start + strcspn(start, "\r\n"))) {
        const bool ends_pair = lines->after_return && end == start && *end == '\n';
        lines->after_return = *end == '\r';
        *end = '\0';
        if (!ends_pair && !hand_over(lines, start, end, true, error))
            return false;
        start = end + 1;
    }
    if (end < lines->text + lines->text_bytes)
        return FAIL(error,
                    "line %zu is binary data, not text: give a CSV file, and unpack it or save it "
                    "as CSV if it is an archive or a workbook",
                    lines->count + 1);
    lines->text_bytes = (size_t)(end - start);
    memmove(lines->text, start, lines->text_bytes + 1);
    return lines->text_bytes < LONGEST_LINE ||
           FAIL(error, "line %zu is far too long for a row: give a CSV file", lines->count + 1);
}

bool lines_feed(struct lines *lines, const void *bytes, size_t count, struct error *error)
{
    for (size_t done = 0; done < count;) {
        const size_t piece = size_min(count - done, sizeof lines->raw - lines->raw_bytes);
        memcpy(lines->raw + lines->raw_bytes, (const char *)bytes + done, piece);
        lines->raw_bytes += piece;
        done += piece;
        if (lines->encoding == ENCODING_UNKNOWN && lines->raw_bytes < 2)
            return true;
        if (lines->encoding == ENCODING_UNKNOWN && !choose_encoding(lines, error))
            return false;
        if (!decode(lines, error) || !split(lines, error))
            return false;
    }
    return true;
}

bool lines_finish(struct lines *lines, struct error *error)
{
    const size_t length = lines->text_bytes;
    lines->text_bytes = 0;
    return length == 0 || hand_over(lines, lines->text, lines->text + length, false, error);
}

void lines_free(struct lines *lines)
{
    if (lines->encoding == ENCODING_UTF16)
        iconv_close(lines->from_utf16);
}
