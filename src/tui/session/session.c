#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "base/sizes.h"
#include "base/text.h"
#include "engine/case_runner.h"
#include "tui/session/session.h"

/* An engine, the configuration that it was opened with, and the runner that feeds it. */
struct worker_pool {
    struct engine *engine;
    struct engine_config config;
    struct path sysroot, sensor; /* that the config points to */
    struct case_runner *runner;
};

/* The engine that these options need: it has no more workers than cases. */
static struct engine_config worker_pool_config(const struct options *options)
{
    struct engine_config config = options->engine;
    config.workers = size_min(config.workers, plan_count(&options->plan));

    return config;
}

/* True if the pool can be reused. Too many threads give false, so that opening one says why. */
static bool worker_pool_serves(const struct worker_pool *pool, const struct engine_config *config)
{
    const size_t most_threads = config->workers > 1 ? 1 : engine_cpus(pool->engine);
    return config->device == pool->config.device && config->workers == pool->config.workers &&
           config->asked_workers == pool->config.asked_workers && config->threads <= most_threads &&
           strcmp(config->sysroot, pool->sysroot.text) == 0 &&
           strcmp(config->sensor ? config->sensor : "", pool->sensor.text) == 0;
}

static void worker_pool_close(struct worker_pool *pool)
{
    if (!pool)
        return;
    case_runner_close(pool->runner);
    if (pool->engine)
        engine_close(pool->engine);
    free(pool);
}

static struct worker_pool *worker_pool_open(const struct engine_config *config, struct error *error)
{
    struct worker_pool *const pool = error_calloc(sizeof *pool, error);
    if (!pool)
        return NULL;
    text_copy(pool->sysroot.text, sizeof pool->sysroot.text, config->sysroot);
    text_copy(pool->sensor.text, sizeof pool->sensor.text, config->sensor ? config->sensor : "");
    pool->config = *config;
    pool->config.sysroot = pool->sysroot.text;
    pool->config.sensor = config->sensor ? pool->sensor.text : NULL;
    pool->engine = engine_open(&pool->config, error);
    pool->runner = pool->engine ? case_runner_open(pool->engine, error) : NULL;
    if (pool->runner)
        return pool;
    worker_pool_close(pool);
    return NULL;
}

struct engine *session_engine(const struct session *session)
{
    return session->pool->engine;
}

/* Opens, replaces or closes a file to match the options. On failure, it is unchanged. */
static bool use_log(struct session *session, const struct options *options,
                    enum export_format format, struct error *error)
{
    const char *const path = options->exports[format];
    struct exporter *const old = session->logs[format];
    if (old ? path && strcmp(path, old->path) == 0 : !path)
        return true;
    if (path && exporter_path_is_standard(path))
        return FAIL(error, "the screen needs standard output: give a file");
    for (size_t i = 0; path && i < EXPORT_FORMAT_COUNT; i++)
        if (session->logs[i] && path_is_same_file(session->logs[i]->path, path))
            return FAIL(error, "%.300s is being written already: choose another name", path);
    struct exporter *const log = path ? exporter_open(path, format, options->force, error) : NULL;
    if (path && !log)
        return false;
    session->logs[format] = log;
    if (old && !exporter_close(old, &session->lost_rows))
        ui_warn(&session->ui, "%s", session->lost_rows.message);
    return true;
}

static void log_case(struct session *session, const struct case_result *result)
{
    const struct case_rows rows = pane_case_rows(session->ui.measuring, result);
    for (size_t i = 0; i < EXPORT_FORMAT_COUNT; i++)
        if (session->logs[i] &&
            !exporter_write(session->logs[i], columns_of(&rows), &session->lost_rows))
            ui_warn(&session->ui, "%s. The results are still here: e exports them.",
                    session->lost_rows.message);
}

/* A watched case never ends, so it is logged as it runs. */
static void log_watched(struct session *session, const struct case_result *result)
{
    const int64_t now = clock_now(&system_clock);
    if (!pane_is_watching(session->ui.measuring) || result->phase != PHASE_SAMPLING ||
        now - session->logged_at < session->ui.options->log_ns)
        return;
    session->logged_at = now;
    log_case(session, result);
}

