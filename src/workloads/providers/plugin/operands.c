#include "workloads/providers/plugin/operands.h"

#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "workloads/providers/python/row.h"

enum { LINE_FLOATS = CACHE_LINE / sizeof(float) };

/* More would push a small layer out of L2. */
#define MOST_KEPT_BYTES (128 * KIB)

const char *const plugin_op_names[PLUGIN_OP_COUNT] = {"forward", "layer", "backward"};

/* What lies at the start and at the end of each. The weights may end with W. */
static const struct {
    const char *first, *last;
} buffer_names[BUFFER_COUNT] = {{"A", "B"},   {"x", "x"},   {"dy", "dy"}, {"y", "y"},
                                {"dx", "dx"}, {"dA", "dB"}, {"y", "y"}};

/* For the crash handler. A case with plugins has a process of its own, so there is only one. */
static const struct plugin_operands *open_operands;

static bool has_python(const struct setup *setup)
{
    for (size_t i = 0; i < setup->variant_count; i++)
        if (setup->variants[i].plugin.path && variant_runs_in_python(&setup->variants[i]))
            return true;
    return false;
}

void plugin_operands_lay_out(struct plugin_operands *operands, const struct setup *setup,
                             enum plugin_op op, struct arena *arena)
{
    const struct problem *const problem = setup->problem;
    const size_t x_floats = problem->batch * problem->in, y_floats = problem->batch * problem->out;
    const size_t b = size_round_up(problem->rank * problem->in, LINE_FLOATS);
    const size_t w = b + size_round_up(problem->out * problem->rank, LINE_FLOATS);
    const size_t bytes =
        (w + (op == PLUGIN_LAYER ? problem->out * problem->in : 0)) * sizeof(float);
    *operands = (struct plugin_operands){setup, op, .b_offset = b, .w_offset = w};
    struct arena copies = {0};
    ring_lay_out(&operands->copies, &copies, bytes,
                 ring_copies(setup, op == PLUGIN_BACKWARD ? 2 * bytes : bytes));

    size_t floats[BUFFER_COUNT] = {copies.used / sizeof(float), windowed_floats(x_floats)};
    if (op == PLUGIN_BACKWARD) {
        floats[BUFFER_DY] = windowed_floats(y_floats);
        floats[BUFFER_DX] = problem->details.with_dx ? x_floats : 0;
        floats[BUFFER_GRADIENTS] = floats[BUFFER_WEIGHTS];
    } else {
        floats[BUFFER_Y] = y_floats;
    }
    if (op == PLUGIN_LAYER && has_python(setup))
        operands->kept_count =
            size_min(MOST_KEPT_BYTES / (y_floats * sizeof(float)), MOST_PYTHON_SAMPLES);
    floats[BUFFER_KEPT] = operands->kept_count * y_floats;
    for (enum plugin_buffer i = 0; i < BUFFER_COUNT; i++)
        if (floats[i] > 0)
            fenced_lay_out(&operands->buffers[i], arena, floats[i] * sizeof(float));
}

bool plugin_operands_open(struct plugin_operands *operands, struct reference_adapter adapter,
                          struct loraprof_matrix w, struct error *error)
{
    const struct problem *const problem = operands->setup->problem;
    for (enum plugin_buffer i = 0; i < BUFFER_COUNT; i++)
        if (!fenced_map(&operands->buffers[i], has_python(operands->setup), error))
            return false;
    operands->copies.first = operands->buffers[BUFFER_WEIGHTS].start;
    float *const first = ring_first(&operands->copies);
    matrix_copy(adapter.a, problem->rank, problem->in, first);
    matrix_copy(adapter.b, problem->out, problem->rank, first + operands->b_offset);
    if (w.data)
        matrix_copy(w, problem->out, problem->in, first + operands->w_offset);
    ring_replicate(&operands->copies);
    arena_protect(&operands->buffers[BUFFER_WEIGHTS].arena, true);
    open_operands = operands;
    return true;
}

void plugin_operands_release(struct plugin_operands *operands)
{
    open_operands = NULL;
    for (enum plugin_buffer i = 0; i < BUFFER_COUNT; i++)
        arena_unmap(&operands->buffers[i].arena);
}

/* The last window ends at the fence, so a read past the end of an input shows there. */
static void draw_windows(const struct fenced *buffer, uint64_t seed, const float *last)
{
    const size_t count = buffer->bytes / sizeof(float), lead = windowed_floats(0);
    arena_protect(&buffer->arena, false);
    operand_fill(buffer->start, last ? lead : count, seed, 1);
    if (last)
        memcpy((float *)buffer->start + lead, last, (count - lead) * sizeof *last);
    arena_protect(&buffer->arena, true);
}

void plugin_operands_draw(struct plugin_operands *operands, const float *last_x)
{
    const struct setup *const setup = operands->setup;
    draw_windows(&operands->buffers[BUFFER_X], setup_input_seed(setup, OPERAND_OTHER), last_x);
    if (operands->op == PLUGIN_BACKWARD)
        draw_windows(&operands->buffers[BUFFER_DY], setup_input_seed(setup, OPERAND_Y), NULL);
}

bool plugin_operands_check_bounds(const struct plugin_operands *operands, struct error *error)
{
    for (enum plugin_buffer i = BUFFER_Y; i <= BUFFER_GRADIENTS; i++) {
        const struct fenced *const buffer = &operands->buffers[i];
        if (!buffer->start || (fenced_end_is_intact(buffer) && fenced_start_is_intact(buffer)))
            continue;
        const bool end_is_intact = fenced_end_is_intact(buffer);
        fenced_set_canaries(buffer);
        return end_is_intact ? FAIL(error, "it wrote before the start of %s", buffer_names[i].first)
                             : FAIL(error, "it wrote past the end of %s", buffer_names[i].last);
    }
    return true;
}

static const char *name_at(const struct plugin_operands *operands, enum plugin_buffer which,
                           size_t offset)
{
    const size_t index = offset % operands->copies.stride / sizeof(float);
    if (which == BUFFER_WEIGHTS && index >= operands->w_offset)
        return "W";
    return index < operands->b_offset ? buffer_names[which].first : buffer_names[which].last;
}

bool plugin_operands_explain_fault(const void *address, char *text, size_t size)
{
    const struct plugin_operands *const operands = open_operands;
    for (enum plugin_buffer i = 0; operands && i < BUFFER_COUNT; i++) {
        const size_t bytes = operands->buffers[i].bytes;
        ptrdiff_t offset;
        if (!fenced_locate(&operands->buffers[i], address, &offset))
            continue;
        if (offset < 0)
            text_format(text, size, "it went before the start of %s", buffer_names[i].first);
        else if ((size_t)offset >= bytes)
            text_format(text, size, "it went past the end of %s", name_at(operands, i, bytes - 1));
        else
            text_format(text, size, "it wrote to %s, which is read-only; work on a copy in `state`",
                        name_at(operands, i, (size_t)offset));
        return true;
    }
    return false;
}
