#include "options/options.h"

#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "engine/stopping.h"
#include "options/model_options.h"
#include "options/table.h"

enum { MAX_EARLIER_USES = 32 };

/* What was typed for each row of the table, or NULL. */
struct words {
    const char *given[MAX_OPTIONS];
    const char *operands[MAX_OPERANDS];
    struct {
        size_t row;
        const char *text;
    } earlier[MAX_EARLIER_USES]; /* of options that repeat */
    size_t earlier_count;
    size_t operand_count;
};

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
        {FOR_NEW_PLUGIN, 1, "FILE.c"},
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

static size_t find_row(const char *name)
{
    size_t index = 0;
    while (index < option_count && strcmp(option_table[index].name, name) != 0)
        index++;
    return index;
}

static bool was_given(const struct words *words, const char *name)
{
    return words->given[find_row(name)];
}

static bool refuse_word(unsigned command, const char *word, struct error *error)
{
    if (word[0] != '-' && operands_of(command).count > 0)
        return FAIL(error, "unexpected '%.64s': this command takes only %s", word,
                    options_operands(command));
    if (word[0] != '-')
        return FAIL(error,
                    "unexpected '%.64s': put the command first, and join a list with commas and no "
                    "spaces, as in `loraprof run --rank 8,16`",
                    word);
    if (find_row(word) < option_count)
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

static bool note_use(struct words *words, size_t row, const char *text, struct error *error)
{
    if (words->given[row] && option_table[row].repeats) {
        if (words->earlier_count == MAX_EARLIER_USES)
            return FAIL(error, "%s is given too many times", option_table[row].name);
        words->earlier[words->earlier_count].row = row;
        words->earlier[words->earlier_count++].text = words->given[row];
    }
    words->given[row] = text;
    return true;
}

static bool gather(unsigned command, int argc, char *const *argv, struct words *words,
                   struct error *error)
{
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
        const size_t index = find_row(name);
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
        if (!note_use(words, index, value, error))
            return false;
    }
    return true;
}

static bool check_together(const struct words *words, const struct options *options,
                           struct error *error)
{
    const struct sampling_rules *const rules = &options->plan.rules;
    if (was_given(words, "--dim") && was_given(words, "--model"))
        return FAIL(error, "--dim and --model both give the sizes: keep one");
    if (was_given(words, "--launch") && options->plan.device == DEVICE_CPU)
        return FAIL(error, "--launch is for a GPU: add --device cuda");
    if ((options->clear || options->show) && options->argc > 1)
        return FAIL(error, "%s is for all that is stored: give it no other option",
                    options->clear ? "--clear" : "--show");
    if (was_given(words, "--check-every") && !options->watch)
        return FAIL(error, "--check-every is for a watch: add --watch");
    if (options->learning_rate < 0.01)
        return FAIL(error, "--learning-rate must be from 0.01 to 1");
    if (options->energy && options->engine.workers > 1)
        return FAIL(error, "the energy meter covers every worker at once: drop --workers");
    if (rules->guard.resume_c > rules->guard.pause_c)
        return FAIL(error, "--resume-below is over --pause-above: make it %g or less",
                    rules->guard.pause_c);
    const size_t cap = stopping_sample_cap(rules);
    if (was_given(words, "--min-samples") && cap > 0 && cap < rules->min_samples)
        return FAIL(error, "%s is under --min-samples: raise it to %zu",
                    rules->max_samples > 0 ? "--max-samples" : "--cv-give-up", rules->min_samples);
    return plan_check(&options->plan, error);
}

static void derive_trust(const struct words *words, struct options *options)
{
    struct sampling_rules *const rules = &options->plan.rules;
    options->energy |= was_given(words, "--energy-time");
    for (size_t i = 0; i < options->budgets.count; i++)
        options->energy |= metric_kinds[options->budgets.list[i].metric].needs_energy;
    if (!options->energy)
        rules->energy_ns = 0;
    if (options->no_guard)
        rules->guard.patience_ns = 0;
    /* Whoever moves one end of the guard expects the other to follow. */
    if (was_given(words, "--pause-above") && !was_given(words, "--resume-below"))
        rules->guard.resume_c = rules->guard.pause_c - 10;
    rules->remeasures = !options->no_remeasure;
}

