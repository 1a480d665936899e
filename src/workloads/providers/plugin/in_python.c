/* Calls to a plugin that is a Python file. plugin_row.py is the other side. */
#include <unistd.h>

#include "base/embed.h"
#include "base/sizes.h"
#include "base/text.h"
#include "workloads/providers/plugin/kernel.h"
#include "workloads/providers/python/row.h"

EMBED(plugin_row_text, "src/workloads/providers/plugin/plugin_row.py");

/* The matrix at this offset in floats, in each copy of the weights or of their gradients. */
static struct python_operand in_copies(const struct plugin_operands *operands, const char *name,
                                       enum plugin_buffer which, size_t offset)
{
    const struct problem *const problem = operands->setup->problem;
    const float *const start = plugin_buffer(operands, which);
    return (struct python_operand){name,
                                   &operands->buffers[which],
                                   start ? start + offset : NULL,
                                   offset == 0 ? problem->rank : problem->out,
                                   offset == operands->b_offset ? problem->rank : problem->in,
                                   operands->copies.count,
                                   operands->copies.stride,
                                   .is_read_only = which == BUFFER_WEIGHTS};
}

static struct python_operand activations(const struct plugin_operands *operands, const char *name,
                                         enum plugin_buffer which, size_t columns)
{
    struct python_operand operand = {name, &operands->buffers[which],
                                     plugin_buffer(operands, which),
                                     operands->setup->problem->batch, .columns = columns};
    if (which == BUFFER_X || which == BUFFER_DY) {
        operand.copies = INPUT_WINDOWS;
        operand.stride = WINDOW_STEP * sizeof(float);
        operand.is_read_only = true;
    } else if (which == BUFFER_KEPT) {
        operand.copies = operands->kept_count;
        operand.stride = operands->buffers[BUFFER_Y].bytes;
    }
    return operand;
}

static json_t *settings_of(const struct plugin_kernel *kernel)
{
    const struct problem *const problem = kernel->operands->setup->problem;
    json_t *const choices = json_array();
    for (size_t i = 0; i < LORAPROF_MAX_KNOBS; i++)
        json_array_append_new(choices, json_integer(kernel->variant->plugin_choices.indices[i]));
    return json_pack(
        "{s:s, s:b, s:s, s:f, s:i, s:o, s:[i, i, i, i]}", "path", kernel->variant->plugin.path,
        "is_previous", kernel->variant->plugin.is_previous, "kernel",
        plugin_op_names[kernel->operands->op], "scale", (double)problem_scale(problem), "threads",
        (int)problem->threads, "choices", choices, "knob_limits", LORAPROF_MAX_KNOBS,
        LORAPROF_MAX_KNOB_VALUES, KNOB_NAME_SIZE - 1, KNOB_LABEL_SIZE - 1);
}

static void copy_string(char *text, size_t size, const json_t *string)
{
    text_copy(text, size, json_is_string(string) ? json_string_value(string) : "");
}

/* Each is a list of its name and then its labels. */
static void read_knobs(const json_t *declared, struct plugin_knobs *knobs)
{
    knobs->count = size_min(json_array_size(declared), LORAPROF_MAX_KNOBS);
    for (size_t i = 0; i < knobs->count; i++) {
        const json_t *const words = json_array_get(declared, i);
        struct plugin_knob *const knob = &knobs->list[i];
        copy_string(knob->name, sizeof knob->name, json_array_get(words, 0));
        knob->value_count = size_min(json_array_size(words) - 1, LORAPROF_MAX_KNOB_VALUES);
        for (size_t j = 0; j < knob->value_count; j++)
            copy_string(knob->labels[j], KNOB_LABEL_SIZE, json_array_get(words, j + 1));
    }
}

static bool load(struct plugin_kernel *kernel, struct plugin_knobs *knobs, struct error *error)
{
    const struct plugin_operands *const operands = kernel->operands;
    const struct problem *const problem = operands->setup->problem;
    const struct python_operand list[] = {
        in_copies(operands, "a", BUFFER_WEIGHTS, 0),
        in_copies(operands, "b", BUFFER_WEIGHTS, operands->b_offset),
        operands->op == PLUGIN_LAYER ? in_copies(operands, "w", BUFFER_WEIGHTS, operands->w_offset)
                                     : (struct python_operand){0},
        in_copies(operands, "da", BUFFER_GRADIENTS, 0),
        in_copies(operands, "db", BUFFER_GRADIENTS, operands->b_offset),
        activations(operands, "x", BUFFER_X, problem->in),
        activations(operands, "dy", BUFFER_DY, problem->out),
        activations(operands, "y", BUFFER_Y, problem->out),
        activations(operands, "dx", BUFFER_DX, problem->in),
        activations(operands, "kept", BUFFER_KEPT, problem->out),
    };
    const int file = plugin_file_open(&kernel->variant->plugin, error);
    if (file < 0)
        return false;
    const struct python_opening opening = {
        "loraprof_plugin_row", plugin_row_text, settings_of(kernel), list, COUNT_OF(list), file};
    json_t *const facts = python_row_open(operands->setup, kernel->variant, opening, error);
    close(file);
    if (!facts)
        return false;
    copy_string(kernel->name, sizeof kernel->name, json_object_get(facts, "name"));
    if (json_is_number(json_object_get(facts, "pack_ns")))
        kernel->pack_ns = json_number_value(json_object_get(facts, "pack_ns"));
    read_knobs(json_object_get(facts, "knobs"), knobs);
    json_decref(facts);
    return true;
}

static bool run(struct plugin_kernel *kernel, struct burst burst, double *sample_ns,
                struct error *error)
{
    struct plugin_operands *const operands = kernel->operands;
    const struct python_turn turn = {burst, &operands->copies, kernel->calls % INPUT_WINDOWS,
                                     INPUT_WINDOWS,
                                     .keeps = operands->op == PLUGIN_LAYER && burst.samples > 1};
    kernel->calls += burst_calls(&burst);
    return python_row_run(operands->setup, kernel->variant, turn, sample_ns, error);
}

const struct plugin_language plugin_in_python = {load, run};
