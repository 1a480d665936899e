#include "workloads/providers/plugin/plugins.h"

#include <inttypes.h>
#include <string.h>

#include "base/random.h"
#include "base/sizes.h"
#include "base/text.h"
#include "machine/team.h"
#include "workloads/operands/fenced.h"
#include "workloads/ops/linear.h"
#include "workloads/providers/plugin/plugin_file.h"
#include "workloads/verify/call_check.h"

enum { LINE_FLOATS = CACHE_LINE / sizeof(float) };

/* In a longer sum, rounding could hide one call that is wrong by a few percent. */
enum { MOST_SUMMED_CALLS = 256 };

struct plugins {
    const struct setup *setup;
    const struct linear *linear;
    bool has_w;
    struct fenced weights, inputs, y;
    struct ring copies; /* within `weights`; each holds A, B and then W */
    struct call_check check;
    struct plugin {
        loraprof_kernel *kernel; /* NULL until it is loaded */
        bool splits_work;
        char name[KERNEL_NAME_SIZE];
        struct arena arena; /* a state for each copy of the weights */
        size_t state_stride;
        double pack_ns;
        uint64_t calls, checked_calls;
        double slack;       /* see call_check_run() */
    } loaded[MAX_VARIANTS]; /* by variant */
};

/* For the crash handler. A case with plugins has a process of its own, so there is only one. */
static const struct plugins *open_plugins;
static const char *volatile running_function;

/* In floats, within a copy. */
struct offsets {
    size_t b, w, end;
};

static struct offsets offsets_of(const struct plugins *plugins)
{
    const struct problem *const problem = plugins->setup->problem;
    const size_t b = size_round_up(problem->rank * problem->in, LINE_FLOATS);
    const size_t w = b + size_round_up(problem->out * problem->rank, LINE_FLOATS);
    return (struct offsets){b, w, w + (plugins->has_w ? problem->out * problem->in : 0)};
}

static void lay_out(void *state, struct linear *linear, unsigned roles, struct arena *arena)
{
    struct plugins *const plugins = state;
    const struct setup *const setup = linear->setup;
    const struct problem *const problem = setup->problem;
    plugins->setup = setup;
    plugins->linear = linear;
    plugins->has_w = linear_reads_w(linear, roles);
    const size_t bytes = offsets_of(plugins).end * sizeof(float);
    struct arena copies = {0};
    ring_lay_out(&plugins->copies, &copies, bytes, ring_copies(setup, bytes));
    fenced_lay_out(&plugins->weights, arena, copies.used);
    fenced_lay_out(&plugins->inputs, arena, call_check_input_floats(problem) * sizeof(float));
    fenced_lay_out(&plugins->y, arena, problem->batch * problem->out * sizeof(float));
    call_check_lay_out(&plugins->check, problem, arena);
}

static bool open_operands(void *state, struct error *error)
{
    struct plugins *const plugins = state;
    const struct reference_adapter adapter = linear_adapter(plugins->linear);
    const struct loraprof_matrix w =
        plugins->has_w ? linear_w(plugins->linear) : (struct loraprof_matrix){0};
    const struct problem *const problem = plugins->setup->problem;
    const struct offsets offsets = offsets_of(plugins);
    if (!fenced_map(&plugins->weights, error) || !fenced_map(&plugins->inputs, error) ||
        !fenced_map(&plugins->y, error))
        return false;
    plugins->copies.first = plugins->weights.start;
    float *const first = ring_first(&plugins->copies);
    matrix_copy(adapter.a, problem->rank, problem->in, first);
    matrix_copy(adapter.b, problem->out, problem->rank, first + offsets.b);
    if (plugins->has_w)
        matrix_copy(w, problem->out, problem->in, first + offsets.w);
    ring_replicate(&plugins->copies);
    arena_protect(&plugins->weights.arena, true);
    call_check_prepare(&plugins->check, adapter, w);
    open_plugins = plugins;
    return true;
}

static void release(void *state)
{
    struct plugins *const plugins = state;
    open_plugins = NULL;
    arena_unmap(&plugins->weights.arena);
    arena_unmap(&plugins->inputs.arena);
    arena_unmap(&plugins->y.arena);
}

