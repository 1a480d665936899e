#include "formats/json_file.h"

#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "formats/input_file.h"

#define MAX_JSON_BYTES (8 * MIB)

static size_t bare_word_length(const char *text)
{
    static const char *const words[] = {"NaN", "Infinity", "-Infinity"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_starts_with(text, words[i]))
            return strlen(words[i]);
    return 0;
}

/* With both quotes, or up to the text's end if the string is never closed. */
static size_t string_length(const char *text)
{
    size_t length = 1;
    while (text[length] && text[length] != '"')
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    return text[length] ? length + 1 : length;
}

/* `quoted` has room for twice the text. Lines keep their numbers. */
static void quote_bare_words(const char *text, char *quoted)
{
    while (*text) {
        const size_t word = bare_word_length(text);
        const size_t length = *text == '"' ? string_length(text) : size_max(word, 1);
        if (word)
            *quoted++ = '"';
        quoted = mempcpy(quoted, text, length);
        if (word)
            *quoted++ = '"';
        text += length;
    }
    *quoted = '\0';
}

static json_t *parse_object(const char *text, struct error *error)
{
    char *const quoted = malloc(2 * strlen(text) + 1);
    if (!quoted) {
        error_format(error, "no memory is left to parse it");
        return NULL;
    }
    quote_bare_words(text, quoted);
    json_error_t fault;
    json_t *const root =
        json_loads(quoted, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &fault);
    free(quoted);
    if (json_is_object(root))
        return root;
    if (root)
        error_format(error, "the JSON is not an object: a config starts with '{'");
    else
        error_format(error, "bad JSON on line %d: %s", fault.line, fault.text);
    json_decref(root);
    return NULL;
}

json_t *json_file_read(const char *path, struct error *error)
{
    char *const text = input_file_read_text(path, MAX_JSON_BYTES, error);
    if (!text)
        return NULL;
    json_t *const root = parse_object(text, error);
    free(text);
    return root;
}
