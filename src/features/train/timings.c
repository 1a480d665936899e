#include "features/train/timings.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"

/* A slice's time is a small part of a sum, so it gets this share of --time. */
enum { TIME_SHARE = 8 };
enum { MAX_SLICES = 2000 };

/*
 * Its workload is a training operation's. For a library that has only a linear layer's rows, it is
 * `layer`, and the backward pass is the forward one on the transposed shape.
 */
struct slice_timing {
    const struct workload *workload;
    struct problem problem;
    double ns[MAX_PROVIDERS][PASS_COUNT];
    char kernels[MAX_PROVIDERS][KERNEL_NAME_SIZE];
    struct provenance provenance;
};

static void add_provider(struct train_timings *timings, const struct provider *provider)
{
    for (size_t i = 0; i < timings->provider_count; i++)
        if (timings->providers[i] == provider)
            return;
    timings->providers[timings->provider_count++] = provider;
}

bool train_timings_open(struct train_timings *timings, const struct plan *plan, bool compares,
                        struct error *error)
{
    const struct variant_selection *const selection = &plan->selection;
    *timings = (struct train_timings){.plan = plan};
    add_provider(timings,
                 selection_names(selection, &torch_provider) ? &torch_provider : &our_provider);
    if (!compares)
        return true;
    if (selection_names(selection, &ggml_provider))
        return FAIL(error, "llama.cpp does not train adapters: give --impl torch in place of ggml");
    add_provider(timings, &our_provider);
    add_provider(timings, &openblas_provider);
    for (size_t i = 0; provider_at(i); i++)
        if (selection_names(selection, provider_at(i)))
            add_provider(timings, provider_at(i));
    return true;
}

void train_timings_free(struct train_timings *timings)
{
    free(timings->slices);
    *timings = (struct train_timings){0};
}

static bool are_one_problem(const struct problem *a, const struct problem *b)
{
    const struct block_details *const c = &a->details.block, *const d = &b->details.block;
    return a->in == b->in && a->out == b->out && a->rank == b->rank && a->batch == b->batch &&
           a->threads == b->threads && a->dtype == b->dtype &&
           a->details.with_dx == b->details.with_dx && c->kv_heads == d->kv_heads &&
           c->head_dim == d->head_dim && c->norm == d->norm && c->activation == d->activation &&
           c->is_bidirectional == d->is_bidirectional && c->has_dropout == d->has_dropout;
}

static struct slice_timing *find(const struct train_timings *timings,
                                 const struct workload *workload, const struct problem *problem)
{
    for (size_t i = 0; i < timings->count; i++)
        if (timings->slices[i].workload == workload &&
            are_one_problem(&timings->slices[i].problem, problem))
            return &timings->slices[i];
    return NULL;
}

static bool has_only_layers(const struct provider *provider)
{
    return !training_op_row(&frozen_op, provider, PASS_FORWARD);
}

static struct problem as_layer(struct problem problem, enum pass pass)
{
    const size_t in = problem.in;
    problem.rank = 1;
    problem.in = pass == PASS_BACKWARD ? problem.out : in;
    problem.out = pass == PASS_BACKWARD ? in : problem.out;
    return problem;
}

struct adding {
    struct train_timings *timings;
    struct error *error;
    bool has_failed;
};

static void add_slice(struct adding *adding, const struct workload *workload,
                      struct problem problem)
{
    struct train_timings *const timings = adding->timings;
    if (adding->has_failed || find(timings, workload, &problem))
        return;
    struct slice_timing *const grown =
        timings->count < MAX_SLICES
            ? array_make_room(timings->slices, timings->count, sizeof *grown)
            : NULL;
    if (!grown) {
        adding->has_failed = true;
        error_format(adding->error, "these lists cross into over %d cases: shorten one of them",
                     MAX_SLICES);
        return;
    }
    timings->slices = grown;
    struct slice_timing *const slice = &grown[timings->count++];
    *slice = (struct slice_timing){workload, .problem = problem};
    for (size_t i = 0; i < MAX_PROVIDERS; i++)
        slice->ns[i][PASS_FORWARD] = slice->ns[i][PASS_BACKWARD] = NAN;
}

static void add_work(void *context, const struct train_work *work)
{
    struct adding *const adding = context;
    const struct train_timings *const timings = adding->timings;
    if (timings->providers[0] == &torch_provider && !adding->has_failed &&
        !provider_has_dtype(&torch_provider, work->problem.dtype)) {
        adding->has_failed = true;
        error_format(adding->error,
                     "PyTorch is not timed in %s: give --dtype bf16 or f32, or drop torch",
                     dtype_name(work->problem.dtype));
    }
    add_slice(adding, &work->op->workload, work->problem);
    for (size_t i = 0; work->op == &frozen_op && i < timings->provider_count; i++)
        for (enum pass pass = 0; has_only_layers(timings->providers[i]) && pass < PASS_COUNT;
             pass++)
            add_slice(adding, &layer_workload, as_layer(work->problem, pass));
}

bool train_timings_add(struct train_timings *timings, const struct train_step *step,
                       struct error *error)
{
    struct adding adding = {timings, error, false};
    train_step_visit(step, add_work, &adding);
    return !adding.has_failed;
}

