#include <stdio.h>
#include <string.h>

#include "cli/reference/reference.h"

static const char head[] =
    "# fish completion for loraprof, from `loraprof generate fish`.\n"
    "# Whether the command is one of the arguments. That of the screen is `-`.\n"
    "function __loraprof_in\n"
    "    set -l words (commandline -opc) -\n"
    "    contains -- (string replace -r -- '^-.*' - $words[2]) $argv\n"
    "end\n"
    "function __loraprof_list\n"
    "    set -l listed (commandline -ct | string replace -r -- '^--[^=]*=' '' |\n"
    "        string replace -r -- '[^,]*$' '')\n"
    "    printf '%s\\n' \"$listed\"$argv\n"
    "end\n"
    "complete -c loraprof -f\n";

static void print_description(const char *text)
{
    fputs(" -d '", stdout);
    for (; *text; text++)
        printf("%s%c", strchr("'\\", *text) ? "\\" : "", *text);
    putchar('\'');
}

static void print_start(unsigned command_flags)
{
    fputs("complete -c loraprof -n '__loraprof_in", stdout);
    for (size_t i = 0; i < command_count; i++)
        if (commands[i].options & command_flags)
            printf(" %s", *commands[i].name ? commands[i].name : "-");
    putchar('\'');
}

static void print_offer(const struct offer *offer)
{
    fputs(offer->paths == FILES ? " -F" : " -f", stdout);
    if (offer->paths == FOLDERS)
        fputs(" -a '(__fish_complete_directories)'", stdout);
    else if (*offer->words)
        printf(offer->is_list ? " -a '(__loraprof_list %s)'" : " -a '%s'", offer->words);
}

static void print_command(const struct command *command)
{
    const struct offer operands = offer_for_operands(command);
    printf("complete -c loraprof -n 'test (count (commandline -opc)) = 1' -a %s", command->name);
    print_description(command->summary);
    putchar('\n');
    if (offer_is_empty(&operands))
        return;
    print_start(command->options);
    print_offer(&operands);
    putchar('\n');
}

static void print_option(const struct option_row *row)
{
    const struct offer offer = offer_for_option(row);
    print_start(row->commands);
    printf(" -l %s", row->name + strlen("--"));
    if (row->argument) {
        fputs(" -r", stdout);
        print_offer(&offer);
    }
    print_description(row->help);
    putchar('\n');
}

void reference_print_fish(void)
{
    fputs(head, stdout);
    for (size_t i = 1; i < command_count; i++)
        print_command(&commands[i]);
    for (size_t i = 0; i < option_count; i++)
        print_option(&option_table[i]);
}
