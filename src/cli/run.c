#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "base/signals.h"
#include "base/sizes.h"
#include "cli/commands.h"
#include "cli/outputs.h"
#include "cli/progress.h"
#include "cli/table.h"

enum { PROGRESS_POLL_MS = 500, MOST_REFUSALS_SHOWN = 10 };

struct run {
    const struct options *options;
    struct engine *engine;
    struct exporter *exporters[EXPORT_FORMAT_COUNT];
    bool prints_table;
    struct memory_room room; /* before any measuring */
    int signal_descriptor;
    struct progress progress;
    struct batching batching;

    enum status status;
    bool has_measured; /* a case, in this pass over the plan */
    bool cannot_save;  /* measuring on would lose the results */
    int signal;        /* that ended the run, or 0 */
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
    const size_t count = plan_count(plan);
    size_t refused = 0;
    for (size_t i = 0; i < count; i++) {
        struct case_spec spec;
        struct error error;
        plan_case(plan, i, &spec);
        if (!engine_check_memory(run->engine, &spec, run->room, &error) &&
            refused++ < MOST_REFUSALS_SHOWN)
            report_case(spec.workload, &spec.problem, NULL, &error);
    }
    if (refused > MOST_REFUSALS_SHOWN)
        fprintf(stderr, "loraprof: %zu cases in all are too large\n", refused);
    return refused < count;
}

static bool was_refused(const struct run *run, const struct case_result *result)
{
    struct case_spec spec = {result->workload, result->problem, .rules = result->rules};
    struct error error;
    lineup_apply(&run->options->plan.lineup, &spec);
    return result->stop == STOP_ERROR &&
           !engine_check_memory(run->engine, &spec, run->room, &error);
}

static void report_failures(struct run *run, const struct case_result *result)
{
    for (size_t i = 0; i < result->row_count; i++) {
        const struct variant_result *const row = &result->variants[i];
        if (!row->failed)
            continue;
        run->status = STATUS_FAILED;
        const bool whole_case = result->stop == STOP_ERROR;
        if ((!run->prints_table || !isatty(STDOUT_FILENO)) && !was_refused(run, result))
            report_case(result->workload, &result->problem, whole_case ? NULL : row->variant.name,
                        &row->error);
        if (whole_case)
            break;
    }
}

static bool save(const struct run *run, const struct case_result *result, bool on_standard_output,
                 struct error *error)
{
    bool saved = true;
    for (enum export_format format = 0; format < EXPORT_FORMAT_COUNT; format++) {
        struct exporter *const exporter = run->exporters[format];
        if (exporter && exporter_is_standard(exporter) == on_standard_output)
            saved &= exporter_write(exporter, engine_facts(run->engine), result, error);
    }
    return saved;
}

static void flush_output(struct run *run)
{
    if (report_output(STATUS_DONE) != STATUS_DONE) {
        run->cannot_save = true;
        run->status = STATUS_FAILED;
    }
}

/* A case has probes only with --calls. */
static void advise_merging(const struct run *run, const struct case_result *result)
{
    if (result->variant_count == result->row_count || result->stop == STOP_ERROR)
        return;
    if (!run->prints_table)
        fprintf(stderr, "%s", case_title(result->workload, &result->problem).text);
    table_print_decision(run->prints_table ? stdout : stderr, result, run->options->calls);
}

/* Files come first, since a closed pipe ends the program. */
static void record(struct run *run, const struct case_result *result)
{
    struct error error;
    bool saved = batching_add(&run->batching, result, &error);
    progress_clear(&run->progress);
    saved &= save(run, result, false, &error);
    saved &= save(run, result, true, &error);
    run->has_measured |= result->rounds > 0;
    report_failures(run, result);
    if (run->prints_table)
        table_print_case(stdout, result, &run->options->model);
    advise_merging(run, result);
    flush_output(run);
    if (!saved) {
        run->cannot_save = true;
        run->status = report(STATUS_FAILED, &error);
    }
}

static void advise_batch(struct run *run)
{
    const struct options *const options = run->options;
    struct batch_advice advice;
    while (!run->cannot_save && batching_next(&run->batching, &advice))
        table_print_advice(run->prints_table ? stdout : stderr, &advice);
    if (run->batching.count > 0 && options->plan.axes[AXIS_BATCH].count == 1 && run->prints_table &&
        !options->watch && !run->signal && !run->cannot_save)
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
    const struct device_facts facts =
        outputs_announce(&run->options->plan, engine_facts(run->engine));
    if (run->prints_table)
        table_print_machine(stdout, &facts);
    flush_output(run);
    run->progress = progress_start();
    for (bool again = true; again && !run->signal && !run->cannot_save;) {
        struct error error;
        struct sweep *const sweep = sweep_start(run->engine, &run->options->plan, &error);
        if (!sweep) {
            run->status = report(STATUS_FAILED, &error);
            return;
        }
        run->has_measured = false;
        follow(run, sweep);
        sweep_free(sweep);
        progress_clear(&run->progress);
        advise_batch(run);
        again = run->options->watch && run->has_measured;
    }
}

enum status command_run(const struct options *options)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    struct run run = {.options = options,
                      .prints_table = !outputs_take_standard(options),
                      .signal_descriptor = -1};
    struct engine_config config = options->engine;
    struct error error;
    config.workers = size_min(config.workers, plan_count(&options->plan));
    run.engine = engine_open(&config, &error);
    if (!run.engine)
        return report(STATUS_USAGE, &error);

    run.room = engine_memory_room(run.engine);
    if (!check_memory(&run))
        run.status = STATUS_USAGE;
    else if (!exporter_open_each(options->exports, options->force, run.exporters, &error) ||
             !signals_open(signals, COUNT_OF(signals), &run.signal_descriptor, &error))
        run.status = report(STATUS_USAGE, &error);
    else
        measure(&run);
    if (!outputs_close(run.exporters, &error) && !run.cannot_save)
        run.status = report(STATUS_FAILED, &error);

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
