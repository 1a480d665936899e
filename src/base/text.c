#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/sizes.h"

void text_format(char *buffer, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer, size, format, arguments);
    va_end(arguments);
}

void text_append(char *buffer, size_t size, const char *format, ...)
{
    const size_t used = strlen(buffer);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer + used, size - used, format, arguments);
    va_end(arguments);
}

void text_copy(char *buffer, size_t size, const char *text)
{
    if (size == 0)
        return;
    const size_t length = strnlen(text, size - 1);
    memmove(buffer, text, length);
    buffer[length] = '\0';
}

char *text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

void text_sanitize(char *text)
{
    for (unsigned char *at = (unsigned char *)text; *at; at++) {
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] <= 0x9f)
            at[0] = at[1] = '?';
        else if (*at < 0x20 || *at == 0x7f)
            *at = '?';
    }
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Levenshtein distance between the first LONGEST characters, ignoring case. */
static size_t edit_distance(const char *from, const char *to)
{
    enum { LONGEST = 64 };
    const size_t from_length = strnlen(from, LONGEST), to_length = strnlen(to, LONGEST);
    size_t row[LONGEST + 1];
    for (size_t j = 0; j <= to_length; j++)
        row[j] = j;
    for (size_t i = 0; i < from_length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < to_length; j++) {
            const bool differs = tolower((unsigned char)from[i]) != tolower((unsigned char)to[j]);
            const size_t replaced = diagonal + differs;
            diagonal = row[j + 1];
            row[j + 1] = size_min(replaced, size_min(row[j], row[j + 1]) + 1);
        }
    }
    return row[to_length];
}

size_t text_nearest(const char *typed, const char *const *names, size_t count)
{
    size_t nearest = 0, fewest = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        const bool abbreviated = strlen(typed) > 1 && text_starts_with(names[i], typed);
        const size_t edits = abbreviated ? 1 : edit_distance(typed, names[i]);
        if (edits < fewest) {
            nearest = i;
            fewest = edits;
        }
    }
    return nearest;
}

bool text_choose(const char *typed, const char *const *names, size_t count, const char *kind,
                 size_t *index, struct error *error)
{
    char choices[256] = "";
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(typed, names[i]) == 0) {
            *index = i;
            return true;
        }
        text_append(choices, sizeof choices, "%s%s", i ? ", " : "", names[i]);
    }
    return FAIL(error, "unknown %s '%.64s'; did you mean '%s'? (choose from %s)", kind, typed,
                names[text_nearest(typed, names, count)], choices);
}

void text_add_sentence(char *buffer, size_t size, const char *format, va_list arguments)
{
    text_append(buffer, size, "%s", *buffer ? ". " : "");
    char *const end = buffer + strlen(buffer);
    vsnprintf(end, size - (size_t)(end - buffer), format, arguments);
    text_sanitize(end);
}

uint32_t text_hash(const void *bytes, size_t count)
{
    uint32_t hash = 2166136261u;
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 16777619u;
    return hash;
}
