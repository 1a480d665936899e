#include "tui/session/load_runner.h"

static void start(struct load_runner *runner, struct ui *ui, const struct load_spec *spec,
                  struct engine *engine, const struct engine_config *config)
{
    const struct load_host host = {engine_topology(engine), engine_suspensions(engine),
                                   config->sysroot, config->sensor};
    /* The pane is told first, or it might take its cancelled case for a finished one. */
    if (ui->measuring)
        ui_stop_cases(ui->measuring);
    engine_cancel(engine);
    runner->load = load_start(spec, host, &runner->latest);
    if (!runner->load)
        load_series_take(&ui->loads, &runner->latest);
}

bool load_runner_follow(struct load_runner *runner, struct ui *ui, struct engine *engine,
                        const struct engine_config *config)
{
    struct load_series *const series = &ui->loads;
    const bool is_shown = ui->shown->view->runs_loads;
    if (!is_shown && load_series_interrupt(series))
        ui_notify(ui, "The load is stopped, and its figures are kept: %s shows them.",
                  ui->options->load.url.base[0] ? "5" : "L in Model");
    if (runner->load && !series->is_running)
        load_cancel(runner->load);
    for (const struct load_spec *spec;
         is_shown && !runner->load && (spec = load_series_begin(series));)
        start(runner, ui, spec, engine, config);
    return runner->load;
}

int load_runner_descriptor(const struct load_runner *runner)
{
    return runner->load ? load_descriptor(runner->load) : -1;
}

bool load_runner_read(struct load_runner *runner, struct load_series *series)
{
    if (!runner->load || !load_read(runner->load, &runner->latest))
        return false;
    load_series_take(series, &runner->latest);
    if (runner->latest.phase == LOAD_ENDED)
        load_runner_close(runner, series);
    return true;
}

void load_runner_close(struct load_runner *runner, struct load_series *series)
{
    if (series->is_running)
        load_series_cancel(series);
    load_close(runner->load);
    runner->load = NULL;
}