static float *window_at(const struct plugins *plugins, size_t index)
{
    return (float *)plugins->inputs.start + index * WINDOW_STEP;
}

/* The last window ends at the fence, so a read past the end of x shows there. */
static void draw_inputs(void *state)
{
    struct plugins *const plugins = state;
    const float *const x = plugins->linear->x;
    const struct problem *const problem = plugins->setup->problem;
    arena_protect(&plugins->inputs.arena, false);
    random_fill(&(struct random){setup_input_seed(plugins->setup, OPERAND_OTHER)},
                window_at(plugins, 0), (size_t)(INPUT_WINDOWS - 1) * WINDOW_STEP, 1);
    memcpy(window_at(plugins, INPUT_WINDOWS - 1), x, problem->batch * problem->in * sizeof *x);
    arena_protect(&plugins->inputs.arena, true);
}

static struct loraprof_case case_of(const struct plugins *plugins, const struct plugin *plugin,
                                    size_t copy)
{
    const struct problem *const problem = plugins->setup->problem;
    const struct offsets offsets = offsets_of(plugins);
    const float *const a = (const void *)(plugins->copies.first + copy * plugins->copies.stride);
    return (struct loraprof_case){
        problem->in,
        problem->out,
        problem->rank,
        problem->batch,
        problem_scale(problem),
        a,
        a + offsets.b,
        plugins->has_w ? a + offsets.w : NULL,
        plugin->arena.base ? plugin->arena.base + copy * plugin->state_stride : NULL,
        .thread_count = plugin->splits_work ? problem->threads : 1};
}

static bool prepare(const struct plugins *plugins, const struct loraprof_plugin *source,
                    struct plugin *plugin, struct error *error)
{
    const struct clock *const clock = plugins->setup->platform->clock;
    const size_t copies = plugins->copies.count;
    struct loraprof_case problem = case_of(plugins, plugin, 0);
    running_function = "state_bytes";
    plugin->state_stride =
        source->state_bytes ? size_round_up(source->state_bytes(&problem), CACHE_LINE) : 0;
    arena_take(&plugin->arena, copies, plugin->state_stride);
    if (plugin->state_stride > 0 && !arena_map(&plugin->arena, error))
        return false;
    plugin->pack_ns = NAN;
    running_function = "prepare";
    for (size_t copy = 0; source->prepare && copy < copies; copy++) {
        const int64_t start = clock_now(clock);
        problem = case_of(plugins, plugin, copy);
        if (!source->prepare(&problem))
            return FAIL(error, "its prepare() turned this case down");
        plugin->pack_ns = fmin(plugin->pack_ns, (double)(clock_now(clock) - start));
    }
    return true;
}

static bool load(const struct plugins *plugins, const struct variant *variant,
                 struct plugin *plugin, struct error *error)
{
    running_function = NULL;
    const struct loraprof_plugin *const source = plugin_file_load(&variant->plugin, error);
    if (!source)
        return false;
    plugin->kernel = plugins->has_w ? source->layer : source->forward;
    plugin->splits_work = source->splits_work;
    const bool idles = plugins->setup->team && !source->splits_work;
    text_format(plugin->name, sizeof plugin->name, "%.48s%s",
                source->name ? source->name : "plugin", idles ? ", one thread" : "");
    text_sanitize(plugin->name);
    if (!plugin->kernel)
        return FAIL(error, "it has no %s kernel: add one, or choose --workload %s",
                    plugins->has_w ? "layer" : "forward", plugins->has_w ? "forward" : "layer");
    return prepare(plugins, source, plugin, error);
}

struct call {
    loraprof_kernel *kernel;
    struct loraprof_case problem;
    const float *x;
    float *y;
};

static void run_share(const void *argument, size_t index)
{
    const struct call *const call = argument;
    struct loraprof_case problem = call->problem;
    problem.thread_index = index;
    call->kernel(&problem, call->x, call->y);
}

