#include "workloads/ops/linear.h"

#include "base/sizes.h"
#include "model/read/tensor_values.h"
#include "workloads/catalog.h"
#include "workloads/ops/linear_answers.h"
#include "workloads/verify/rounding.h"

bool linear_reads_w(const struct linear *linear, unsigned roles)
{
    return roles & (linear->op == IN_FORWARD ? 1u << RUNS_FOR_SCALE : ~(1u << RUNS_ADAPTER));
}

bool linear_reads_adapter(unsigned roles)
{
    return roles & ~(1u << RUNS_BASE | 1u << RUNS_MERGED | 1u << RUNS_FOR_SCALE);
}

enum dtype linear_dtype(const struct linear *linear, const struct linear_provider *provider)
{
    return provider->dtypes & 1u << linear->problem->dtype ? linear->problem->dtype : DTYPE_F32;
}

size_t linear_adapter_copies(const struct linear *linear, const struct provider *provider,
                             enum row_role role)
{
    const struct problem *const problem = linear->problem;
    const struct platform *const platform = linear->setup->platform;
    const size_t bytes = problem_parameters(problem) *
                         adapter_dtype_bytes(linear_adapter_dtype(linear, provider->linear));
    const size_t w_bytes =
        problem->out *
        loraprof_row_bytes(dtype_in_library(linear_dtype(linear, provider->linear)), problem->in);
    const size_t call_bytes = bytes + (linear->op == IN_FORWARD ? 0 : w_bytes);
    if (role != RUNS_ADAPTER)
        return ring_copies(linear->setup, call_bytes);
    const bool is_evicted = problem->cache == CACHE_COLD || call_bytes > platform->cache_bytes;
    return is_evicted ? ring_cold_copies(platform, bytes) : 1;
}

void linear_round_inputs_to_bf16(const void *state, const float *x, size_t count, float *rounded)
{
    (void)state;
    rounding_round_to_bf16(x, count, rounded);
}

/* In whole chunks, so that compilers vectorise it. */
static void scale_row(float *restrict y, const float *restrict gains, size_t count)
{
    enum { CHUNK = 16 };
    for (; count >= CHUNK; count -= CHUNK, y += CHUNK, gains += CHUNK)
        for (size_t j = 0; j < CHUNK; j++)
            y[j] *= gains[j];
    for (size_t j = 0; j < count; j++)
        y[j] *= gains[j];
}

void linear_apply_gains(const struct linear *linear)
{
    for (size_t row = 0; linear->gains && row < linear->problem->batch; row++)
        scale_row(linear->y + row * linear->problem->out, linear->gains, linear->problem->out);
}

static void lay_out_w(struct linear *linear, struct arena *arena)
{
    const struct setup *const setup = linear->setup;
    const size_t bytes = setup->problem->in * setup->problem->out * sizeof(float);
    size_t copies = 0;
    for (const struct provider_use *use = setup->uses; use < setup->uses + setup->use_count; use++)
        if (linear_reads_w(linear, use->roles))
            copies = size_max(copies,
                              use->provider->linear->reads_plain_w ? ring_copies(setup, bytes) : 1);
    if (copies > 0)
        ring_lay_out(&linear->w, arena, bytes, copies);
}

static void lay_out(void *operands, const struct setup *setup, struct arena *arena)
{
    struct linear *const linear = operands;
    const struct problem *const problem = setup->problem;
    linear->setup = setup;
    linear->problem = problem;
    linear->op = setup->workload->linear_op;
    linear->x = arena_take(arena, problem->batch * problem->in, sizeof(float));
    linear->y = arena_take(arena, problem->batch * problem->out, sizeof(float));
    linear->a = arena_take(arena, problem->rank * problem->in, sizeof(float));
    /* The user's B is read whole, even where the case times only its first outputs. */
    linear->b = arena_take(arena, size_max(problem->out, setup->real->module.out) * problem->rank,
                           sizeof(float));
    if (linear->op == IN_DORA)
        linear->gains = arena_take(arena, problem->out, sizeof(float));
    lay_out_w(linear, arena);
    for (const struct provider_use *use = setup->uses; use < setup->uses + setup->use_count; use++)
        use->provider->linear->lay_out(use->state, linear, use->roles, arena);
    linear_lay_out_answers(linear, arena);
}

