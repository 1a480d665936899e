/* The adapter of a linear layer, random or read from the user's file, in each form that is used. */
#include "workloads/ops/linear_probes.h"

static void lay_out_lone(struct linear *linear, struct arena *arena, size_t bytes,
                         size_t call_bytes)
{
    const struct setup *const setup = linear->setup;
    const bool evicted =
        setup->problem->cache == CACHE_COLD || call_bytes > setup->platform->cache_bytes;
    const size_t copies = evicted ? ring_cold_copies(setup->platform, bytes) : 1;
    if (linear->uses & USES_LONE_ADAPTER)
        adapters_lay_out(&linear->lone_adapter, setup->problem, arena, 1, copies);
    if (linear->uses & USES_LONE_PLAIN_ADAPTER) {
        baseline_lay_out(&linear->lone_a, arena, linear->a.product, 1, copies);
        baseline_lay_out(&linear->lone_b, arena, linear->b.product, 1, copies);
    }
}

void linear_lay_out_adapter(struct linear *linear, struct arena *arena)
{
    const struct setup *const setup = linear->setup;
    const struct problem *const problem = setup->problem;
    const struct loraprof_weights shape = weights_at(problem, NULL);
    const size_t bytes = problem_parameters(problem) * sizeof(float);
    const size_t call_bytes = bytes + (linear->adds_to_y ? 0 : loraprof_weights_bytes(&shape));
    const size_t copies = ring_copies(setup, call_bytes);
    const size_t plain_copies = linear->uses & USES_PLAIN_ADAPTER ? copies : 1;
    const struct blas_product down = {problem->batch, problem->rank, problem->in, .scale = 1};
    const struct blas_product up = {problem->batch, problem->out, problem->rank,
                                    problem_scale(problem), .accumulate = true};
    baseline_lay_out(&linear->a, arena, down, 1, plain_copies);
    baseline_lay_out(&linear->b, arena, up, 1, plain_copies);
    adapters_lay_out(&linear->adapter, problem, arena, 1,
                     linear->uses & USES_PACKED_ADAPTER ? copies : 1);
    lay_out_lone(linear, arena, bytes, call_bytes);
    if (setup->real->reader)
        ring_lay_out_floats(&linear->real, arena,
                            problem->rank * (problem->in + setup->real->module.out));
}

struct reference_adapter linear_plain_adapter(const struct linear *linear)
{
    return (struct reference_adapter){baseline_matrix(&linear->a, 0),
                                      baseline_matrix(&linear->b, 0),
                                      (double)problem_scale(linear->setup->problem)};
}

/* A fresh adapter's B is zero, which would let any kernel pass: it then stays random. */
static bool read_real(struct linear *linear, struct error *error)
{
    const struct problem *const problem = linear->setup->problem;
    const struct real_module *const real = linear->setup->real;
    float *const a = ring_first(&linear->real), *const b = a + problem->rank * problem->in;
    if (!real->reader->read_factors(real->file.text, &real->module, a, b, error))
        return false;
    for (size_t i = 0; i < problem->out * problem->rank; i++)
        linear->is_real |= b[i] != 0;
    if (linear->is_real) {
        baseline_set(&linear->a, row_major(a, problem->in));
        baseline_set(&linear->b, row_major(b, problem->rank));
    }
    return true;
}

static void choose_routines(struct linear *linear, struct baseline *a, struct baseline *b,
                            void (*call)(void *operands, const struct variant *variant))
{
    const struct platform *const platform = linear->setup->platform;
    baseline_choose_pair(a, b, platform, &linear->x, &linear->narrow, &linear->y,
                         (struct row_call){call, linear, platform->clock});
}

/* The lone copies are colder, so OpenBLAS may well prefer another routine for them. */
static void prepare_lone_plain(struct linear *linear, const struct reference_adapter *plain)
{
    choose_routines(linear, &linear->lone_a, &linear->lone_b, linear_call_lone_openblas);
    baseline_set(&linear->lone_a, plain->a);
    baseline_set(&linear->lone_b, plain->b);
}

bool linear_prepare_adapter(struct linear *linear, struct error *error)
{
    const struct setup *const setup = linear->setup;
    baseline_fill(&linear->a, problem_seed(setup->problem, OPERAND_A));
    baseline_fill(&linear->b, problem_seed(setup->problem, OPERAND_B));
    if (linear->uses & USES_PLAIN_ADAPTER)
        choose_routines(linear, &linear->a, &linear->b, linear_call_openblas_adapter);
    if (linear->real.bytes > 0 && !read_real(linear, error))
        return false;
    const struct reference_adapter plain = linear_plain_adapter(linear);
    adapters_pack(&linear->adapter, setup, 0, plain.a, plain.b);
    if (linear->uses & USES_LONE_ADAPTER)
        adapters_pack(&linear->lone_adapter, setup, 0, plain.a, plain.b);
    if (linear->uses & USES_LONE_PLAIN_ADAPTER)
        prepare_lone_plain(linear, &plain);
    return true;
}
