#include "support/kernel_trial.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/sizes.h"
#include "kernels/pack.h"
#include "workloads/verify/rounding.h"

#define TOLERANCE 2e-5

void trial_begin(struct trial *trial, size_t in, size_t out, size_t rank, size_t batch)
{
    struct random *const random = &trial->random;
    trial->in = in;
    trial->out = out;
    trial->rank = rank;
    trial->batch = batch;
    trial->guards_start = random_below(random, 4) == 0;
    trial->context = (struct loraprof_context){trial->settings, .thread_count = 1};
    if (trial->varies_settings) {
        trial->context.settings.row_block = 1 + random_below(random, 9);
        trial->context.settings.depth_block = 1 + random_below(random, 40);
        trial->context.settings.tile_rows = (uint8_t)random_below(random, TILE_MAX_ROWS + 2);
        trial->context.settings.tile_columns =
            (uint8_t)(random_below(random, 2) * random_below(random, 80));
        trial->context.settings.prefetch_bytes =
            (uint16_t)(random_below(random, 2) * random_next(random));
        trial->context.settings.prefetch = random_below(random, 2);
        trial->context.thread_count = 1 + random_below(random, 4);
    }
    trial->context.scratch =
        trial_bytes(trial, loraprof_scratch_bytes(&trial->context.settings, rank));
}

void trial_end(struct trial *trial)
{
    for (size_t i = 0; i < trial->buffer_count; i++)
        munmap(trial->buffers[i].mapping, trial->buffers[i].bytes);
    trial->buffer_count = 0;
}

void *trial_bytes(struct trial *trial, size_t bytes)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), inner = size_round_up(bytes, page);
    char *const mapping =
        mmap(NULL, inner + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED || trial->buffer_count == TRIAL_MOST_BUFFERS ||
        mprotect(mapping + page, inner, PROT_READ | PROT_WRITE) != 0)
        abort();
    trial->buffers[trial->buffer_count].mapping = mapping;
    trial->buffers[trial->buffer_count++].bytes = inner + 2 * page;
    /* Now and then one float off, so that even whole cache lines lie askew. */
    const size_t slack = inner - bytes,
                 skew = slack >= 4 && random_below(&trial->random, 4) == 0 ? 4 : 0;
    return memset(mapping + page + (trial->guards_start ? skew : slack - skew), 0xff, bytes);
}

float *trial_poisoned(struct trial *trial, size_t count)
{
    return trial_bytes(trial, count * sizeof(float));
}

float *trial_floats(struct trial *trial, size_t count)
{
    float *const values = trial_poisoned(trial, count);
    random_fill(&trial->random, values, count, 1);
    return values;
}

double *trial_doubles(struct trial *trial, const float *values, size_t count)
{
    char *const bytes = trial_bytes(trial, (count + 1) * sizeof(double));
    double *const doubles = (void *)(bytes + (uintptr_t)bytes % sizeof(double));
    for (size_t i = 0; i < count; i++)
        doubles[i] = values ? (double)values[i] : 0;
    return doubles;
}

const float *trial_round_inputs(struct trial *trial, enum loraprof_dtype dtype, const float *x)
{
    float *const rounded = trial_poisoned(trial, trial->batch * trial->in);
    for (size_t row = 0; row < trial->batch; row++)
        rounding_round_inputs_for(dtype, x + row * trial->in, trial->in, rounded + row * trial->in);
    return rounded;
}

static double element(struct loraprof_matrix m, size_t row, size_t column)
{
    return (double)m.data[row * m.row_stride + column * m.column_stride];
}

struct trial_weights trial_weights(struct trial *trial, enum loraprof_dtype dtype)
{
    const size_t in = trial->in, out = trial->out;
    struct trial_weights weights = {{in, out, dtype, NULL}, trial_floats(trial, out * in)};
    const struct loraprof_matrix source =
        random_below(&trial->random, 2) ? dense(weights.values, in) : flipped(weights.values, out);
    double *const exact = trial_doubles(trial, NULL, out * in);
    for (size_t i = 0; i < out * in; i++)
        exact[i] = element(source, i / in, i % in);
    weights.packed.packed = trial_bytes(trial, loraprof_weights_bytes(&weights.packed));
    loraprof_weights_pack(&weights.packed, source);
    trial_expect_rounded(trial, "pack", &weights.packed, exact);
    loraprof_weights_unpack(&weights.packed, 0, out, weights.values);
    return weights;
}

/* f16 scales of about the size that gives weights up to 1. */
static void set_scales(struct trial *trial, enum loraprof_dtype dtype, unsigned char *block)
{
    const bool is_k = dtype_traits[dtype].block_shift == 8;
    const bool has_min =
        dtype == LORAPROF_Q4_1 || dtype == LORAPROF_Q5_1 || (is_k && dtype != LORAPROF_Q6_K);
    for (size_t i = 0; dtype != LORAPROF_NF4 && i <= has_min; i++) {
        const uint16_t half =
            (uint16_t)((is_k ? 0x0c00 : 0x2000) + random_below(&trial->random, 0x400));
        memcpy(block + (dtype == LORAPROF_Q6_K ? 208 : 2 * i), &half, sizeof half);
    }
    if (dtype == LORAPROF_NF4)
        memcpy(block, &(float){(float)random_unit(&trial->random)}, sizeof(float));
}

