#include "cli/outputs.h"
#include "cli/progress.h"
#include "features/check/columns.h"
#include "features/check/remarks.h"
#include "features/check/report.h"

struct check_command {
    struct adapter_check check;
    struct progress progress;
    atomic_bool is_cancelled; /* never: a signal ends the program, as nothing is saved by then */
};

static void show_progress(void *context, double fraction)
{
    struct check_command *const command = context;
    progress_show_stage(&command->progress, check_stage_name(command->check.stage), fraction);
}

static enum status present(const struct options *options, const struct adapter_check *check,
                           struct printer *printer)
{
    const struct remark gaps = check_say(check, CHECK_ON_GAPS);
    if (!outputs_take_standard(options))
        check_print(printer, check);
    else
        fprintf(stderr, "loraprof: %s%s%s\n", check_answer(check).text, *gaps.text ? " " : "",
                gaps.text);
    const enum status saved = outputs_save(options, check_records(check));
    return saved == STATUS_DONE && !adapter_check_passes(check) ? STATUS_FAILED : saved;
}

enum status command_check(const struct options *options)
{
    const struct check_request request = options_check_request(options);
    struct printer printer;
    struct error error;
    if (!outputs_check_free(options, &error) || !outputs_open_printer(options, &printer, &error))
        return report(STATUS_USAGE, &error);
    struct check_command command = {.progress = progress_start()};
    const struct progress_hook hook = {show_progress, &command, &command.is_cancelled};
    const bool is_checked = adapter_check_run(&request, hook, &command.check, &error);
    progress_clear(&command.progress);
    const enum status status =
        is_checked ? present(options, &command.check, &printer) : report(STATUS_USAGE, &error);
    adapter_check_free(&command.check);
    return outputs_close_printer(options, &printer, NULL, status);
}