static void call(struct plugins *plugins, struct plugin *plugin, size_t window)
{
    const struct loraprof_case problem = case_of(plugins, plugin, plugins->copies.turn);
    const float *const x = window_at(plugins, window);
    ring_next(&plugins->copies);
    plugin->calls++;
    if (problem.thread_count == 1)
        plugin->kernel(&problem, x, plugins->y.start);
    else
        team_run(plugins->setup->team, run_share,
                 &(struct call){plugin->kernel, problem, x, plugins->y.start});
}

static void call_on_new_inputs(struct plugins *plugins, struct plugin *plugin, size_t count)
{
    for (size_t i = 0; i < count; i++)
        call(plugins, plugin, plugin->calls % INPUT_WINDOWS);
}

/* The canaries are set again, so that the next plugin is not blamed too. */
static bool check_bounds(struct plugins *plugins, struct error *error)
{
    const bool end_is_intact = fenced_end_is_intact(&plugins->y);
    if (end_is_intact && fenced_start_is_intact(&plugins->y))
        return true;
    fenced_set_canaries(&plugins->y);
    return FAIL(error, "it wrote %s of y", end_is_intact ? "before the start" : "past the end");
}

/* Checks the last `count` calls, whose results must have added up in y. */
static bool check_calls(struct plugins *plugins, struct plugin *plugin, size_t count,
                        struct error *error)
{
    const uint64_t first = plugin->calls - count;
    const struct checked_calls calls = {window_at(plugins, 0), first % INPUT_WINDOWS, count,
                                        plugins->y.start};
    if (!check_bounds(plugins, error))
        return false;
    const struct mismatch mismatch = call_check_run(&plugins->check, calls, &plugin->slack);
    if (mismatch.rel_error == 0)
        return true;
    char when[96];
    if (count == 1)
        text_format(when, sizeof when, " on call %" PRIu64, plugin->calls);
    else
        text_format(when, sizeof when, " in the sum of calls %" PRIu64 " to %" PRIu64, first + 1,
                    plugin->calls);
    return mismatch_judge(&mismatch, call_check_limit(count), when, error);
}

static struct plugin *plugin_of(struct plugins *plugins, const struct variant *variant)
{
    return &plugins->loaded[variant - plugins->setup->variants];
}

/* `layer` overwrites y, so only its last call can be checked. `forward` adds to y, and all can. */
static bool check_and_clear(struct plugins *plugins, struct plugin *plugin, struct error *error)
{
    const size_t count = plugin->calls - plugin->checked_calls;
    if (count == 0)
        return true;
    if (!check_calls(plugins, plugin, plugins->has_w ? 1 : count, error))
        return false;
    plugin->checked_calls = plugin->calls;
    if (!plugins->has_w)
        memset(plugins->y.start, 0, plugins->y.bytes);
    return true;
}

static bool is_check_due(const struct plugins *plugins, const struct plugin *plugin)
{
    return plugins->has_w || plugin->calls - plugin->checked_calls >= MOST_SUMMED_CALLS;
}

/* Each call has a new input, and the results are checked between samples. */
static bool time_checked(void *state, const struct variant *variant, const struct burst *burst,
                         double *sample_ns, struct error *error)
{
    struct plugins *const plugins = state;
    struct plugin *const plugin = plugin_of(plugins, variant);
    const struct clock *const clock = plugins->setup->platform->clock;
    running_function = plugins->has_w ? "layer" : "forward";
    plugin->checked_calls = plugin->calls;
    if (plugins->has_w)
        reference_poison(plugins->y.start, plugins->y.bytes / sizeof(float));
    else
        memset(plugins->y.start, 0, plugins->y.bytes);
    for (size_t left = burst->untimed_calls; left > 0;) {
        const size_t calls = size_min(left, burst->calls_per_sample);
        call_on_new_inputs(plugins, plugin, calls);
        if (is_check_due(plugins, plugin) && !check_and_clear(plugins, plugin, error))
            return false;
        left -= calls;
    }
    int64_t start = clock_now(clock);
    for (size_t sample = 0; sample < burst->samples; sample++) {
        call_on_new_inputs(plugins, plugin, burst->calls_per_sample);
        const int64_t end = clock_now(clock);
        sample_ns[sample] = (double)(end - start) / (double)burst->calls_per_sample;
        start = end;
        if (!is_check_due(plugins, plugin))
            continue;
        if (!check_and_clear(plugins, plugin, error))
            return false;
        /* The check has pushed a small adapter out of the first cache. Beside W it is nothing. */
        call_on_new_inputs(plugins, plugin, !plugins->has_w);
        start = clock_now(clock);
    }
    return check_and_clear(plugins, plugin, error);
}

