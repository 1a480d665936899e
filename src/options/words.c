#include "options/words.h"

#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "options/table.h"

struct operands {
    unsigned command;
    size_t count;
    const char *usage;
};

static struct operands operands_of(unsigned command)
{
    static const struct operands table[] = {
        {FOR_COMPARE, 2, "OLD.csv NEW.csv"},
        {FOR_VIEW, 1, "FILE.csv"},
        {FOR_NEW_PLUGIN, 1, "FILE"},
        {FOR_GENERATE, 1, "man|bash|zsh|fish"},
    };
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (table[i].command == command)
            return table[i];
    return (struct operands){command, 0, ""};
}

const char *options_operands(unsigned command)
{
    return operands_of(command).usage;
}

size_t option_index(const char *name)
{
    size_t index = 0;
    while (index < option_count && strcmp(option_table[index].name, name) != 0)
        index++;
    return index;
}

bool words_check_not_url(const char *word, struct error *error)
{
    return (!strstr(word, "://") && !strchr(word, '@')) ||
           FAIL(error, "a server's address goes after --url, as in `loraprof load --url "
                       "http://127.0.0.1:8080`");
}

static bool refuse_word(unsigned command, const char *word, struct error *error)
{
    if (!words_check_not_url(word, error))
        return false;
    if (word[0] != '-' && operands_of(command).count > 0)
        return FAIL(error, "unexpected '%.64s': this command takes only %s", word,
                    options_operands(command));
    if (word[0] != '-')
        return FAIL(error,
                    "unexpected '%.64s': put the command first, and join a list with commas and no "
                    "spaces, as in `loraprof run --rank 8,16`",
                    word);
    if (option_index(word) < option_count)
        return FAIL(error, "%s does not apply to this command: see its --help", word);
    const char *names[MAX_OPTIONS];
    size_t count = 0;
    for (size_t i = 0; i < option_count; i++)
        if (option_table[i].commands & command)
            names[count++] = option_table[i].name;
    char with_two_dashes[80];
    text_format(with_two_dashes, sizeof with_two_dashes, "--%s", word + strspn(word, "-"));
    return FAIL(error, "unknown option '%.64s'; did you mean '%s'? (--help lists them)", word,
                names[text_nearest(with_two_dashes, names, count)]);
}

/* Most options take their last value. For these, that would silently drop a model or an adapter. */
static bool check_single(const char *name, const char *first, const char *second,
                         struct error *error)
{
    static const char *const fixes[][2] = {
        {"--model", "give one, and run the command once for each model"},
        {"--adapter", "give one, and run the command once for each adapter; to time many adapters "
                      "of one shape at once, use `loraprof load --adapters N`"},
        {"--targets", "give it once, with commas between the names"},
    };
    for (size_t i = 0; i < COUNT_OF(fixes); i++)
        if (strcmp(name, fixes[i][0]) == 0 && strcmp(first, second) != 0)
            return FAIL(error, "%s is given twice, as '%.80s' and '%.80s': %s", name, first, second,
                        fixes[i][1]);
    return true;
}

static bool add_use(struct words *words, size_t row, const char *text, struct error *error)
{
    const char *const before = words->line.given[row];
    if (before && option_table[row].repeats) {
        if (words->earlier_count == MAX_EARLIER_USES)
            return FAIL(error, "%s is given too many times: join its values with commas",
                        option_table[row].name);
        words->earlier[words->earlier_count].row = row;
        words->earlier[words->earlier_count++].text = before;
    }
    words->line.given[row] = text;
    return !before || check_single(option_table[row].name, before, text, error);
}

const char *words_use(const struct words *words, size_t row, size_t use)
{
    for (size_t i = 0; i < words->earlier_count; i++)
        if (words->earlier[i].row == row && use-- == 0)
            return words->earlier[i].text;
    return use == 0 ? words->line.given[row] : NULL;
}

bool words_gather(unsigned command, int argc, char *const *argv, struct words *words,
                  struct error *error)
{
    *words = (struct words){.operand_count = 0};
    for (int i = 0; i < argc; i++) {
        const char *const word = strcmp(argv[i], "-h") == 0 ? "--help" : argv[i];
        if ((word[0] != '-' || !word[1]) && words->operand_count < operands_of(command).count) {
            words->operands[words->operand_count++] = word;
            continue;
        }
        const char *value = strchr(word, '=');
        char name[80];
        text_format(name, sizeof name, "%.*s", (int)size_min(strcspn(word, "="), sizeof name),
                    word);
        const size_t index = option_index(name);
        if (index == option_count || !(option_table[index].commands & command))
            return refuse_word(command, name, error);

        const struct option_row *const row = &option_table[index];
        if (value && !row->argument)
            return FAIL(error, "%s takes no value", name);
        if (value)
            value++;
        else if (!row->argument)
            value = "";
        else if (i + 1 < argc && !text_starts_with(argv[i + 1], "--"))
            value = argv[++i];
        else
            return FAIL(error, "%s needs a value: %s %s", name, name, row->argument);
        if (!add_use(words, index, value, error))
            return false;
    }
    return words->operand_count == operands_of(command).count || words_have(words, "--help") ||
           words_have(words, "--version") ||
           FAIL(error, "an argument is missing: this command takes %s", options_operands(command));
}
