#include "features/check/token_ids.h"

#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "io/input_file.h"

static const char gaps[] = " \t\r\n\v\f,;[]\"";

static bool is_integer(const char *word)
{
    return strspn(word, "0123456789") == strcspn(word, gaps);
}

/* Such as -100 or 1.0, which is no ID and no title either. */
static bool is_number(const char *word)
{
    return strcspn(word, "0123456789") < strcspn(word, gaps) &&
           strspn(word, "0123456789+-.eE") == strcspn(word, gaps);
}

static const char *next_word(const char *word)
{
    word += strcspn(word, gaps);
    return word + strspn(word, gaps);
}

static const char *skip_title(const char *first)
{
    const char *const end = first + strcspn(first, "\r\n"), *word = first;
    for (; word < end; word = next_word(word))
        if (is_number(word))
            return first;
    return *word ? word : first;
}

static bool parse(const char *content, size_t vocabulary, struct token_text *text,
                  struct error *error)
{
    text->sequences = 1;
    text->length = 0;
    for (const char *word = skip_title(content + strspn(content, gaps)); *word;
         word = next_word(word)) {
        const int shown = (int)size_min(strcspn(word, gaps), 24);
        if (!is_integer(word))
            return FAIL(error,
                        "'%.*s' is not a token ID: write only the integers that the model's "
                        "tokenizer gives, as `print(*tokenizer.encode(text))` does",
                        shown, word);
        const unsigned long long token = strtoull(word, NULL, 10);
        if (token >= vocabulary)
            return FAIL(
                error, "it has the ID %.*s, and the model's end at %zu: use this model's tokenizer",
                shown, word, vocabulary - 1);
        if (text->length == MAX_SCORED_TOKENS)
            return FAIL(error, "it has over %d token IDs, which is the limit: give a shorter text",
                        MAX_SCORED_TOKENS);
        text->tokens[text->length++] = (uint32_t)token;
    }
    return text->length >= 2 ||
           FAIL(error, "a loss takes two token IDs or more: give a longer text");
}

bool token_ids_read(const char *path, size_t vocabulary, struct token_text *text,
                    struct error *error)
{
    char *const content = input_file_read_text(path, MIB, error);
    const bool is_read = content && parse(content, vocabulary, text, error);
    free(content);
    return is_read || input_file_add_path(path, error);
}
