#include "cli/commands.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/signals.h"
#include "cli/outputs.h"
#include "formats/columns.h"
#include "tui/loop.h"
#include "tui/terminal.h"
#include "tui/theme_files.h"

struct parts {
    struct theme theme;
    struct error theme_warning; /* the first, or empty */
    int signals, fatal_signal;
    struct exporter *logs[EXPORT_FORMAT_COUNT];
    struct session session;
};

/* Standard error keeps every warning for when the screen has closed. */
static void warn_of_theme(void *context, const struct error *warning)
{
    struct error *const first = context;
    report(STATUS_DONE, warning);
    if (!*first->message)
        *first = *warning;
}

static bool check_usage(const struct options *options, struct parts *parts, struct error *error)
{
    if (outputs_take_standard(options))
        return FAIL(error, "the screen needs standard output, so that cannot take the results: "
                           "give a file, or use `loraprof run`");
    return terminal_check(error) &&
           theme_load(options->theme, &parts->theme,
                      (struct theme_listener){warn_of_theme, &parts->theme_warning}, error);
}

static bool first_case_fits(const struct session *session, struct error *error)
{
    struct case_spec spec;
    fields_case(&session->ui->fields, &spec);
    const struct memory_room room = engine_memory_room(session->engine);
    struct error cause;
    return engine_check_memory(session->engine, &spec, room, &cause) ||
           FAIL(error, "%s: %s", case_title(spec.workload, &spec.problem).text, cause.message);
}

static enum status show(const struct options *options, struct parts *parts, struct error *error)
{
    struct session *const session = &parts->session;
    if (!check_usage(options, parts, error))
        return STATUS_USAGE;
    session->ui = error_calloc(sizeof *session->ui, error);
    if (!session->ui)
        return STATUS_FAILED;
    session->engine = engine_open(&options->engine, error);
    if (!session->engine)
        return STATUS_USAGE;
    ui_init(session->ui, options, engine_facts(session->engine), engine_cpus(session->engine));
    if (!first_case_fits(session, error) ||
        !exporter_open_each(options->exports, columns_name, options->force, parts->logs, error))
        return STATUS_USAGE;

    outputs_announce(&options->plan, session->ui->facts);
    if (*parts->theme_warning.message)
        ui_notify(session->ui, true, "%s", parts->theme_warning.message);
    if (!loop_open_signals(&parts->signals, error) ||
        !loop_run(session, &parts->theme, parts->signals, &parts->fatal_signal, error))
        return STATUS_FAILED;
    *error = session->lost_rows;
    return *error->message ? STATUS_FAILED : STATUS_DONE;
}

enum status command_ui(const struct options *options)
{
    struct parts parts = {.signals = -1, .session.logs = parts.logs};
    struct error error;
    enum status status = show(options, &parts, &error);
    if (status != STATUS_DONE)
        report(status, &error);

    if (!outputs_close(parts.logs, &error))
        status = report(STATUS_FAILED, &error);
    if (parts.session.engine)
        engine_close(parts.session.engine);
    free(parts.session.ui);
    if (parts.signals >= 0)
        close(parts.signals);
    if (parts.fatal_signal)
        signals_deliver(parts.fatal_signal);
    return status;
}
