#include <stdlib.h>

#include "cli/ui.h"

/* The words but for the file's name are flags of the screen. */
enum status command_view(const struct options *options)
{
    struct error error;
    char **const words = error_calloc((size_t)options->argc * sizeof *words, &error);
    if (!words)
        return report(STATUS_FAILED, &error);
    struct options flags = {.argv = words};
    for (int i = 0; i < options->argc; i++)
        if (options->argv[i] != options->operands[0])
            words[flags.argc++] = options->argv[i];
    const enum status status = screen_run(&flags, options->operands[0]);
    free(words);
    return status;
}
