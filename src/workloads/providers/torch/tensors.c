#include "workloads/providers/torch/tensors.h"

#include <string.h>

#include "base/embed.h"
#include "base/sizes.h"
#include "base/text.h"
#include "model/read/block_types.h"
#include "workloads/verify/rounding.h"

EMBED(torch_row_text, "src/workloads/providers/torch/torch_row.py");

/* PyTorch's own objects for a copy. A call reads them too, so they count towards cold. */
enum { COPY_OVERHEAD = 4 * KIB };

static struct python_operand shape_of(const struct torch_tensors *tensors, enum torch_tensor which)
{
    const struct problem *const problem = tensors->setup->problem;
    const size_t in = problem->in, out = problem->out, rank = problem->rank, batch = problem->batch;
    const bool is_bf16 = tensors->wish.is_bf16;
    const struct python_operand shapes[TORCH_TENSOR_COUNT] = {
        {"w", .rows = out, .columns = in, .is_bf16 = is_bf16},
        {"a", .rows = rank, .columns = in},
        {"b", .rows = out, .columns = rank},
        {"da", .rows = rank, .columns = in},
        {"db", .rows = out, .columns = rank},
        {"x", .rows = batch, .columns = in, .is_bf16 = is_bf16},
        {"y", .rows = batch, .columns = out, .is_bf16 = is_bf16},
        {"dx", .rows = batch, .columns = in},
        {"gains", .rows = 1, .columns = out},
    };
    return shapes[which];
}

static size_t row_bytes(const struct python_operand *shape)
{
    return shape->columns * (shape->is_bf16 ? sizeof(uint16_t) : sizeof(float));
}

static size_t place(struct torch_tensors *tensors, enum torch_tensor first, enum torch_tensor end,
                    size_t offset)
{
    for (enum torch_tensor which = first; which < end; which++) {
        const struct python_operand shape = shape_of(tensors, which);
        tensors->offsets[which] = offset;
        if (tensors->wish.tensors & 1u << which)
            offset = size_add(offset, size_round_up(shape.rows * row_bytes(&shape), CACHE_LINE));
    }
    return offset;
}

void torch_lay_out(struct torch_tensors *tensors, const struct setup *setup, struct torch_wish wish,
                   struct arena *arena)
{
    *tensors = (struct torch_tensors){setup, .wish = wish};
    const size_t bytes = place(tensors, TORCH_W, TORCH_X, 0);
    const size_t count =
        wish.is_cold ? ring_cold_copies(setup->platform, bytes + COPY_OVERHEAD) : 1;
    struct arena copies = {0};
    ring_lay_out(&tensors->copies, &copies, bytes, count);
    fenced_lay_out(&tensors->memory, arena,
                   place(tensors, TORCH_X, TORCH_TENSOR_COUNT, copies.used));
    arena->elsewhere = size_add(arena->elsewhere, count * COPY_OVERHEAD);
}

bool torch_map(struct torch_tensors *tensors, struct error *error)
{
    if (!fenced_map(&tensors->memory, true, error))
        return false;
    tensors->copies.first = tensors->memory.start;
    return true;
}

void torch_release(struct torch_tensors *tensors)
{
    arena_unmap(&tensors->memory.arena);
}

static void *start_of(const struct torch_tensors *tensors, enum torch_tensor which)
{
    return tensors->copies.first + tensors->offsets[which];
}

float *torch_floats(const struct torch_tensors *tensors, enum torch_tensor which)
{
    return tensors->wish.tensors & 1u << which ? start_of(tensors, which) : NULL;
}

void torch_write(const struct torch_tensors *tensors, enum torch_tensor which,
                 struct loraprof_matrix values)
{
    enum { STRIP = 64 };
    const struct python_operand shape = shape_of(tensors, which);
    if (!shape.is_bf16) {
        matrix_copy(values, shape.rows, shape.columns, start_of(tensors, which));
        return;
    }
    uint16_t *const stored = start_of(tensors, which);
    for (size_t first = 0; first < shape.columns; first += STRIP) {
        const size_t count = size_min(STRIP, shape.columns - first);
        for (size_t row = 0; row < shape.rows; row++) {
            float strip[STRIP];
            uint32_t bits[STRIP];
            matrix_copy(transposed(from_row(transposed(from_row(values, row)), first)), 1, count,
                        strip);
            rounding_round_to_bf16(strip, count, strip);
            memcpy(bits, strip, count * sizeof *strip);
            for (size_t i = 0; i < count; i++)
                stored[row * shape.columns + first + i] = (uint16_t)(bits[i] >> 16);
        }
    }
}

