#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/signals.h"
#include "base/sizes.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/table.h"

enum { PROGRESS_POLL_MS = 500, MOST_REFUSALS_SHOWN = 10 };

struct run {
    const struct options *options;
    struct engine *engine;
    struct exporter *exporters[EXPORT_FORMAT_COUNT];
    bool prints_table;
    int signal_descriptor;
    struct progress progress;
    struct batching batching;

    enum status status;
    bool cannot_save; /* measuring on would lose the results */
    int signal;       /* that ended the run, or 0 */
};

static void report_case(const struct workload *workload, const struct problem *problem,
                        const char *variant, const struct error *error)
{
    fprintf(stderr, "loraprof: %s%s%s: %s\n", case_title(workload, problem).text,
            variant ? ": " : "", variant ? variant : "", error->message);
}

/* Names the cases that will not fit, before any is measured. False if that is all of them. */
static bool check_memory(const struct run *run)
{
    const struct plan *const plan = &run->options->plan;
    const struct memory_room room = memory_room(run->options->engine.sysroot);
    const size_t count = plan_count(plan);
    size_t refused = 0;
    for (size_t i = 0; i < count; i++) {
        struct case_spec spec;
        struct error error;
        plan_case(plan, i, &spec);
        if (!engine_check_memory(run->engine, &spec, room, &error) &&
            refused++ < MOST_REFUSALS_SHOWN)
            report_case(spec.workload, &spec.problem, NULL, &error);
    }
    if (refused > MOST_REFUSALS_SHOWN)
        fprintf(stderr, "loraprof: %zu more cases are too large\n", refused - MOST_REFUSALS_SHOWN);
    return refused < count;
}

static bool open_exports(struct run *run, struct error *error)
{
    run->prints_table = true;
    for (enum export_format format = 0; format < EXPORT_FORMAT_COUNT; format++) {
        const char *const path = run->options->exports[format];
        if (!path)
            continue;
        run->prints_table &= strcmp(path, "-") != 0;
        run->exporters[format] = exporter_open(path, format, run->options->force, error);
        if (!run->exporters[format])
            return false;
    }
    return true;
}

static void close_exports(struct run *run)
{
    struct error error;
    for (enum export_format format = 0; format < EXPORT_FORMAT_COUNT; format++)
        if (run->exporters[format] && !exporter_close(run->exporters[format], &error) &&
            !run->cannot_save)
            run->status = report(STATUS_FAILED, &error);
}

static void report_failures(struct run *run, const struct case_result *result)
{
    for (size_t i = 0; i < result->row_count; i++) {
        const struct variant_result *const row = &result->variants[i];
        if (!row->failed)
            continue;
        run->status = STATUS_FAILED;
        const bool whole_case = result->stop == STOP_ERROR;
        if (!run->prints_table || !isatty(STDOUT_FILENO))
            report_case(result->workload, &result->problem, whole_case ? NULL : row->variant.name,
                        &row->error);
        if (whole_case)
            break;
    }
}

/* Files come first, since a closed pipe ends the program. */
static void record(struct run *run, const struct case_result *result)
{
    struct error error;
    bool saved = batching_add(&run->batching, result, &error);
    progress_clear(&run->progress);
    for (enum export_format format = 0; format < EXPORT_FORMAT_COUNT; format++)
        if (run->exporters[format])
            saved &=
                exporter_write(run->exporters[format], engine_facts(run->engine), result, &error);
    report_failures(run, result);
    if (run->prints_table)
        table_print_case(stdout, result, &run->options->model);
    if (report_output(STATUS_DONE) != STATUS_DONE || !saved) {
        run->cannot_save = true;
        run->status = saved ? STATUS_FAILED : report(STATUS_FAILED, &error);
    }
}

static void advise_batch(struct run *run)
{
    const bool has_batches = run->batching.count > 0;
    bool advised = false;
    struct batch_advice advice;
    while (batching_next(&run->batching, &advice)) {
        table_print_advice(run->prints_table ? stdout : stderr, &advice);
        advised = true;
    }
    if (has_batches && !advised && run->prints_table && !run->options->watch && !run->signal)
        puts("\nFor the best batch size and the batch scaling efficiency, add --batch 1..64.");
    batching_free(&run->batching);
}

static void follow(struct run *run, struct sweep *sweep)
{
    struct pollfd sources[] = {{engine_descriptor(run->engine), POLLIN, 0},
                               {run->signal_descriptor, POLLIN, 0}};
    while (!run->signal && !run->cannot_save) {
        const struct case_result *const result = sweep_next(sweep);
        const struct sweep_progress state = sweep_progress(sweep);
        if (result) {
            record(run, result);
        } else if (state.finished < state.total) {
            progress_show(&run->progress, &state);
            poll(sources, COUNT_OF(sources), PROGRESS_POLL_MS);
        } else {
            return;
        }
        run->signal = signals_take(run->signal_descriptor);
    }
    for (const struct case_result *result;
         !run->cannot_save && (result = sweep_next_interrupted(sweep));)
        record(run, result);
}

static void measure(struct run *run)
{
    const struct device_facts *const facts = engine_facts(run->engine);
    if (facts->weak_baseline[0])
        fprintf(stderr, "loraprof: warning (weak_baseline): %s\n", facts->weak_baseline);
    if (run->prints_table)
        table_print_machine(stdout, facts);
    run->progress = progress_start();
    do {
        struct error error;
        struct sweep *const sweep = sweep_start(run->engine, &run->options->plan, &error);
        if (!sweep) {
            run->status = report(STATUS_FAILED, &error);
            return;
        }
        follow(run, sweep);
        sweep_free(sweep);
        progress_clear(&run->progress);
        advise_batch(run);
    } while (run->options->watch && !run->signal && run->status == STATUS_DONE);
}

enum status command_run(const struct options *options)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    struct run run = {.options = options, .signal_descriptor = -1};
    struct engine_config config = options->engine;
    struct error error;
    config.workers = size_min(config.workers, plan_count(&options->plan));
    run.engine = engine_open(&config, &error);
    if (!run.engine)
        return report(STATUS_USAGE, &error);

    if (!check_memory(&run))
        run.status = STATUS_USAGE;
    else if (!open_exports(&run, &error) ||
             !signals_open(signals, COUNT_OF(signals), &run.signal_descriptor, &error))
        run.status = report(STATUS_USAGE, &error);
    else
        measure(&run);
    close_exports(&run);

    /* Closing the engine would wait for a call that may take minutes. */
    if (run.signal) {
        fflush(stdout);
        signals_deliver(run.signal);
    }
    engine_close(run.engine);
    if (run.signal_descriptor >= 0)
        close(run.signal_descriptor);
    return run.status;
}
