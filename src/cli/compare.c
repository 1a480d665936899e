#include <stdio.h>
#include <sys/stat.h>

#include "cli/outputs.h"
#include "features/compare/diff_notes.h"
#include "features/compare/report.h"

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static bool check_outputs(const struct options *options, struct error *error)
{
    for (enum export_format format = 0; format < EXPORT_FORMAT_COUNT; format++)
        for (enum age age = 0; options->exports[format] && age < AGE_COUNT; age++)
            if (is_same_file(options->exports[format], options->operands[age]))
                return FAIL(error, "%.200s is being compared: save the result under another name",
                            options->exports[format]);
    return true;
}

static enum status deliver(struct printer *printer, const struct diff *diff,
                           const struct options *options)
{
    if (outputs_take_standard(options))
        print_conclusion(printer, "%s", diff_headline(diff).text);
    else
        diff_print(printer, diff);
    const enum status status = outputs_close_printer(
        options, printer, NULL, diff_has_regression(diff) ? STATUS_FAILED : STATUS_DONE);
    fflush(stdout);
    const enum status saved = outputs_save(options, diff_columns_of(diff));
    return saved == STATUS_DONE ? status : saved;
}

enum status command_compare(const struct options *options)
{
    struct diff diff = {.count = 0};
    struct printer printer;
    struct error error;
    const bool is_compared = outputs_open_printer(options, &printer, &error) &&
                             check_outputs(options, &error) &&
                             diff_read_files(options->operands, &diff, &error) &&
                             diff_compare(&diff, options->alarms, &error);
    const enum status status =
        is_compared ? deliver(&printer, &diff, options) : report(STATUS_USAGE, &error);
    printer_discard(&printer);
    diff_free(&diff);
    return status;
}