/* A fresh adapter's B is zero, which would let any kernel pass, so a random one takes its place. */
static bool fill_adapter(struct linear *linear, struct error *error)
{
    const struct problem *const problem = linear->problem;
    const struct real_module *const real = linear->setup->real;
    if (real->has_tensors &&
        !tensor_values_read_module(real->file.text, &real->module, linear->a, linear->b, error))
        return false;
    for (size_t i = 0; real->has_tensors && i < problem->out * problem->rank; i++)
        linear->has_real_adapter |= linear->b[i] != 0;
    if (linear->has_real_adapter)
        return true;
    operand_fill(linear->a, problem->rank * problem->in, problem_seed(problem, OPERAND_A),
                 weight_limit(problem->in));
    operand_fill(linear->b, problem->out * problem->rank, problem_seed(problem, OPERAND_B),
                 weight_limit(problem->rank) / problem_scale(problem));
    return true;
}

static bool prepare_provider(struct linear *linear, size_t index, struct error *error)
{
    const struct provider_use *const use = &linear->setup->uses[index];
    bool *const is_prepared = &linear->progress[index].is_prepared;
    *is_prepared = *is_prepared || use->provider->linear->prepare(use->state, error);
    return *is_prepared;
}

static bool prepare(void *operands, struct error *error)
{
    struct linear *const linear = operands;
    const struct problem *const problem = linear->problem;
    operand_fill(linear->x, problem->batch * problem->in, problem_seed(problem, OPERAND_X), 1);
    ring_fill(&linear->w, problem_seed(problem, OPERAND_W), weight_limit(problem->in));
    if (linear->gains)
        operand_fill(linear->gains, problem->out, problem_seed(problem, OPERAND_OTHER), 2);
    if (!fill_adapter(linear, error) ||
        !operand_round_adapter(problem, linear->a, problem->rank * problem->in, error) ||
        !operand_round_adapter(problem, linear->b, problem->out * problem->rank, error))
        return false;
    for (size_t i = 0; i < linear->setup->use_count; i++)
        if (!linear->setup->uses[i].provider->is_external && !prepare_provider(linear, i, error))
            return false;
    return true;
}

static void draw_inputs(void *operands)
{
    struct linear *const linear = operands;
    operand_fill(linear->x, linear->problem->batch * linear->problem->in,
                 setup_input_seed(linear->setup, OPERAND_X), 1);
    linear_work_out_answers(linear);
}

static size_t index_of(const struct linear *linear, const struct variant *variant)
{
    return (size_t)(setup_use(linear->setup, variant->implementation->provider) -
                    linear->setup->uses);
}

static bool verify(void *operands, const struct variant *variant, struct mismatch *mismatch,
                   struct error *error)
{
    struct linear *const linear = operands;
    const struct implementation *const row = variant->implementation;
    const struct linear_provider *const provider = row->provider->linear;
    const size_t index = index_of(linear, variant);
    void *const state = linear->setup->uses[index].state;
    if (!prepare_provider(linear, index, error))
        return false;
    if (linear->progress[index].draws != linear->setup->draws) {
        linear->progress[index].draws = linear->setup->draws;
        if (provider->draw_inputs)
            provider->draw_inputs(state);
        linear_work_out_rounded_answers(linear, index);
    }

    if (linear_answer_of(linear, row->role) == ANSWER_ADDED)
        linear_fill_y(linear);
    else
        reference_poison(linear->y, linear->problem->batch * linear->problem->out);
    *mismatch = (struct mismatch){0};
    if (!provider->run_once)
        row->call(state, variant);
    else if (!provider->run_once(state, variant, mismatch, error))
        return false;
    if (row->role != RUNS_MERGE)
        *mismatch = mismatch_worse(*mismatch, linear_compare(linear, index, row->role));
    return true;
}

