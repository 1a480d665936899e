/* Opens the screen, for `loraprof` and `loraprof view`. */

#include <stdlib.h>
#include <unistd.h>

#include "base/signals.h"
#include "cli/outputs.h"
#include "features/sweep/export_watcher.h"
#include "tui/session/loop.h"
#include "tui/terminal.h"

struct parts {
    struct startup startup;
    const char *path; /* of an export to show, or NULL */
    struct export_watcher file;
    int signals, fatal_signal;
    struct session session;
};

/* Also on standard error, where it can still be read after the screen closes. */
static void warn_of_file(void *context, const struct error *warning)
{
    report(STATUS_DONE, warning);
    ui_warn(context, "%s", warning->message);
}

static bool check_usage(const struct words *flags, struct parts *parts, struct error *error)
{
    const struct listener listener = {warn_of_file, &parts->session.ui};
    if (!startup_load(flags, &parts->session.ui.cache, &parts->startup, listener, error))
        return false;
    if (outputs_take_standard(&parts->startup.options))
        return FAIL(error, "the screen is using standard output, so the results cannot go there: "
                           "give a file, or use `loraprof run`");
    if (parts->path && !export_watcher_open(&parts->file, parts->path, error))
        return false;
    parts->session.ui.file = parts->path ? &parts->file : NULL;
    return terminal_check(error) &&
           preferences_open(&parts->session.ui.preferences, &parts->startup, listener, error);
}

static enum status show(const struct words *flags, struct parts *parts, struct error *error)
{
    struct session *const session = &parts->session;
    const struct options *const options = &parts->startup.options;
    if (!check_usage(flags, parts, error))
        return STATUS_USAGE;
    const bool is_open = session_open(session, options, error);
    if (!parts->path || !is_open)
        preferences_announce(&session->ui, is_open ? NULL : error);
    if (!is_open)
        return STATUS_USAGE;
    const struct device_facts facts =
        parts->path ? *session->ui.facts
                    : outputs_announce(session->ui.shown->view->runs_loads ? &(struct plan){0}
                                                                           : &options->plan,
                                       session->ui.facts);
    if (*facts.weak_baseline)
        log_add(&session->ui.log, "Weak baseline%s: %s", parts->path ? " on this machine" : "",
                facts.weak_baseline);
    return loop_open_signals(&parts->signals, error) &&
                   loop_run(session, &session->ui.preferences.theme, parts->signals,
                            &parts->fatal_signal, error)
               ? STATUS_DONE
               : STATUS_FAILED;
}

enum status command_ui(const struct options *options)
{
    struct error error;
    struct parts *const parts = error_calloc(sizeof *parts, &error);
    if (!parts)
        return report(STATUS_FAILED, &error);
    parts->signals = -1;
    parts->path = options->operands[0];
    enum status status = show(&options->words, parts, &error);
    if (status != STATUS_DONE)
        report(status, &error);
    if (!session_close(&parts->session, &error))
        status = report(STATUS_FAILED, &error);

    const int fatal_signal = parts->fatal_signal;
    if (parts->signals >= 0)
        close(parts->signals);
    export_watcher_close(&parts->file);
    startup_free(&parts->startup);
    free(parts);
    if (fatal_signal)
        signals_deliver(fatal_signal);
    return status;
}
