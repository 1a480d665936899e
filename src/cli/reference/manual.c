#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "cli/reference/reference.h"
#include "config.h"
#include "machine/probes/nvml.h"
#include "tui/actions.h"
#include "workloads/providers/cuda/gpu_module.h"

static const char head[] =
    ".TH LORAPROF 1 \"\" \"loraprof " PACKAGE_VERSION "\" \"User Commands\"\n"
    ".ad l\n.nh\n"
    ".SH NAME\n"
    "loraprof \\- profile LoRA adapters in a terminal\n"
    ".SH SYNOPSIS\n"
    "\\fBloraprof\\fR [\\fICOMMAND\\fR] [\\fIOPTIONS\\fR]\n"
    ".SH DESCRIPTION\n"
    "loraprof runs tuned LoRA kernels beside OpenBLAS, and tells you what an adapter costs,\n"
    "whether to merge it, whether your own kernel got faster, and how far to trust each number.\n"
    "Every kernel is verified before it is timed, and each speedup has a 95% interval.\n"
    ".PP\n"
    "Without a command it opens a live screen.\n"
    "Commands print results on standard output, and progress and notices on standard error.\n";

static const struct term statuses[] = {
    {"0", "The work was done."},
    {"1", "A check failed (wrong output, a budget, a regression), or the work could not be done."},
    {"2", "Bad usage or input."},
    {"3", "Nothing failed, but a budget or a stress test that was asked for could not be judged."},
    {"128+N", "It was ended by signal N, after saving every finished row."},
    {0},
};

static const struct term variables[] = {
    {"HF_HUB_CACHE, HF_HOME",
     "Where the Hugging Face cache is, for a model or an adapter that is given as OWNER/NAME."},
    {"NO_COLOR", "Draws the screen without colour."},
    {"OPENBLAS_CORETYPE", "Forces one of OpenBLAS's kernels. A weak one inflates speedups, and "
                          "loraprof then says so."},
    {GPU_MODULE_VARIABLE, "The GPU module to load, in place of the installed one."},
    {NVML_LIBRARY_VARIABLE, "The NVML library to load."},
    {0},
};

static const struct term files[] = {
    {"$XDG_CONFIG_HOME/loraprof/",
     "The screen's settings.ini, and your own themes/. By default it is under ~/.config."},
    {"$XDG_STATE_HOME/loraprof/",
     "The fusion history, and the tuner's settings. By default it is under ~/.local/state."},
    {0},
};

/* Quotes and dashes must come out as they are typed, so that an example can be pasted. */
static void print_escaped(const char *text)
{
    static const struct term escapes[] = {
        {"\\", "\\e"},  {"-", "\\-"}, {"'", "\\(aq"},    {"`", "\\(ga"},
        {"~", "\\(ti"}, {"…", "..."}, {"\n.", "\n\\&."}, {0}};
    if (*text == '.')
        fputs("\\&", stdout);
    while (*text) {
        const struct term *escape = escapes;
        while (escape->word && !text_starts_with(text, escape->word))
            escape++;
        if (escape->word)
            fputs(escape->meaning, stdout);
        else
            putchar(*text);
        text += escape->word ? strlen(escape->word) : 1;
    }
}

/* `argument` may be NULL or empty. */
static void print_entry(const char *name, const char *argument, const char *text)
{
    fputs(".TP 16\n\\fB", stdout);
    print_escaped(name);
    if (argument && *argument) {
        fputs(" \\fI", stdout);
        print_escaped(argument);
    }
    puts("\\fR");
    print_escaped(text);
    putchar('\n');
}

static void print_terms(const char *section, const struct term *terms)
{
    printf(".SH %s\n", section);
    for (; terms->word; terms++)
        print_entry(terms->word, NULL, terms->meaning);
}

static void print_commands(void)
{
    puts(".SH COMMANDS");
    for (const struct command *command = commands; command < commands + command_count; command++) {
        char name[32], summary[128];
        text_format(name, sizeof name, "loraprof %s", command->name);
        text_format(summary, sizeof summary, "%s.", command->summary);
        print_entry(text_trim(name), options_operands(command->options), summary);
        puts(".IP\n.nf");
        print_escaped(command->examples);
        puts(".fi");
    }
}

static void print_commands_of(const struct option_row *row)
{
    const char *separator = ".br\nFor: ";
    for (const struct command *command = commands; command < commands + command_count; command++) {
        if (!(row->commands & command->options))
            continue;
        const char *const own = option_fallback(row, command->options);
        printf("%s%s", separator, *command->name ? command->name : "the screen");
        if (own != row->fallback)
            printf(" [%s]", own);
        separator = ", ";
    }
    putchar('\n');
}

static void print_option(const struct option_row *row)
{
    const struct offer offer = offer_for_option(row);
    char help[160];
    text_copy(help, sizeof help, row->help);
    if (row->fallback)
        text_append(help, sizeof help, " [%s]", row->fallback);
    print_entry(row->name, row->argument, help);
    if (*offer.words) {
        fputs(".br\nNames: ", stdout);
        print_escaped(offer.words);
        putchar('\n');
    }
    print_commands_of(row);
}

static void print_options(void)
{
    puts(".SH OPTIONS\nDefaults are in brackets.");
    for (size_t i = 0; i < option_count; i++) {
        if (option_table[i].heading) {
            fputs(".SS ", stdout);
            print_escaped(option_table[i].heading);
            putchar('\n');
        }
        print_option(&option_table[i]);
    }
}

/* An action may have two rows that differ only in their footer text. It is listed once. */
static void print_actions(const struct action *actions)
{
    puts(".PD 0");
    for (const struct action *action = actions; action && action->run; action++)
        if (action == actions || strcmp(action->help, action[-1].help) != 0)
            print_entry(action->key_names, NULL, action->help);
    puts(".PD");
}

static void print_view(const struct view *view)
{
    printf(".SS %c %s\n", view->key, view->name);
    print_actions(view->actions);
}

static void print_keys(void)
{
    puts(".SH KEYS\n.SS Every view");
    print_actions(frame_actions);
    for (const struct view *const *view = views; *view; view++) {
        print_view(*view);
        for (const struct view *const *inner = (*view)->inner; *inner; inner++)
            print_view(*inner);
    }
}

void reference_print_manual(void)
{
    fputs(head, stdout);
    print_commands();
    print_options();
    print_keys();
    print_terms("EXIT STATUS", statuses);
    print_terms("ENVIRONMENT", variables);
    print_terms("FILES", files);
    puts(".SH SEE ALSO\n"
         "The full manual, with the method and the meaning of each exported column, is installed\n"
         "in share/doc/loraprof/.");
}
