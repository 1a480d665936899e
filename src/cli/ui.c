#include "cli/commands.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/signals.h"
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
    for (size_t i = 0; i < EXPORT_FORMAT_COUNT; i++)
        if (options->exports[i] && strcmp(options->exports[i], "-") == 0)
            return FAIL(error, "the screen needs standard output, so '-' cannot take the results: "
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

static bool open_logs(const struct options *options, struct parts *parts, struct error *error)
{
    for (enum export_format format = 0; format < EXPORT_FORMAT_COUNT; format++) {
        if (!options->exports[format])
            continue;
        parts->logs[format] =
            exporter_open(options->exports[format], format, options->force, error);
        if (!parts->logs[format])
            return false;
    }
    return true;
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
    ui_init(session->ui, options, engine_facts(session->engine));
    if (!first_case_fits(session, error) || !open_logs(options, parts, error))
        return STATUS_USAGE;

    if (*session->ui->facts->weak_baseline)
        fprintf(stderr, "loraprof: warning (weak_baseline): %s\n",
                session->ui->facts->weak_baseline);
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

    for (size_t i = 0; i < EXPORT_FORMAT_COUNT; i++)
        if (parts.logs[i] && !exporter_close(parts.logs[i], &error))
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
