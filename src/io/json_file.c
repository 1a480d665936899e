#include "io/json_file.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "io/input_file.h"

#define MAX_JSON_BYTES (8 * MIB)

enum { MAX_DEPTH = 64, MAX_VALUES = 2500000 };

static size_t bare_word_length(const char *text)
{
    static const char *const words[] = {"NaN", "Infinity", "-Infinity"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_starts_with(text, words[i]))
            return strlen(words[i]);
    return 0;
}

/* Includes both quotes. An unclosed string runs to the end of the text. */
static size_t string_length(const char *text)
{
    size_t length = 1;
    while (text[length] && text[length] != '"')
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    return text[length] ? length + 1 : length;
}

/* Quotes Python's NaN and Infinity, which JSON lacks. `quoted` has room for twice the text. */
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

/* Checked before parsing, since three bytes of text can take a hundred bytes once parsed. */
static bool check_limits(const char *text, struct error *error)
{
    size_t depth = 0, values = 0;
    for (; *text; text += *text == '"' ? string_length(text) : 1) {
        const bool opens = *text == '[' || *text == '{';
        depth += opens;
        depth -= depth > 0 && (*text == ']' || *text == '}');
        values += opens || *text == ',';
        if (depth > MAX_DEPTH)
            return FAIL(error, "the JSON is nested too deeply: the limit is a depth of %d",
                        MAX_DEPTH);
    }
    return values <= MAX_VALUES ||
           FAIL(error, "the JSON holds %zu values: the limit is %d", values, MAX_VALUES);
}

json_t *json_file_parse(const char *text, struct error *error)
{
    errno = 0;
    char *const quoted =
        check_limits(text, error) ? error_calloc(2 * strlen(text) + 1, error) : NULL;
    if (!quoted)
        return NULL;
    quote_bare_words(text, quoted);
    json_error_t fault;
    json_t *const root =
        json_loads(quoted, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &fault);
    free(quoted);
    if (json_is_object(root))
        return root;
    if (root)
        error_format(error, "the JSON is not an object: a config starts with '{'");
    else if (errno == ENOMEM)
        error_out_of_memory(error);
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
    json_t *const root = json_file_parse(text, error);
    free(text);
    return root;
}

json_t *json_file_get(const json_t *object, const char *key)
{
    json_t *const value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

static bool refuse_value(const json_t *value, const char *name, const char *wanted,
                         struct error *error)
{
    char shown[64];
    if (json_is_number(value))
        text_format(shown, sizeof shown, "%.15g", json_number_value(value));
    else if (json_is_string(value))
        text_format(shown, sizeof shown, "the text \"%.32s\"", json_string_value(value));
    else
        text_copy(shown, sizeof shown, "not a number");
    return FAIL(error, "%.100s is %s: it must be %s", name, shown, wanted);
}

bool json_file_size(const json_t *value, const char *name, size_t min, size_t max, size_t *size,
                    struct error *error)
{
    if (!value)
        return true;
    const double number = json_number_value(value);
    if (json_is_number(value) && number >= (double)min && number <= (double)max &&
        number == floor(number)) {
        *size = (size_t)number;
        return true;
    }
    char wanted[80];
    text_format(wanted, sizeof wanted, "a whole number from %zu to %zu", min, max);
    return refuse_value(value, name, wanted, error);
}

bool json_file_factor(const json_t *value, const char *name, double *factor, struct error *error)
{
    if (!value)
        return true;
    *factor = json_number_value(value);
    return (json_is_number(value) && fabs(*factor) <= MAX_FACTOR) ||
           refuse_value(value, name, "a number, of a billion at most", error);
}

bool json_file_switch(const json_t *object, const char *key, bool *is_on, struct error *error)
{
    const json_t *const value = json_file_get(object, key);
    if (value)
        *is_on = json_is_true(value);
    return !value || json_is_boolean(value) ||
           FAIL(error, "%s must be true or false, without quotes", key);
}