size_t train_timings_case_count(const struct train_timings *timings)
{
    /* A step has no time without every slice, so the first failure ends the cases. */
    return *timings->error.message ? timings->finished : timings->count;
}

/* NULL if the provider has no row in that case. */
static const struct implementation *row_of(const struct slice_timing *slice,
                                           const struct provider *provider, enum pass pass)
{
    if (slice->workload != &layer_workload)
        return training_op_row((const struct training_op *)slice->workload, provider, pass);
    return pass == PASS_FORWARD && has_only_layers(provider)
               ? workload_row(&layer_workload, provider, RUNS_BASE)
               : NULL;
}

static void give_case(void *context, size_t index, struct case_spec *spec)
{
    const struct train_timings *const timings = context;
    const struct plan *const plan = timings->plan;
    const struct slice_timing *const slice = &timings->slices[index];
    *spec = (struct case_spec){slice->workload, slice->problem, .rules = plan->rules,
                               .is_untuned = true};
    spec->problem.seed = plan->seed;
    spec->problem.cache = (enum cache_mode)plan->axes[AXIS_CACHE].values[0];
    spec->rules.max_ns /= TIME_SHARE;
    spec->rules.warmup_calls = 1;
    spec->rules.skips_roofline = true;
    plan_give_module(plan, NULL, spec);
    for (size_t i = 0; i < timings->provider_count; i++)
        for (enum pass pass = 0; pass < PASS_COUNT; pass++)
            case_add_implementation(spec, row_of(slice, timings->providers[i], pass),
                                    plan->selection.isa);
}

void train_timings_take(struct train_timings *timings, size_t index,
                        const struct case_result *result)
{
    struct slice_timing *const slice = &timings->slices[index];
    slice->provenance = provenance_of(result);
    for (size_t i = 0; i < PASS_COUNT * timings->provider_count; i++) {
        const size_t provider = i / PASS_COUNT;
        const struct implementation *const own =
            row_of(slice, timings->providers[provider], (enum pass)(i % PASS_COUNT));
        const struct variant_result *const row = own ? result_row(result, own) : NULL;
        if (row && row->failed && !*timings->error.message)
            error_format(&timings->error, "%s: %.380s",
                         case_title(result->workload, &result->problem).text, row->error.message);
        if (!row || row->samples == 0)
            continue;
        slice->ns[provider][i % PASS_COUNT] = row->ns.round.value;
        text_copy(slice->kernels[provider], KERNEL_NAME_SIZE, row->facts.kernel);
    }
    timings->finished = index + 1;
}

static size_t count_cases(const void *timings)
{
    return train_timings_case_count(timings);
}

static void take_result(void *timings, const struct case_result *result)
{
    train_timings_take(timings, result->index, result);
}

struct case_source train_timings_cases(struct train_timings *timings)
{
    return (struct case_source){timings, count_cases, give_case, take_result};
}

struct summing {
    const struct train_timings *timings;
    size_t provider;
    struct train_time time;
};

static size_t place_of_ours(const struct train_timings *timings)
{
    return timings->providers[0] == &our_provider ? 0 : 1;
}

static double slice_ns(struct summing *summing, const struct train_work *work, enum pass pass)
{
    const struct train_timings *const timings = summing->timings;
    const struct provider *const provider = timings->providers[summing->provider];
    const bool is_layer = work->op == &frozen_op && has_only_layers(provider);
    const bool is_borrowed = !is_layer && !training_op_row(work->op, provider, pass);
    const struct problem problem = is_layer ? as_layer(work->problem, pass) : work->problem;
    const struct slice_timing *const slice =
        find(timings, is_layer ? &layer_workload : &work->op->workload, &problem);
    const size_t index = is_borrowed ? place_of_ours(timings) : summing->provider;
    provenance_add(&summing->time.provenance, slice->provenance);
    summing->time.borrowed |= (unsigned)is_borrowed << work->parts[pass];
    if (!summing->time.kernel)
        summing->time.kernel = slice->kernels[index];
    return slice->ns[index][is_layer ? PASS_FORWARD : pass];
}

static void sum_work(void *context, const struct train_work *work)
{
    struct summing *const summing = context;
    for (enum pass pass = 0; pass < PASS_COUNT; pass++) {
        if (work->slices[pass] == 0)
            continue;
        const double ns = slice_ns(summing, work, pass);
        summing->time.parts[work->parts[pass]] += ns * work->slices[pass];
        if (pass == PASS_FORWARD && work->recomputed > 0)
            summing->time.parts[PART_RECOMPUTE] += ns * work->recomputed;
    }
}

struct train_time train_time_of(const struct train_timings *timings, const struct train_step *step,
                                size_t provider)
{
    struct summing summing = {timings, .provider = provider};
    train_step_visit(step, sum_work, &summing);
    for (enum train_part part = 0; part < TRAIN_PART_COUNT; part++)
        summing.time.total += summing.time.parts[part];
    return summing.time;
}

const char *train_timings_where(const struct train_timings *timings)
{
    return provider_where(timings->providers[0]);
}
