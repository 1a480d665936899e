#include "cli/help.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "config.h"
#include "options/table.h"
#include "workloads/providers/openblas/library.h"

enum { HELP_COLUMN = 23, HELP_WIDTH = 80 - HELP_COLUMN };

/* From the help's column on, broken at spaces. */
static void print_wrapped(const char *text)
{
    while (strlen(text) > HELP_WIDTH) {
        const char *const space = memrchr(text, ' ', HELP_WIDTH + 1);
        if (!space)
            break;
        printf("%.*s\n%*s", (int)(space - text), text, HELP_COLUMN, "");
        text = space + 1;
    }
    puts(text);
}

static void print_options(unsigned command)
{
    const char *heading = NULL;
    for (size_t i = 0; i < option_count; i++) {
        const struct option_row *const row = &option_table[i];
        heading = row->heading ? row->heading : heading;
        if (!(row->commands & command))
            continue;
        if (heading)
            printf("\n%s:\n", heading);
        heading = NULL;
        char usage[48], help[256];
        text_format(usage, sizeof usage, "%s %s", row->name, row->argument ? row->argument : "");
        text_copy(help, sizeof help, row->help);
        if (option_fallback(row, command))
            text_append(help, sizeof help, " [%s]", option_fallback(row, command));
        printf("  %-20s ", text_trim(usage));
        print_wrapped(help);
    }
}

void help_print(const struct command *command)
{
    const bool is_ui = command->name[0] == '\0';
    const char *const operands = options_operands(command->options);
    printf("Usage: loraprof %s [OPTIONS]%s%s\n%s.\n", is_ui ? "[COMMAND]" : command->name,
           *operands ? " " : "", operands, command->summary);
    if (is_ui) {
        puts("\nCommands, each with its own --help:");
        for (size_t i = 1; i < command_count; i++)
            printf("  %-21s%s\n", commands[i].name, commands[i].summary);
    }
    print_options(command->options);
    if (command->options & (FOR_RUN | FOR_MODEL | FOR_LOAD | FOR_STRESS))
        puts("\nExit status: 0 done, 1 a check or the work failed, 2 bad usage or input,\n"
             "  3 a budget or a stress test could not be judged.");
    printf("\nExamples:\n%s", command->examples);
}

static void print_blas(void)
{
    struct error error;
    struct blas *const blas = blas_open(&error);
    if (!blas) {
        printf("BLAS: unknown: %s\n", error.message);
        return;
    }
    struct device_facts facts;
    blas_describe(blas, &facts);
    printf("BLAS: %s, %s build, %s kernel\n", facts.blas, blas_threading(blas), facts.blas_core);
    blas_close(blas);
}

void help_print_version(void)
{
    printf("loraprof " PACKAGE_VERSION "\nInstruction sets on this CPU:");
    for (enum loraprof_isa isa = 0; isa < LORAPROF_ISA_COUNT; isa++)
        if (loraprof_isa_supported(isa))
            printf(" %s", loraprof_isa_name(isa));
    putchar('\n');
    print_blas();
}
