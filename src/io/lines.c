#include "io/lines.h"

#include <jansson.h>
#include <string.h>

#include "base/text.h"

size_t text_byte_order_mark(const char *text)
{
    static const char mark[] = "\xef\xbb\xbf";
    return text_starts_with(text, mark) ? strlen(mark) : 0;
}

/* Concatenated files have a byte order mark at the start of each, so any line may have one. */
static bool end_line(struct lines *lines, bool is_ended, struct error *error)
{
    lines->text[lines->length] = '\0';
    const size_t mark = text_byte_order_mark(lines->text);
    const struct line line = {lines->text + mark, lines->length - mark, ++lines->count, is_ended};
    lines->length = 0;
    return lines->take(lines->context, &line, error);
}

bool lines_feed(struct lines *lines, const char *bytes, size_t count, struct error *error)
{
    for (const char *at = bytes; at < bytes + count; at++) {
        const bool completes_crlf = lines->after_return && *at == '\n';
        lines->after_return = *at == '\r';
        if (*at == '\0')
            return FAIL(error, "line %zu is UTF-16 or binary data, not UTF-8 text: %s",
                        lines->count + 1, lines->fix);
        if (*at != '\r' && *at != '\n') {
            if (lines->length == LONGEST_LINE)
                return FAIL(error, "line %zu is far too long: %s", lines->count + 1, lines->fix);
            lines->text[lines->length++] = *at;
        } else if (!completes_crlf && !end_line(lines, true, error)) {
            return false;
        }
    }
    return true;
}

bool lines_finish(struct lines *lines, struct error *error)
{
    return lines->length == 0 || end_line(lines, false, error);
}

bool text_is_utf8(const char *text)
{
    json_t *const string = json_string(text);
    const bool is_valid = string != NULL;
    json_decref(string);
    return is_valid;
}
