#include "cli/commands.h"

enum status command_ui(const struct options *options)
{
    (void)options;
    struct error error;
    error_format(&error, "this build has no live screen: use `loraprof run`");
    return report(STATUS_USAGE, &error);
}