static bool read_workers(struct session *session)
{
    struct ui *const ui = &session->ui;
    struct pane *const pane = ui->measuring;
    bool has_news = false;
    /* An abandoned case may still wake the loop. */
    engine_acknowledge(session_engine(session));
    for (size_t worker;
         pane && case_runner_read(session->pool->runner, &pane->snapshot, &worker);) {
        const struct case_result *const result = &pane->snapshot.result;
        has_news = true;
        machine_log_update(&ui->machine_log, result, worker, ui->machine.polls);
        pane_record_snapshot(pane);
        log_watched(session, result);
        if (result->phase == PHASE_DONE)
            log_case(session, result);
        ui_log_problems(ui, result);
    }
    return has_news;
}

/* Stopped cases are logged only with `logs_all`, or if watched: those have no other end. */
static void stop_cases(struct session *session, bool logs_all)
{
    struct pane *const pane = session->ui.measuring;
    if (!pane)
        return;
    read_workers(session);
    for (const struct case_result *result; (result = case_runner_interrupt(session->pool->runner));)
        if (logs_all || (pane_is_watching(pane) && result->rounds > 0))
            log_case(session, result);
    case_queue_abandon(&pane->queue);
    session->ui.measuring = NULL;
    session->ui.paused = false;
}

static void abandon(void *context, struct pane *pane)
{
    struct session *const session = context;
    if (session->ui.measuring == pane)
        stop_cases(session, false);
}

static bool use_engine(struct session *session, const struct engine_config *config,
                       struct error *error)
{
    if (session->pool && worker_pool_serves(session->pool, config))
        return true;
    /*
     * An engine uses the CPUs of the thread that opens it, and the last engine narrowed this
     * thread's.
     */
    cpu_set_t aside = session->cpus;
    sched_getaffinity(0, sizeof aside, &aside);
    sched_setaffinity(0, sizeof session->cpus, &session->cpus);
    struct engine_config tuned = *config;
    tuned.tunings = &session->ui.tuning_store.tunings;
    struct worker_pool *const pool = worker_pool_open(&tuned, error);
    if (!pool) {
        sched_setaffinity(0, sizeof aside, &aside);
        return false;
    }
    struct pane *const measuring = session->ui.measuring;
    if (session->pool)
        stop_cases(session, false);
    load_runner_close(&session->runner, &session->ui.loads);
    worker_pool_close(session->pool);
    session->pool = pool;
    session->ui.measuring = measuring;
    session->ui.facts = engine_facts(pool->engine);
    session->ui.cpus = engine_cpus(pool->engine);
    machine_log_begin(&session->ui.machine_log, engine_topology(pool->engine), config->sysroot);
    monitor_read(engine_monitor(pool->engine), &session->ui.machine);
    return true;
}

static bool prepare(void *context, const struct options *common, const struct options *own,
                    struct error *error)
{
    struct session *const session = context;
    struct engine_config config = own ? worker_pool_config(own) : session->pool->config;
    config.sysroot = common->engine.sysroot;
    config.sensor = common->engine.sensor;
    return use_engine(session, &config, error) &&
           (own || (use_log(session, common, EXPORT_CSV, error) &&
                    use_log(session, common, EXPORT_JSON, error)));
}

static bool some_case_fits(const struct session *session, struct error *error)
{
    const struct plan *const plan = &session->ui.shown->form.options.plan;
    const struct memory_room room = engine_memory_room(session_engine(session));
    struct case_spec spec;
    struct error cause;
    for (size_t i = 0; i < plan_count(plan); i++) {
        plan_case(plan, i, &spec);
        if (engine_check_memory(session_engine(session), &spec, room, &cause))
            return true;
        if (i == 0)
            error_format(error, "%s: %s", case_title(spec.workload, &spec.problem).text,
                         cause.message);
    }
    return false;
}

static void open_stores(struct session *session)
{
    struct ui *const ui = &session->ui;
    const struct topology *const topology = engine_topology(session_engine(session));
    ui->fusion_store = fusion_store_for(topology, ui_listener(ui));
    ui->tuning_store = tuning_store_for(topology, ui_listener(ui));
    tuning_store_read(&ui->tuning_store);
}

