#include "support/words.h"

#include "base/sizes.h"
#include "base/text.h"
#include "support/check.h"

static bool parse(const char *line, struct options *options, struct error *error)
{
    static char text[1024], *words[64];
    char *rest = text;
    size_t count = 0;
    text_copy(text, sizeof text, line);
    for (char *word; count < COUNT_OF(words) && (word = strtok_r(rest, " ", &rest));) {
        words[count++] = word;
        for (char *space; (space = strchr(word, '~'));)
            *space = ' ';
    }
    return options_from_argv(FOR_RUN, (int)count, words, options, error);
}

struct options words_parse(const char *line)
{
    struct options options;
    struct error error;
    if (!parse(line, &options, &error))
        fail_msg("%s: %s", line, error.message);
    return options;
}

void words_assert_refused(const char *line, const char *cause)
{
    struct options options;
    struct error error;
    const bool accepted = parse(line, &options, &error);
    options_free(&options);
    if (accepted)
        fail_msg("%s was accepted", line);
    assert_contains(error.message, cause);
    assert_null(strchr(error.message, '\n'));
}