struct trial_weights trial_blocks(struct trial *trial, enum loraprof_dtype dtype, int filler)
{
    const size_t in = trial->in, out = trial->out, bytes = out * loraprof_row_bytes(dtype, in);
    struct trial_weights weights = {{in, out, dtype, NULL}, trial_poisoned(trial, out * in)};
    unsigned char *const rows = trial_bytes(trial, bytes);
    for (size_t i = 0; i < bytes; i++)
        rows[i] = (unsigned char)(filler < 0 ? random_next(&trial->random) : (unsigned)filler);
    for (size_t i = 0; i < bytes; i += dtype_traits[dtype].block_bytes)
        set_scales(trial, dtype, rows + i);
    weights.packed.packed = trial_bytes(trial, loraprof_weights_bytes(&weights.packed));
    loraprof_weights_pack_blocks(&weights.packed, rows);
    loraprof_weights_unpack(&weights.packed, 0, out, weights.values);
    return weights;
}

struct trial_adapter trial_adapter(struct trial *trial, size_t out, size_t rank)
{
    return trial_adapter_as(trial, LORAPROF_F32, out, rank);
}

struct trial_adapter trial_adapter_as(struct trial *trial, enum loraprof_dtype dtype, size_t out,
                                      size_t rank)
{
    struct trial_adapter adapter = {
        {trial->in, out, rank, (float)(0.5 + random_unit(&trial->random)), NULL},
        trial_floats(trial, rank * trial->in),
        trial_floats(trial, out * rank),
    };
    adapter.packed.packed = trial_bytes(trial, loraprof_adapter_bytes_as(&adapter.packed, dtype));
    loraprof_adapter_pack_as(&adapter.packed, dtype, dense(adapter.a, trial->in),
                             dense(adapter.b, rank));
    pack_round_floats(dtype, adapter.a, rank * trial->in);
    pack_round_floats(dtype, adapter.b, out * rank);
    return adapter;
}

void trial_require(struct trial *trial, const char *what, bool holds)
{
    const struct loraprof_context *const context = &trial->context;
    if (!holds && trial->failures++ < 20)
        printf("WRONG: %s in %s on %s, %zux%zu, rank %zu, batch %zu, blocks %zu and %zu, %zu "
               "threads\n",
               what, dtype_traits[trial->dtype].name, loraprof_isa_name(context->settings.isa),
               trial->in, trial->out, trial->rank, trial->batch, context->settings.row_block,
               context->settings.depth_block, context->thread_count);
}

static void expect_small(struct trial *trial, const char *what, double error,
                         const double *expected, size_t count)
{
    double largest = 1;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, fabs(expected[i]));
    trial->comparisons++;
    trial_require(trial, what, error <= TOLERANCE * largest);
}

void trial_expect(struct trial *trial, const char *what, const float *actual,
                  const double *expected, size_t count)
{
    expect_small(trial, what, rounding_excess(LORAPROF_F32, actual, expected, count).error,
                 expected, count);
}

void trial_expect_rounded(struct trial *trial, const char *what,
                          const struct loraprof_weights *actual, const double *expected)
{
    float *const row = trial_poisoned(trial, actual->in);
    double excess = 0;
    for (size_t i = 0; i < actual->out; i++) {
        loraprof_weights_unpack(actual, i, 1, row);
        excess =
            fmax(excess,
                 rounding_excess(actual->dtype, row, expected + i * actual->in, actual->in).error);
    }
    expect_small(trial, what, excess, expected, actual->out * actual->in);
}

struct loraprof_matrix dense(const float *data, size_t columns)
{
    return (struct loraprof_matrix){data, columns, 1};
}

struct loraprof_matrix flipped(const float *data, size_t stored_columns)
{
    return (struct loraprof_matrix){data, 1, stored_columns};
}

static double dot(struct loraprof_matrix left, size_t i, struct loraprof_matrix right, size_t j,
                  size_t depth)
{
    double sum = 0;
    for (size_t k = 0; k < depth; k++)
        sum += element(left, i, k) * element(right, j, k);
    return sum;
}

void add_product(double *sum, size_t rows, size_t columns, size_t depth,
                 struct loraprof_matrix left, struct loraprof_matrix right, float scale)
{
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++)
            sum[i * columns + j] += (double)scale * dot(left, i, right, j, depth);
}

void add_low_rank(double *sum, size_t rows, struct loraprof_matrix x, size_t depth,
                  struct loraprof_matrix a, struct loraprof_matrix b, size_t inner, size_t columns,
                  float scale)
{
    for (size_t i = 0; i < rows; i++) {
        for (size_t r = 0; r < inner; r++) {
            const double narrow = (double)scale * dot(x, i, a, r, depth);
            for (size_t j = 0; j < columns; j++)
                sum[i * columns + j] += narrow * element(b, j, r);
        }
    }
}

const double *normalise_rows(struct trial *trial, double *w, const float *magnitudes)
{
    double *const gains = trial_doubles(trial, magnitudes, trial->out);
    for (size_t row = 0; row < trial->out; row++, w += trial->in) {
        double squares = 0;
        for (size_t k = 0; k < trial->in; k++)
            squares += w[k] * w[k];
        gains[row] /= sqrt(squares);
        for (size_t k = 0; k < trial->in; k++)
            w[k] *= gains[row];
    }
    return gains;
}
