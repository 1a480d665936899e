/* Users' kernels as rows of `forward` and `layer`. */
#include "workloads/ops/linear.h"

#include <string.h>

#include "base/text.h"
#include "workloads/providers/plugin/kernel.h"

struct plugins {
    const struct linear *linear;
    struct plugin_operands operands;
    struct call_check check;
    struct plugin_kernel kernels[MAX_VARIANTS]; /* by variant */
};

static void lay_out(void *state, struct linear *linear, unsigned roles, struct arena *arena)
{
    struct plugins *const plugins = state;
    plugins->linear = linear;
    plugin_operands_lay_out(&plugins->operands, linear->setup,
                            linear_reads_w(linear, roles) ? PLUGIN_LAYER : PLUGIN_FORWARD, arena);
    call_check_lay_out(&plugins->check, linear->problem, arena);
}

static bool prepare(void *state, struct error *error)
{
    struct plugins *const plugins = state;
    const struct reference_adapter adapter = linear_adapter(plugins->linear);
    const struct loraprof_matrix w = plugins->operands.op == PLUGIN_LAYER
                                         ? linear_w(plugins->linear)
                                         : (struct loraprof_matrix){0};
    call_check_prepare(&plugins->check, adapter, w);
    return plugin_operands_open(&plugins->operands, adapter, w, error);
}

static void release(void *state)
{
    plugin_operands_release(&((struct plugins *)state)->operands);
}

static void draw_inputs(void *state)
{
    struct plugins *const plugins = state;
    plugin_operands_draw(&plugins->operands, plugins->linear->x);
}

/* Checks `count` calls, which came after `first` others and have added up in `y`. */
static bool check_sum(struct plugins *plugins, struct plugin_kernel *kernel, uint64_t first,
                      size_t count, const float *y, struct error *error)
{
    const struct checked_calls calls = {plugin_buffer(&plugins->operands, BUFFER_X),
                                        first % INPUT_WINDOWS, count, y};
    const struct mismatch mismatch = call_check_run(&plugins->check, calls, &kernel->slack);
    return plugin_judge_calls(&mismatch, first, count, error);
}

static bool check_forward(void *state, struct plugin_kernel *kernel, struct plugin_calls calls,
                          struct error *error)
{
    struct plugins *const plugins = state;
    const struct fenced *const y = &plugins->operands.buffers[BUFFER_Y];
    if (!check_sum(plugins, kernel, calls.first, burst_calls(&calls.burst), y->start, error))
        return false;
    memset(y->start, 0, y->bytes);
    return true;
}

/* Each call overwrites y, so only a sample's last can be checked. */
static bool check_layer(void *state, struct plugin_kernel *kernel, struct plugin_calls calls,
                        struct error *error)
{
    struct plugins *const plugins = state;
    const struct problem *const problem = plugins->linear->problem;
    const float *y =
        plugin_buffer(&plugins->operands, calls.burst.samples > 1 ? BUFFER_KEPT : BUFFER_Y);
    uint64_t made = calls.first + calls.burst.untimed_calls;
    for (size_t i = 0; i < calls.burst.samples; i++, y += problem->batch * problem->out) {
        made += calls.burst.calls_per_sample;
        if (!check_sum(plugins, kernel, made - 1, 1, y, error))
            return false;
    }
    return true;
}

static struct plugin_kernel *kernel_of(struct plugins *plugins, const struct variant *variant)
{
    return &plugins->kernels[variant - plugins->linear->setup->variants];
}

static bool time_checked(void *state, const struct variant *variant, const struct burst *burst,
                         double *sample_ns, struct error *error)
{
    struct plugins *const plugins = state;
    const struct fenced *const y = &plugins->operands.buffers[BUFFER_Y];
    const bool is_layer = plugins->operands.op == PLUGIN_LAYER;
    if (is_layer)
        reference_poison(y->start, y->bytes / sizeof(float));
    else
        memset(y->start, 0, y->bytes);
    return plugin_kernel_time(kernel_of(plugins, variant), burst, sample_ns,
                              is_layer ? check_layer : check_forward, plugins, error);
}

/* Checked calls come first, since they can name the call and the row, however large the batch. */
static bool start(struct plugins *plugins, const struct variant *variant, struct error *error)
{
    double ignored_ns;
    const struct burst one_call = {0, 1, 1};
    return plugin_kernel_load(kernel_of(plugins, variant), variant, &plugins->operands, error) &&
           time_checked(plugins, variant, &one_call, &ignored_ns, error) &&
           time_checked(plugins, variant, &one_call, &ignored_ns, error);
}

/* The workload's own x is in the last window. The first time, this loads the plugin. */
static bool run_once(void *state, const struct variant *variant, struct mismatch *mismatch,
                     struct error *error)
{
    (void)mismatch;
    struct plugins *const plugins = state;
    const struct fenced *const y = &plugins->operands.buffers[BUFFER_Y];
    struct plugin_kernel *const kernel = kernel_of(plugins, variant);
    if (!kernel->language && !start(plugins, variant, error))
        return false;
    /* If the next timed call took that window too, it would repeat an input. */
    const uint64_t next = kernel->calls + 1 + ((kernel->calls + 2) % INPUT_WINDOWS == 0);
    memcpy(y->start, plugins->linear->y, y->bytes);
    kernel->calls = INPUT_WINDOWS - 1;
    const bool has_run = plugin_kernel_call(kernel, error);
    kernel->calls = next;
    memcpy(plugins->linear->y, y->start, y->bytes);
    return has_run;
}

static void describe(const void *state, const struct variant *variant, struct variant_facts *facts)
{
    const struct plugins *const plugins = state;
    const struct plugin_kernel *const kernel =
        &plugins->kernels[variant - plugins->linear->setup->variants];
    text_copy(facts->kernel, sizeof facts->kernel, kernel->name);
    facts->weight_bytes = (double)plugins->operands.copies.bytes;
    facts->pack_ns = kernel->pack_ns;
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
    .prepare = prepare,
    .draw_inputs = draw_inputs,
    .run_once = run_once,
    .describe = describe,
    .release = release,
};

static const struct workload *const guests[] = {&plugin_backward_guest, NULL};

const struct provider plugin_provider = {"plugin", "the plugin", .is_external = true,
                                         .linear = &hooks, .guests = guests};
