/* Calls to a plugin that is a shared library. */
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "machine/team.h"
#include "workloads/providers/plugin/kernel.h"

static const char *volatile running_function;

const char *plugin_running_function(void)
{
    return running_function;
}

static bool read_knobs(const struct loraprof_knob *declared, struct plugin_knobs *knobs,
                       struct error *error)
{
    for (; declared && declared->name; declared++) {
        if (knobs->count == LORAPROF_MAX_KNOBS)
            return FAIL(error, "it has more than %d knobs: drop some, and end the list with {0}",
                        LORAPROF_MAX_KNOBS);
        if (strlen(declared->name) >= KNOB_NAME_SIZE || !declared->variable ||
            declared->value_count == 0 || declared->value_count > LORAPROF_MAX_KNOB_VALUES)
            return FAIL(error,
                        "its knob '%.60s' needs a name of at most %d characters, a variable, and 1 "
                        "to %d values",
                        declared->name, KNOB_NAME_SIZE - 1, LORAPROF_MAX_KNOB_VALUES);
        struct plugin_knob *const knob = &knobs->list[knobs->count++];
        text_copy(knob->name, sizeof knob->name, declared->name);
        knob->value_count = declared->value_count;
        for (size_t i = 0; i < knob->value_count; i++)
            text_format(knob->labels[i], KNOB_LABEL_SIZE, "%d", declared->values[i]);
    }
    return true;
}

/* Rows with other choices share the library, and so its variables. */
static void enter(const struct plugin_kernel *kernel, const char *function)
{
    const uint8_t *index = kernel->variant->plugin_choices.indices;
    for (const struct loraprof_knob *knob = kernel->library.knobs; knob && knob->name; knob++)
        *knob->variable = knob->values[*index++];
    running_function = function;
}

static struct loraprof_case case_of(const struct plugin_kernel *kernel, size_t copy)
{
    const struct plugin_operands *const operands = kernel->operands;
    const struct problem *const problem = operands->setup->problem;
    const float *const a = plugin_copy(operands, BUFFER_WEIGHTS, copy);
    return (struct loraprof_case){
        problem->in,
        problem->out,
        problem->rank,
        problem->batch,
        problem_scale(problem),
        a,
        a + operands->b_offset,
        operands->op == PLUGIN_LAYER ? a + operands->w_offset : NULL,
        kernel->states.base ? kernel->states.base + copy * kernel->state_stride : NULL,
        .thread_count = kernel->library.plugin->splits_work ? problem->threads : 1};
}

static bool prepare(struct plugin_kernel *kernel, struct error *error)
{
    const struct loraprof_plugin *const plugin = kernel->library.plugin;
    const struct clock *const clock = kernel->operands->setup->platform->clock;
    const size_t copies = kernel->operands->copies.count;
    struct loraprof_case problem = case_of(kernel, 0);
    enter(kernel, "state_bytes");
    kernel->state_stride =
        plugin->state_bytes ? size_round_up(plugin->state_bytes(&problem), CACHE_LINE) : 0;
    arena_take(&kernel->states, copies, kernel->state_stride);
    if (kernel->state_stride > 0 && !arena_map(&kernel->states, error))
        return false;
    enter(kernel, "prepare");
    for (size_t copy = 0; plugin->prepare && copy < copies; copy++) {
        const int64_t start = clock_now(clock);
        problem = case_of(kernel, copy);
        if (!plugin->prepare(&problem))
            return FAIL(error, "its prepare() turned this case down");
        kernel->pack_ns = fmin(kernel->pack_ns, (double)(clock_now(clock) - start));
    }
    return true;
}

static bool check_has_kernel(const struct plugin_library *library, enum plugin_op op,
                             struct error *error)
{
    const bool has[PLUGIN_OP_COUNT] = {library->plugin->forward, library->plugin->layer,
                                       library->backward};
    enum plugin_op other = 0;
    while (other < PLUGIN_OP_COUNT && !has[other])
        other++;
    const bool has_other = other < PLUGIN_OP_COUNT;
    return has[op] || FAIL(error, "it has no %s kernel: add %s%s%s", plugin_op_names[op],
                           op == PLUGIN_BACKWARD ? "loraprof_plugin_backward" : "one",
                           has_other ? ", or choose --workload " : "",
                           has_other ? plugin_op_names[other] : "");
}

static bool load(struct plugin_kernel *kernel, struct plugin_knobs *knobs, struct error *error)
{
    running_function = NULL;
    if (!plugin_file_load(&kernel->variant->plugin, &kernel->library, error))
        return false;
    const struct loraprof_plugin *const plugin = kernel->library.plugin;
    const bool idles = kernel->operands->setup->team && !plugin->splits_work;
    text_format(kernel->name, sizeof kernel->name, "%.48s%s",
                plugin->name ? plugin->name : "plugin", idles ? ", one thread" : "");
    return check_has_kernel(&kernel->library, kernel->operands->op, error) &&
           read_knobs(kernel->library.knobs, knobs, error) && prepare(kernel, error);
}

struct call {
    loraprof_kernel *kernel; /* NULL for `backward` */
    loraprof_backward_kernel *backward;
    struct loraprof_case problem;
    const float *x, *dy;
    float *y;
    struct loraprof_gradients gradients;
};

static void run_call(const struct call *call, const struct loraprof_case *problem)
{
    if (call->kernel)
        call->kernel(problem, call->x, call->y);
    else
        call->backward(problem, call->x, call->dy, &call->gradients);
}

static void run_share(const void *argument, size_t index)
{
    const struct call *const call = argument;
    struct loraprof_case problem = call->problem;
    problem.thread_index = index;
    run_call(call, &problem);
}

static void repeat(struct plugin_kernel *kernel, struct call *call, size_t count)
{
    struct plugin_operands *const operands = kernel->operands;
    for (size_t i = 0; i < count; i++) {
        call->problem = case_of(kernel, operands->copies.turn);
        call->x = plugin_window(operands, BUFFER_X, kernel->calls);
        if (!call->kernel) {
            call->dy = plugin_window(operands, BUFFER_DY, kernel->calls);
            call->gradients = plugin_gradients(operands, operands->copies.turn);
        }
        ring_next(&operands->copies);
        kernel->calls++;
        if (call->problem.thread_count == 1)
            run_call(call, &call->problem);
        else
            team_run(operands->setup->team, run_share, call);
    }
}

static bool run(struct plugin_kernel *kernel, struct burst burst, double *sample_ns,
                struct error *error)
{
    (void)error;
    const struct plugin_operands *const operands = kernel->operands;
    const struct clock clock = *operands->setup->platform->clock;
    loraprof_kernel *const kernels[PLUGIN_OP_COUNT] = {kernel->library.plugin->forward,
                                                       kernel->library.plugin->layer};
    struct call call = {kernels[operands->op], kernel->library.backward,
                        .y = plugin_buffer(operands, BUFFER_Y)};
    enter(kernel, plugin_op_names[operands->op]);
    repeat(kernel, &call, burst.untimed_calls);
    int64_t start = clock_now(&clock);
    for (size_t sample = 0; sample < burst.samples; sample++) {
        repeat(kernel, &call, burst.calls_per_sample);
        const int64_t end = clock_now(&clock);
        sample_ns[sample] = (double)(end - start) / (double)burst.calls_per_sample;
        start = end;
    }
    return true;
}

const struct plugin_language plugin_in_c = {load, run};