/* Checked calls come first, since they can name the call and the row, however large the batch. */
static bool start(struct plugins *plugins, const struct variant *variant, struct error *error)
{
    double ignored_ns;
    const struct burst one_call = {0, 1, 1};
    return load(plugins, variant, plugin_of(plugins, variant), error) &&
           time_checked(plugins, variant, &one_call, &ignored_ns, error) &&
           time_checked(plugins, variant, &one_call, &ignored_ns, error);
}

/* The first time, this loads and prepares the plugin. */
static bool run_once(void *state, const struct variant *variant, struct mismatch *mismatch,
                     struct error *error)
{
    (void)mismatch;
    struct plugins *const plugins = state;
    float *const y = plugins->linear->y;
    struct plugin *const plugin = plugin_of(plugins, variant);
    if (!plugin->kernel && !start(plugins, variant, error))
        return false;
    /* This call takes the last window. If the next timed call would too, it would repeat an input.
     */
    call_on_new_inputs(plugins, plugin, (plugin->calls + 1) % INPUT_WINDOWS == INPUT_WINDOWS - 1);
    memcpy(plugins->y.start, y, plugins->y.bytes);
    call(plugins, plugin, INPUT_WINDOWS - 1);
    memcpy(y, plugins->y.start, plugins->y.bytes);
    return check_bounds(plugins, error);
}

static void describe(const void *state, const struct variant *variant, struct variant_facts *facts)
{
    const struct plugins *const plugins = state;
    const struct plugin *const plugin = &plugins->loaded[variant - plugins->setup->variants];
    text_copy(facts->kernel, sizeof facts->kernel, plugin->name);
    facts->weight_bytes = (double)plugins->copies.bytes;
    facts->pack_ns = plugin->pack_ns;
}

static const struct implementation row = {"plugin",
                                          "your plugin",
                                          &plugin_provider,
                                          RUNS_WHOLE,
                                          IMPL_PLUGIN,
                                          .linear_ops = IN_FORWARD | IN_LAYER,
                                          .time_checked = time_checked};

static const struct linear_provider hooks = {
    &row,
    1,
    sizeof(struct plugins),
    1 << DTYPE_F32,
    .lay_out = lay_out,
    .prepare = open_operands,
    .draw_inputs = draw_inputs,
    .run_once = run_once,
    .describe = describe,
    .release = release,
};

const struct provider plugin_provider = {"plugin", "the plugin", .is_external = true,
                                         .linear = &hooks};

const char *plugins_running_function(void)
{
    return running_function;
}

static const char *weights_name(const struct plugins *plugins, size_t offset)
{
    const struct offsets offsets = offsets_of(plugins);
    const size_t index = offset % plugins->copies.stride / sizeof(float);
    if (index < offsets.b)
        return "A";
    return index < offsets.w ? "B" : "W";
}

bool plugins_explain_fault(const void *address, char *text, size_t size)
{
    const struct plugins *const plugins = open_plugins;
    if (!plugins)
        return false;
    const struct {
        const struct fenced *buffer;
        const char *first, *last;
    } operands[] = {{&plugins->weights, "A", plugins->has_w ? "W" : "B"},
                    {&plugins->inputs, "x", "x"},
                    {&plugins->y, "y", "y"}};
    for (size_t i = 0; i < COUNT_OF(operands); i++) {
        ptrdiff_t offset;
        if (!fenced_locate(operands[i].buffer, address, &offset))
            continue;
        if (offset < 0)
            text_format(text, size, "it went before the start of %s", operands[i].first);
        else if ((size_t)offset >= operands[i].buffer->bytes)
            text_format(text, size, "it went past the end of %s", operands[i].last);
        else
            text_format(text, size, "it wrote to %s, which is read-only; work on a copy in `state`",
                        i == 0 ? weights_name(plugins, (size_t)offset) : operands[i].first);
        return true;
    }
    return false;
}
