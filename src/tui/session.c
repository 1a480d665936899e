#include "tui/session.h"

#include <limits.h>

#include "base/text.h"
#include "formats/columns.h"

enum { WORKER = 0 };

static void log_case(struct session *session)
{
    struct ui *const ui = session->ui;
    session->is_unsaved = false;
    for (size_t i = 0; i < EXPORT_FORMAT_COUNT; i++)
        if (session->logs[i] &&
            !exporter_write(session->logs[i],
                            columns_of(&(struct case_rows){ui->facts, &ui->snapshot.result,
                                                           &ui->options->budgets}),
                            &session->lost_rows))
            ui_notify(ui, true, "%s. The results are still here: e exports them.",
                      session->lost_rows.message);
}

bool session_read(struct session *session)
{
    engine_acknowledge(session->engine);
    if (!engine_read(session->engine, WORKER, &session->ui->snapshot))
        return false;
    if (session->is_unsaved && session->ui->snapshot.result.phase == PHASE_DONE) {
        session->ui->paused = false;
        log_case(session);
    }
    return true;
}

bool session_read_machine(const struct session *session)
{
    struct machine_readings *const readings = &session->ui->machine;
    const uint64_t polls = readings->polls;
    monitor_read(engine_monitor(session->engine), readings);
    return readings->polls != polls;
}

void session_finish(struct session *session)
{
    session_read(session);
    if (!session->is_unsaved)
        return;
    result_interrupt(&session->ui->snapshot.result);
    log_case(session);
}

void session_set_modes(const struct session *session)
{
    engine_pause(session->engine, session->ui->paused);
    engine_watch(session->engine, session->ui->watching);
}

void session_run(struct session *session)
{
    /* A case that the user steps past is dropped, unless it was watched and so could not end. */
    session_read(session);
    if (session->ui->watching && session->ui->snapshot.result.rounds > 0)
        session_finish(session);

    struct case_spec spec;
    ui_begin_case(session->ui, &spec);
    session_set_modes(session);
    engine_run(session->engine, WORKER, &spec);
    session->is_unsaved = true;
}

void session_export(const struct session *session)
{
    struct ui *const ui = session->ui;
    struct error *const fault = &ui->dialog.fault;
    struct exporter *const exporter = exporter_open_fresh(ui->dialog.format, columns_name, fault);
    if (!exporter)
        return;
    char path[PATH_MAX];
    text_copy(path, sizeof path, exporter_path(exporter));
    const bool is_written = exporter_write(
        exporter,
        columns_of(&(struct case_rows){ui->facts, &ui->snapshot.result, &ui->options->budgets}),
        fault);
    struct error ignored;
    if (!exporter_close(exporter, is_written ? fault : &ignored) || !is_written)
        return;
    ui->dialog.kind = DIALOG_NONE;
    ui_notify(ui, false, "Saved the table as %s", path);
}
