#include "engine/case_run.h"

#include "engine/isolate.h"
#include "engine/roofline.h"
#include "workloads/providers/python/helper.h"

struct case_run {
    const struct worker_link *link;
    size_t threads;
    enum { SPAN_UNUSED, SPAN_ON, SPAN_PAUSED } span;
    pid_t child;       /* that runs the case, or 0 */
    uint64_t slices;   /* of the span, which follow those of the case's window */
    bool is_preempted; /* as the monitor was last told */
};

/* A case's conditions are those of its warm-ups and rounds. */
static void follow_phase(struct case_run *run, enum phase phase)
{
    struct monitor *const monitor = run->link->host->monitor;
    const size_t worker = run->link->worker;
    const bool counts = phase == PHASE_WARMING || phase == PHASE_SAMPLING;
    if (counts == (run->span == SPAN_ON))
        return;
    if (run->span == SPAN_UNUSED) {
        monitor_begin_span(monitor, worker);
        monitor_follow_child(monitor, worker, run->child);
    } else {
        monitor_pause_span(monitor, worker, !counts);
    }
    run->span = counts ? SPAN_ON : SPAN_PAUSED;
}

static void note_conditions(struct case_result *result, struct conditions conditions)
{
    result->conditions = conditions;
    usage_note(&result->conditions, result->usage, result->usage_ns);
}

/* Only the worker knows that it was preempted, and only the monitor can find out by whom. */
static void follow_conditions(struct case_run *run, struct case_result *result)
{
    struct monitor *const monitor = run->link->host->monitor;
    const size_t worker = run->link->worker;
    for (; run->slices < result->window_slices; run->slices++)
        monitor_roll_span(monitor, worker);
    note_conditions(result, monitor_peek_span(monitor, worker));
    const bool is_preempted = result->conditions.disturbances & DISTURBED_BY_PREEMPTION;
    if (is_preempted != run->is_preempted)
        monitor_note_preemption(monitor, worker, is_preempted);
    run->is_preempted = is_preempted;
}

static void publish(void *context, struct snapshot *snapshot)
{
    struct case_run *const run = context;
    const struct worker_link *const link = run->link;
    follow_phase(run, snapshot->result.phase);
    follow_conditions(run, &snapshot->result);
    roofline_drop_if_disturbed(&snapshot->result);
    link->publish(link->context, snapshot);
}

static void leave_cpu_to_child(void *context, pid_t child)
{
    struct case_run *const run = context;
    *run = (struct case_run){run->link, run->threads, SPAN_UNUSED, .child = child};
    host_avoid_worker_cores(run->link->host, run->threads);
}

static void measure(const struct case_spec *spec, const struct worker_link *link,
                    struct snapshot *snapshot)
{
    struct host *const host = link->host;
    struct case_result *const result = &snapshot->result;
    struct case_run run = {link, spec->problem.threads, SPAN_UNUSED, .child = 0};
    struct platform platform = host_platform(host, spec->problem.threads);
    if (case_has_python(spec)) {
        platform.python = link->python;
        python_helper_choose(link->python,
                             &(struct python_launch){spec->python, &host->topology, link->worker,
                                                     spec->problem.threads, spec->isolated});
    }
    const struct sampler_link sampler = {&platform, link->control, link->suspensions,
                                         publish,   &run,          NULL};
    if (topology_pin(&host->topology, link->worker))
        result->cpu = host->topology.cpus[link->worker].number;
    result->shared_cache = host->config.workers > 1;

    if (spec->isolated || case_has_external_code(spec))
        isolate_run(spec, &sampler, leave_cpu_to_child, snapshot);
    else
        sampler_run(spec, &sampler, snapshot);
    follow_conditions(&run, result);
    note_conditions(result, monitor_end_span(host->monitor, link->worker));
    roofline_drop_if_disturbed(result);
}

static bool should_measure_again(const struct case_result *result, const struct control *control)
{
    return result->rules.remeasures && result->conditions.disturbances &&
           !result->cooling.gave_up && result->stop != STOP_ERROR &&
           !atomic_load(&control->cancelled);
}

void case_run(const struct case_spec *spec, const struct worker_link *link,
              struct snapshot *snapshot)
{
    struct case_result *const result = &snapshot->result;
    if (spec->workload->device != DEVICE_CPU && !spec->rules.skips_roofline)
        host_measure_gpu_limits(link->host);
    measure(spec, link, snapshot);
    if (!should_measure_again(result, link->control))
        return;
    const struct case_result first = *result;
    snapshot_init(snapshot, spec);
    result->first_disturbances = first.conditions.disturbances;
    for (size_t i = 0; i < first.variant_count; i++)
        if (first.variants[i].failed)
            result->variants[i] = first.variants[i];
    measure(spec, link, snapshot);

    /* A whole case that is flagged as disturbed is worth more than part of another. */
    if (result->stop == STOP_INTERRUPTED) {
        snapshot_init(snapshot, spec);
        *result = first;
    }
}
