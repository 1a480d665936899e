/* Prints --help and --version. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "cli/commands.h"

void help_print(const struct command *command);
void help_print_version(void);

#endif