bool session_open(struct session *session, const struct options *options, struct error *error)
{
    const struct engine_config config = worker_pool_config(options);
    sched_getaffinity(0, sizeof session->cpus, &session->cpus);
    session->ui.options = options;
    session->ui.backend = (struct ui_backend){session, prepare, abandon};
    if (!use_engine(session, &config, error))
        return false;
    open_stores(session);
    return ui_open(&session->ui, error) &&
           (session->ui.file || session->ui.shown->view->runs_loads || session->ui.check_pane ||
            session->ui.choose_pane || some_case_fits(session, error)) &&
           exporter_open_each(options->exports, options->force, session->logs, error);
}

void session_finish(struct session *session)
{
    stop_cases(session, true);
    fusion_store_flush(&session->ui.fusion_store);
}

bool session_close(struct session *session, struct error *error)
{
    for (size_t i = 0; i < EXPORT_FORMAT_COUNT; i++)
        if (session->logs[i])
            exporter_close(session->logs[i], &session->lost_rows);
    load_runner_close(&session->runner, &session->ui.loads);
    ui_close(&session->ui);
    worker_pool_close(session->pool);
    fusion_store_free(&session->ui.fusion_store);
    tunings_free(&session->ui.tuning_store.tunings);
    *error = session->lost_rows;
    return !*error->message;
}

/*
 * Starts or cancels the check to match the screen. True while it has the CPUs: until its view is
 * left and its thread has ended. So no child is forked for a case while that thread may hold a
 * lock.
 */
static bool follow_check(struct session *session)
{
    struct ui *const ui = &session->ui;
    struct check_task *const task = &ui->check;
    const bool is_shown = ui->shown == ui->check_pane;
    if (!is_shown && session->was_check_shown && task->state < TASK_DONE) {
        check_task_reset(task);
        ui_notify(ui, "The check is stopped: C in Model starts it again.");
    }
    session->was_check_shown = is_shown;
    if (!is_shown)
        return task->thread;
    stop_cases(session, false);
    engine_cancel(session_engine(session));
    if (task->state == TASK_WANTED && !task->thread) {
        const struct check_request request = options_check_request(&ui->shown->form.options);
        check_task_start(task, &request, &session->cpus);
    }
    return true;
}

void session_follow(struct session *session)
{
    struct ui *const ui = &session->ui;
    const bool has_load =
        !ui->check.thread &&
        load_runner_follow(&session->runner, ui, session_engine(session), &session->pool->config);
    struct pane *const pane = has_load || follow_check(session) ? NULL : ui_pane_to_measure(ui);
    const bool has_work = pane && pane_has_work(pane);

    if (pane != ui->measuring)
        stop_cases(session, false);
    ui->measuring = pane;
    ui->paused &= has_work;
    const bool is_ready =
        has_work && (pane->queue.running > 0 ||
                     prepare(session, &ui->common.options, &pane->form.options, &pane->fault));
    engine_pause(session_engine(session), ui->paused);
    engine_watch(session_engine(session), has_work && pane_is_watching(pane));
    if (!is_ready)
        return;
    pane->fault.message[0] = '\0';
    pane->facts = *ui->facts;
    if (case_runner_feed(session->pool->runner, &pane->queue))
        session->logged_at = clock_now(&system_clock);
}

bool session_read(struct session *session)
{
    bool has_news = read_workers(session);
    has_news |= load_runner_read(&session->runner, &session->ui.loads);
    has_news |= ui_read_check(&session->ui);
    session_follow(session);
    return has_news;
}

bool session_read_machine(struct session *session)
{
    struct ui *const ui = &session->ui;
    const uint64_t polls = ui->machine.polls;
    monitor_read(engine_monitor(session_engine(session)), &ui->machine);
    if (ui->machine.polls == polls)
        return false;
    if (!ui_is_idle(ui))
        plots_add_readings(&ui->measuring->sensors, &ui->measuring->snapshot.result, &ui->machine);
    return true;
}
