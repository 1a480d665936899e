#include "cli/commands.h"
#include "cli/outputs.h"
#include "features/inspect/report.h"

/* For when an export takes the place of the table. */
static void print_notes(const struct adapter *adapter)
{
    if (*adapter->assumed)
        fprintf(stderr, "loraprof: Assumed: %s.\n", adapter->assumed);
    if (*adapter->not_timed)
        fprintf(stderr, "loraprof: Not timed: %s.\n", adapter->not_timed);
}

static bool check_options(const struct options *options, struct error *error)
{
    const struct model_words *const words = &options->model_words;
    if (!words->model && !words->adapter)
        return FAIL(
            error,
            "inspect needs --model PRESET|PATH or --adapter PATH; `loraprof list` has the presets");
    if (options->adapter.module_count == 0 &&
        (words->rank > 0 || words->alpha > 0 || words->rslora))
        return FAIL(error, "--rank, --alpha and --rslora describe an adapter: add --targets, as "
                           "q_proj,v_proj or all-linear");
    return words->rank == 0 || options->plan.axes[AXIS_RANK].count == 1 ||
           FAIL(error, "inspect describes one adapter: give --rank one value");
}

enum status command_inspect(const struct options *options)
{
    const struct adapter *const adapter = &options->adapter;
    const bool has_adapter = adapter->module_count > 0;
    struct error error;
    struct printer printer;
    if (!check_options(options, &error) || !outputs_open_printer(options, &printer, &error))
        return report(STATUS_USAGE, &error);
    const enum status status =
        outputs_save(options, inspect_records(&(struct inspected){&options->model, adapter}));
    if (status != STATUS_DONE)
        printer_discard(&printer);
    else if (outputs_take_standard(options))
        print_notes(adapter);
    else if (has_adapter)
        inspect_print_adapter(&printer, adapter, &options->model);
    else
        inspect_print_model(&printer, &options->model);
    return outputs_close_printer(options, &printer, NULL, status);
}
