#include <stdio.h>

#include "cli/reference/reference.h"

static const char head[] =
    "# bash completion for loraprof, from `loraprof generate bash`.\n"
    "_loraprof() {\n"
    "    local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]}\n"
    "    local command='' words='' paths='' listed=''\n"
    "    # Bash splits --option=value into three words.\n"
    "    [[ $word != = ]] || word=''\n"
    "    [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    ((COMP_CWORD == 1)) || command=${COMP_WORDS[1]}\n"
    "    case $option in\n";

static const char tail[] =
    "    esac\n"
    "    mapfile -t COMPREPLY < <(compgen -P \"$listed\" -W \"$words\" -- "
    "\"${word#\"$listed\"}\")\n"
    "    [[ $paths ]] || return 0\n"
    "    compopt -o filenames 2>/dev/null\n"
    "    mapfile -t -O \"${#COMPREPLY[@]}\" COMPREPLY < <(compgen \"$paths\" -- \"$word\")\n"
    "}\n"
    "complete -F _loraprof loraprof\n";

static void print_offer(const struct offer *offer)
{
    if (*offer->words)
        printf(" words='%s'", offer->words);
    if (*offer->words && offer->is_list)
        fputs(" listed=${word%\"${word##*,}\"}", stdout);
    if (offer->paths != NO_PATHS)
        printf(" paths=%s", offer->paths == FOLDERS ? "-d" : "-f");
}

static void print_options_of(const struct command *command)
{
    fputs("words='", stdout);
    for (size_t i = 0; i < option_count; i++)
        if (option_table[i].commands & command->options)
            printf("%s ", option_table[i].name);
    putchar('\'');
}

static void print_command(const struct command *command)
{
    const struct offer operands = offer_for_operands(command);
    printf("        %s) ", command->name);
    if (!offer_is_empty(&operands)) {
        fputs("[[ $word != -* ]] &&", stdout);
        print_offer(&operands);
        fputs(" || ", stdout);
    }
    print_options_of(command);
    puts(" ;;");
}

static void print_screen(void)
{
    fputs("        *) ", stdout);
    print_options_of(&commands[0]);
    fputs("\n            [[ $word == -* || $command == -* ]] || words='", stdout);
    for (size_t i = 1; i < command_count; i++)
        printf("%s ", commands[i].name);
    puts("' ;;");
}

void reference_print_bash(void)
{
    fputs(head, stdout);
    for (size_t i = 0; i < option_count; i++) {
        const struct offer offer = offer_for_option(&option_table[i]);
        if (!option_table[i].argument)
            continue;
        printf("    %s)", option_table[i].name);
        print_offer(&offer);
        puts(" ;;");
    }
    puts("    *) case $command in");
    for (size_t i = 1; i < command_count; i++)
        print_command(&commands[i]);
    print_screen();
    puts("        esac ;;");
    fputs(tail, stdout);
}