void torch_read(const struct torch_tensors *tensors, enum torch_tensor which, size_t first_row,
                size_t rows, float *values)
{
    const struct python_operand shape = shape_of(tensors, which);
    block_type_of_floats(shape.is_bf16 ? STORED_BF16 : STORED_F32)
        ->decode((unsigned char *)start_of(tensors, which) + first_row * row_bytes(&shape),
                 rows * shape.columns, values);
}

bool torch_open_row(const struct setup *setup, const struct variant *variant,
                    struct python_opening opening, char kernel[KERNEL_NAME_SIZE],
                    struct error *error)
{
    json_t *const facts = python_row_open(setup, variant, opening, error);
    const char *const name = json_string_value(json_object_get(facts, "name"));
    const bool is_open = name != NULL;
    if (is_open) {
        text_copy(kernel, KERNEL_NAME_SIZE, name);
        text_sanitize(kernel);
    }
    json_decref(facts);
    return is_open;
}

static bool open_row(struct torch_tensors *tensors, const struct variant *variant, const char *op,
                     struct error *error)
{
    const struct setup *const setup = tensors->setup;
    char *const kernel = tensors->kernels[variant - setup->variants];
    if (*kernel)
        return true;
    struct python_operand list[TORCH_TENSOR_COUNT];
    for (enum torch_tensor which = 0; which < TORCH_TENSOR_COUNT; which++) {
        list[which] = shape_of(tensors, which);
        list[which].buffer = &tensors->memory;
        list[which].first = torch_floats(tensors, which);
        list[which].copies = which < TORCH_X ? tensors->copies.count : 1;
        list[which].stride = tensors->copies.stride;
    }
    json_t *const settings =
        json_pack("{s:s, s:f, s:i}", "op", op, "scale", (double)problem_scale(setup->problem),
                  "threads", (int)setup->problem->threads);
    const struct python_opening opening = {"loraprof_torch_row", torch_row_text, settings, list,
                                           .operand_count = COUNT_OF(list)};
    return torch_open_row(setup, variant, opening, kernel, error);
}

bool torch_run_once(struct torch_tensors *tensors, const struct variant *variant, const char *op,
                    struct error *error)
{
    struct ring first = tensors->copies;
    first.turn = 0;
    return open_row(tensors, variant, op, error) &&
           python_row_run(tensors->setup, variant,
                          (struct python_turn){{0, 1, 1}, &first, .keeps = true}, &(double){0},
                          error);
}

bool torch_time_burst(const struct setup *setup, const struct variant *variant, struct ring *copies,
                      const struct burst *burst, double *sample_ns, struct error *error)
{
    size_t done = 0;
    do {
        const struct burst part = {done == 0 ? burst->untimed_calls : burst->untimed_calls > 0,
                                   size_min(burst->samples - done, MOST_PYTHON_SAMPLES),
                                   burst->calls_per_sample};
        if (!python_row_run(setup, variant, (struct python_turn){part, .copies = copies},
                            sample_ns + done, error))
            return false;
        done += part.samples;
    } while (done < burst->samples);
    return true;
}

void torch_describe(const struct torch_tensors *tensors, const struct variant *variant,
                    struct variant_facts *facts)
{
    text_copy(facts->kernel, sizeof facts->kernel,
              tensors->kernels[variant - tensors->setup->variants]);
    facts->weight_bytes = (double)tensors->copies.bytes;
    facts->has_unknown_peak = tensors->wish.is_bf16;
    if (tensors->wish.is_bf16)
        facts->error_limit = TORCH_BF16_ERROR_LIMIT;
}
