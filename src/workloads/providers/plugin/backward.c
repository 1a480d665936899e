/* Users' kernels as rows of `backward`. */
#include <string.h>

#include "base/text.h"
#include "workloads/ops/work.h"
#include "workloads/providers/plugin/kernel.h"
#include "workloads/providers/providers.h"
#include "workloads/verify/gradient_check.h"

struct plugins {
    struct plugin_operands operands;
    struct gradient_check check;
    uint64_t draws; /* of inputs, that the operands have had; 0 until they are open */
    struct plugin_kernel kernels[MAX_VARIANTS]; /* by variant */
};

static void lay_out(void *state, const struct setup *setup, struct arena *arena)
{
    struct plugins *const plugins = state;
    plugin_operands_lay_out(&plugins->operands, setup, PLUGIN_BACKWARD, arena);
    gradient_check_lay_out(&plugins->check, setup->problem, arena);
}

static void release(void *state)
{
    plugin_operands_release(&((struct plugins *)state)->operands);
}

static struct plugin_kernel *kernel_of(struct plugins *plugins, const struct variant *variant)
{
    return &plugins->kernels[variant - plugins->operands.setup->variants];
}

static void clear(const struct plugin_operands *operands, struct loraprof_gradients gradients)
{
    memset(gradients.da, 0, operands->copies.bytes);
    if (gradients.dx)
        memset(gradients.dx, 0, operands->buffers[BUFFER_DX].bytes);
}

/* A copy's length is a whole number of cache lines, which lets compilers vectorise this. */
static void move_into(float *restrict sum, float *restrict part, size_t count)
{
    for (size_t first = 0; first < count; first += WINDOW_STEP)
        for (size_t i = first; i < first + WINDOW_STEP; i++) {
            sum[i] += part[i];
            part[i] = 0;
        }
}

/* With a cold cache the calls have added to many copies, which are gathered in the first. */
static bool check_calls(void *state, struct plugin_kernel *kernel, struct plugin_calls calls,
                        struct error *error)
{
    (void)kernel;
    struct plugins *const plugins = state;
    const struct plugin_operands *const operands = &plugins->operands;
    const struct loraprof_gradients sums = plugin_gradients(operands, calls.first_copy);
    const size_t count = burst_calls(&calls.burst);
    struct ring copies = operands->copies;
    copies.turn = calls.first_copy;
    for (size_t i = 0; i < count; i++, ring_next(&copies)) {
        gradient_check_add_call(&plugins->check, plugin_window(operands, BUFFER_X, calls.first + i),
                                plugin_window(operands, BUFFER_DY, calls.first + i));
        if (i > 0 && i < copies.count)
            move_into(sums.da, plugin_gradients(operands, copies.turn).da,
                      copies.bytes / sizeof(float));
    }
    const struct mismatch mismatch = gradient_check_sum(&plugins->check, sums);
    clear(operands, sums);
    return plugin_judge_calls(&mismatch, calls.first, count, error);
}

/* Between turns all gradients are zero. A plugin that failed may have left anything. */
static bool settle(struct plugins *plugins, bool has_passed)
{
    for (size_t copy = 0; !has_passed && copy < plugins->operands.copies.count; copy++)
        clear(&plugins->operands, plugin_gradients(&plugins->operands, copy));
    return has_passed;
}

static bool time_checked(void *state, const struct variant *variant, const struct burst *burst,
                         double *sample_ns, struct error *error)
{
    return settle(state, plugin_kernel_time(kernel_of(state, variant), burst, sample_ns,
                                            check_calls, state, error));
}

static bool open_operands(struct plugins *plugins, struct error *error)
{
    const uint64_t draws = plugins->operands.setup->draws;
    if (plugins->draws == 0 &&
        !plugin_operands_open(&plugins->operands, gradient_check_prepare(&plugins->check),
                              (struct loraprof_matrix){0}, error))
        return false;
    if (plugins->draws != draws)
        plugin_operands_draw(&plugins->operands, NULL);
    plugins->draws = draws;
    return true;
}

/* The second call shows that the gradients are added to, and not replaced. */
static bool verify(void *state, const struct variant *variant, struct mismatch *mismatch,
                   struct error *error)
{
    struct plugins *const plugins = state;
    struct plugin_operands *const operands = &plugins->operands;
    struct plugin_kernel *const kernel = kernel_of(plugins, variant);
    if (!open_operands(plugins, error))
        return false;
    if (!kernel->language && !settle(plugins, plugin_kernel_load(kernel, variant, operands, error)))
        return false;
    const size_t copy = operands->copies.turn;
    const struct loraprof_gradients gradients = plugin_gradients(operands, copy);
    for (size_t calls = 0; calls < 2; calls++) {
        const uint64_t call = kernel->calls;
        operands->copies.turn = copy;
        if (!settle(plugins, plugin_kernel_call(kernel, error)))
            return false;
        gradient_check_expect(&plugins->check, plugin_window(operands, BUFFER_X, call),
                              plugin_window(operands, BUFFER_DY, call), calls > 0);
    }
    *mismatch = gradient_check_compare(&plugins->check, gradients);
    clear(operands, gradients);
    return true;
}

static void describe(const void *state, const struct variant *variant, struct variant_facts *facts)
{
    const struct plugins *const plugins = state;
    const struct setup *const setup = plugins->operands.setup;
    const struct plugin_kernel *const kernel = &plugins->kernels[variant - setup->variants];
    text_copy(facts->kernel, sizeof facts->kernel, kernel->name);
    facts->pack_ns = kernel->pack_ns;
    backward_count_work(setup->problem, false, facts);
}

static const struct implementation row = {"plugin",   "your plugin", &plugin_provider,
                                          RUNS_WHOLE, IMPL_PLUGIN,   .time_checked = time_checked};

const struct workload plugin_backward_guest = {
    "backward",
    .implementations = &row,
    .implementation_count = 1,
    .operands_bytes = sizeof(struct plugins),
    .lay_out = lay_out,
    .verify = verify,
    .describe = describe,
    .release = release,
};
