#include <stdio.h>
#include <string.h>

#include "cli/reference/reference.h"

/* For a description, inside single quotes. */
static void print_escaped(const char *text)
{
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            printf("%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
    }
}

static void print_action(const struct offer *offer)
{
    if (*offer->words && offer->paths != NO_PATHS)
        printf("{compadd - %s; _files}", offer->words);
    else if (*offer->words)
        printf(offer->is_list ? "_sequence compadd - %s" : "(%s)", offer->words);
    else if (offer->paths != NO_PATHS)
        fputs(offer->paths == FOLDERS ? "_files -/" : "_files", stdout);
}

static void print_option(const struct option_row *row)
{
    const struct offer offer = offer_for_option(row);
    printf(" \\\n        '%s%s%s[", row->repeats ? "*" : "", row->name, row->argument ? "=" : "");
    print_escaped(row->help);
    putchar(']');
    if (row->argument) {
        printf(":%s:", row->argument);
        print_action(&offer);
    }
    putchar('\'');
}

static void print_command(const struct command *command)
{
    const struct offer operands = offer_for_operands(command);
    printf("    %s) _arguments", *command->name ? command->name : "-*");
    for (size_t i = 0; i < option_count; i++)
        if (option_table[i].commands & command->options)
            print_option(&option_table[i]);
    if (*command->name)
        fputs(" \\\n        '1:command:'", stdout);
    if (!offer_is_empty(&operands)) {
        fputs(" '*:operand:", stdout);
        print_action(&operands);
        putchar('\'');
    }
    puts(" ;;");
}

void reference_print_zsh(void)
{
    puts("#compdef loraprof\n"
         "# From `loraprof generate zsh`.\n"
         "local -a subcommands=(");
    for (size_t i = 1; i < command_count; i++) {
        printf("    '%s:", commands[i].name);
        print_escaped(commands[i].summary);
        puts("'");
    }
    puts(")\n"
         "if ((CURRENT == 2)) && [[ $words[2] != -* ]]; then\n"
         "    _describe command subcommands\n"
         "    return\n"
         "fi\n"
         "case $words[2] in");
    for (size_t i = 0; i < command_count; i++)
        print_command(&commands[i]);
    puts("esac");
}