static void derive(const struct words *words, struct options *options)
{
    const struct axis *const threads = &options->plan.axes[AXIS_THREADS];
    options->plan.lineup.with_probes = was_given(words, "--calls");
    options->load.rank_given = was_given(words, "--rank");
    options->time_given = was_given(words, "--time");
    options->plan.rules.min_samples_outrank_time =
        was_given(words, "--min-samples") && !options->time_given;
    for (size_t i = 0; i < threads->count; i++)
        options->engine.threads = size_max(options->engine.threads, threads->values[i]);
}

static bool parse_row(unsigned command, const struct words *words, size_t index,
                      struct options *options, struct error *error)
{
    const struct option_row *const row = &option_table[index];
    for (size_t i = 0; i < words->earlier_count; i++)
        if (words->earlier[i].row == index &&
            !row->parse(row, words->earlier[i].text, options, error))
            return false;
    const char *const text =
        words->given[index] ? words->given[index] : option_fallback(row, command);
    return !text || row->parse(row, text, options, error);
}

/* Defaults that hang on other options. */
static void choose_defaults(unsigned command, struct words *words)
{
    const bool has_adapter = was_given(words, "--adapter") || was_given(words, "--targets");
    const bool has_model = was_given(words, "--model");
    if (command == FOR_MODEL && has_model && !has_adapter)
        words->given[find_row("--targets")] = "all-linear";
    if (command == FOR_FUSE && !was_given(words, "--workload") && !has_model && !has_adapter &&
        !was_given(words, "--calls") && !was_given(words, "--dtype") && !was_given(words, "--rank"))
        words->given[find_row("--workload")] = "layer,multi,relu-add,add-mul,mul-add,sigmoid-mul,"
                                               "tanh-scale,add-relu-mul,batch-norm,layer-norm";
}

bool options_parse(unsigned command, int argc, char *const *argv, struct options *options,
                   struct error *error)
{
    struct words words = {.operand_count = 0};
    *options = (struct options){
        .plan.lineup.isa = loraprof_isa_best(), .engine.sysroot = "", .threshold = NAN};
    if (!gather(command, argc, argv, &words, error))
        return false;
    /* Whoever asks for help may well have a value wrong. */
    options->help = was_given(&words, "--help");
    if (options->help)
        return true;
    if (words.operand_count < operands_of(command).count && !was_given(&words, "--version"))
        return FAIL(error, "an argument is missing: this command takes %s", options_operands(command));
    choose_defaults(command, &words);
    options->argc = argc;
    options->argv = argv;
    memcpy(options->operands, words.operands, sizeof words.operands);
    for (size_t i = 0; i < option_count; i++)
        if (!parse_row(command, &words, i, options, error))
            return false;
    /* A default model would hardly be the adapter's. */
    if (was_given(&words, "--adapter") && !was_given(&words, "--model"))
        options->model_words.model = NULL;
    if (!model_options_apply(options, was_given(&words, "--dim"), was_given(&words, "--rank"),
                             error))
        return false;
    derive(&words, options);
    derive_trust(&words, options);
    if (options->budgets.enforces_default && command & (FOR_MODEL | FOR_LOAD))
        return FAIL(error, "a model has no default budget: name a class, as --budget interactive");
    if (command == FOR_STRESS && options->plan.lineup.count > 1)
        return FAIL(error, "stress tests one implementation: give --impl one name");
    if (command & (FOR_UI | FOR_RUN | FOR_TUNE | FOR_STRESS) && !was_given(&words, "--workload") &&
        !was_given(&words, "--calls"))
        model_options_prefer_dora(options);
    if (command == FOR_LOAD) {
        const struct load_plan plan = options_load_plan(options);
        return load_plan_check(&plan, error);
    }
    return check_together(&words, options, error);
}

void options_free(struct options *options)
{
    plan_free(&options->plan);
    free(options->stress_tests.values);
    options->stress_tests = (struct axis){0};
    adapter_free(&options->adapter);
    free(options->lent_adapter);
    options->lent_adapter = NULL;
    load_choices_free(&options->load);
}