static void count_work(const struct linear *linear, unsigned roles, struct variant_facts *facts)
{
    const struct problem *const problem = linear->problem;
    const double batch = (double)problem->batch;
    const double base = linear_reads_w(linear, roles) ? (double)(problem->in * problem->out) : 0;
    const double adapter = linear_reads_adapter(roles) ? (double)problem_parameters(problem) : 0;
    const double gains = linear->gains && base > 0 && adapter > 0 ? (double)problem->out : 0;
    const double x_bytes = batch * (double)(problem->in * sizeof(float));
    const double y_bytes = batch * (double)(problem->out * sizeof(float));
    const double w_bytes = base / (double)problem->in *
                           (double)loraprof_row_bytes(dtype_in_library(facts->dtype), problem->in);
    facts->parameters = adapter + gains;
    facts->flops = 2 * batch * (base + adapter);
    facts->narrow_flops = dtype_arithmetic(facts->dtype) == ARITHMETIC_F32 ? 0 : 2 * batch * base;
    facts->weight_bytes += gains * sizeof(float);
    facts->activation_bytes = x_bytes + y_bytes;
    facts->written_bytes = y_bytes;
    if (facts->read_bytes == 0)
        facts->read_bytes = w_bytes + adapter * (double)adapter_dtype_bytes(facts->adapter_dtype) +
                            gains * sizeof(float);
    facts->read_bytes += x_bytes + (base > 0 ? 0 : y_bytes);
}

static void describe(const void *operands, const struct variant *variant,
                     struct variant_facts *facts)
{
    const struct linear *const linear = operands;
    const enum row_role role = variant->implementation->role;
    const struct linear_provider *const provider = variant->implementation->provider->linear;
    const size_t index = index_of(linear, variant);
    const enum linear_answer answer = linear_answer_of(linear, role);

    facts->dtype = answer == ANSWER_ADDED ? DTYPE_F32 : linear_dtype(linear, provider);
    if (linear_reads_adapter(1u << role))
        facts->adapter_dtype = linear_adapter_dtype(linear, provider);
    if (facts->dtype != DTYPE_F32 && role != RUNS_MERGE)
        facts->rounding_error = linear_compare(linear, UNROUNDED, role).rel_error;
    provider->describe(linear->setup->uses[index].state, variant, facts);
    count_work(linear, 1u << role, facts);
    /* Rows with and without the adapter read the same W. */
    facts->weights_id =
        (unsigned)index * ANSWER_COUNT + (answer == ANSWER_WHOLE ? ANSWER_BASE : answer);
    facts->runs_dora_as_lora = linear->setup->real->module.is_dora && linear->op != IN_DORA;
    facts->has_real_adapter = linear->has_real_adapter && answer != ANSWER_BASE;
}

static void release(void *operands)
{
    const struct setup *const setup = ((const struct linear *)operands)->setup;
    for (const struct provider_use *use = setup->uses; use < setup->uses + setup->use_count; use++)
        if (use->provider->linear->release)
            use->provider->linear->release(use->state);
}

#define LINEAR_WORKLOAD(word, op, types, text)                                                     \
    {                                                                                              \
        .name = (word), .summary = (text), .varies = VARIES_LAYER | VARIES_ADAPTER_DTYPE,          \
        .dtypes = (types), .linear_op = (op), .operands_bytes = sizeof(struct linear),             \
        .lay_out = lay_out, .prepare = prepare, .draw_inputs = draw_inputs, .verify = verify,      \
        .describe = describe, .release = release                                                   \
    }

/* Its timed calls keep adding to y, until each term is lost in rounding: long before overflow. */
const struct workload forward_workload =
    LINEAR_WORKLOAD("forward", IN_FORWARD, 1 << DTYPE_F32, "the adapter alone: y += s (x A^T) B^T");
const struct workload layer_workload = LINEAR_WORKLOAD(
    "layer", IN_LAYER, ALL_DTYPES, "a linear layer with its adapter: y = x W^T + s (x A^T) B^T");
const struct workload dora_workload = LINEAR_WORKLOAD(
    "dora", IN_DORA, ALL_DTYPES, "a layer times magnitude / norm, with the norms cached");
