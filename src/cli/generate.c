#include "base/sizes.h"
#include "base/text.h"
#include "cli/reference/reference.h"

enum status command_generate(const struct options *options)
{
    static const char *const names[] = {"man", "bash", "zsh", "fish"};
    static void (*const printers[COUNT_OF(names)])(void) = {
        reference_print_manual, reference_print_bash, reference_print_zsh, reference_print_fish};
    size_t index;
    struct error error;
    if (!text_choose(options->operands[0], names, COUNT_OF(names), "kind of file", &index, &error))
        return report(STATUS_USAGE, &error);
    printers[index]();
    return STATUS_DONE;
}
