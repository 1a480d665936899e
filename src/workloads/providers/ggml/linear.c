/* The layer as llama.cpp runs it: W x + s B (A x) in five graph nodes, on repacked weights. */
#include <string.h>
#include <sys/mman.h>

#include "base/sizes.h"
#include "base/text.h"
#include "model/read/block_types.h"
#include "workloads/ops/linear.h"
#include "workloads/providers/ggml/library.h"
#include "workloads/verify/rounding.h"

/* A copy's graphs and tensors, at most. A call reads them too, so they count towards cold. */
enum { GRAPH_NODES = 8, COPY_TENSORS = 12, COPY_OVERHEAD = 6 * KIB };

/* llama.cpp chooses a weight's buffer by asking about a batch of this size. */
enum { ASKING_BATCH = 512 };

/* Types that only ggml decodes are slow to quantise, so a matrix repeats this many of its rows. */
enum { DISTINCT_ROWS = 67 };

/* Copies of one matrix, in memory of ggml's own. */
struct matrix {
    const struct block_type *type;
    size_t in, out;
    void *blocks;          /* as a file holds them */
    ggml_decoder *decoder; /* where the type has no `decode` */
    struct ggml_buffer_type *layout;
    struct ggml_buffer *buffer;
    size_t bytes, stride;
    double pack_ns;
};

struct graphs {
    struct ggml_graph *base, *adapted;
};

/* The layer's W, A and B; or A and B alone. */
struct copies {
    struct matrix w, a, b;
    struct ring graphs; /* of struct graphs */
};

struct state {
    const struct linear *linear;
    unsigned roles;
    struct ggml ggml;
    struct ggml_context *context;
    float *low_rank, *update; /* A x, and s B A x */
    float *rows;              /* scratch for one dense row of W */
    float *importance;        /* of each input, which the smallest types need */
    struct copies layer, lone;
};

static size_t stored_bytes(const struct matrix *matrix)
{
    return matrix->out * size_divide_up(matrix->in, matrix->type->block_elements) *
           matrix->type->block_bytes;
}

/* Q8_1 and Q8_K are only for activations. */
static bool has_type(const char *name)
{
    const struct block_type *const type = block_type_named(name);
    return type && (type->decode || (type->block_elements > 1 && !text_starts_with(name, "q8_")));
}

static const struct block_type *weight_type(const struct linear *linear)
{
    const char *const stored = linear->problem->details.foreign_type;
    const enum dtype dtype = linear_dtype(linear, ggml_provider.linear);
    return block_type_named(stored ? stored : dtype_name(dtype));
}

static void lay_out_copies(const struct state *state, struct copies *copies, bool has_w,
                           struct arena *arena)
{
    const struct linear *const linear = state->linear;
    const struct problem *const problem = linear->problem;
    const struct platform *const platform = linear->setup->platform;
    const struct block_type *const type =
        block_type_named(adapter_dtype_names[problem->adapter_dtype]);
    *copies = (struct copies){.w = {weight_type(linear), problem->in, .out = problem->out},
                              .a = {type, problem->in, .out = problem->rank},
                              .b = {type, problem->rank, .out = problem->out}};
    const size_t layer_bytes = linear->op == IN_FORWARD ? 0 : stored_bytes(&copies->w);
    const size_t bytes = (has_w ? layer_bytes : 0) + stored_bytes(&copies->a) +
                         stored_bytes(&copies->b) + COPY_OVERHEAD;
    const bool is_cold =
        problem->cache == CACHE_COLD || (!has_w && layer_bytes > platform->cache_bytes);
    const size_t count = is_cold ? ring_cold_copies(platform, bytes) : 1;
    ring_lay_out(&copies->graphs, arena, sizeof(struct graphs), count);
    copies->w.blocks = has_w ? arena_take(arena, 1, layer_bytes) : NULL;
    copies->a.blocks = arena_take(arena, 1, stored_bytes(&copies->a));
    copies->b.blocks = arena_take(arena, 1, stored_bytes(&copies->b));
    arena->elsewhere = size_add(arena->elsewhere, size_multiply(count, bytes));
}

static bool has_lone_adapter(const struct state *state)
{
    return state->linear->op == IN_FORWARD || state->roles & 1u << RUNS_ADAPTER;
}

static void lay_out(void *own, struct linear *linear, unsigned roles, struct arena *arena)
{
    struct state *const state = own;
    const struct problem *const problem = linear->problem;
    *state = (struct state){linear, .roles = roles};
    state->low_rank = arena_take(arena, problem->batch * problem->rank, sizeof(float));
    state->update = arena_take(arena, problem->batch * problem->out, sizeof(float));
    state->rows = arena_take(arena, size_max(problem->in, problem->rank), sizeof(float));
    state->importance = arena_take(arena, problem->in, sizeof(float));
    if (linear_reads_w(linear, roles))
        lay_out_copies(state, &state->layer, true, arena);
    if (has_lone_adapter(state))
        lay_out_copies(state, &state->lone, false, arena);
}

static struct ggml_tensor *new_tensor(const struct state *state, const struct block_type *type,
                                      size_t columns, size_t rows)
{
    return state->ggml.new_tensor_2d(state->context, (int)block_type_number(type), (int64_t)columns,
                                     (int64_t)rows);
}

static bool suits(const struct state *state, const struct matrix *matrix,
                  struct ggml_buffer_type *layout)
{
    const struct ggml *const ggml = &state->ggml;
    struct ggml_tensor *const w = new_tensor(state, matrix->type, matrix->in, matrix->out);
    struct ggml_tensor *const x =
        new_tensor(state, block_type_of_floats(STORED_F32), matrix->in, ASKING_BATCH);
    struct ggml_buffer *const buffer =
        ggml->backend_buft_alloc_buffer(layout, ggml->backend_buft_get_alloc_size(layout, w));
    if (!buffer)
        return false;
    ggml->backend_tensor_alloc(buffer, w, ggml->backend_buffer_get_base(buffer));
    const bool is_supported =
        ggml->backend_dev_supports_op(ggml->device, ggml->mul_mat(state->context, w, x));
    ggml->backend_buffer_free(buffer);
    return is_supported;
}

static struct ggml_tensor *copy_of(const struct state *state, const struct matrix *matrix,
                                   size_t index)
{
    const struct ggml *const ggml = &state->ggml;
    struct ggml_tensor *const tensor = new_tensor(state, matrix->type, matrix->in, matrix->out);
    ggml->backend_tensor_alloc(matrix->buffer, tensor,
                               ggml->backend_buffer_get_base(matrix->buffer) +
                                   index * matrix->stride);
    return tensor;
}

static void quantise(const struct state *state, const struct matrix *matrix,
                     struct loraprof_matrix values)
{
    const size_t row_bytes = stored_bytes(matrix) / matrix->out;
    for (size_t i = 0; matrix->decoder && i < matrix->in; i++)
        state->importance[i] = 1;
    for (size_t row = 0; row < matrix->out; row++) {
        char *const blocks = (char *)matrix->blocks + row * row_bytes;
        if (matrix->decoder && row >= DISTINCT_ROWS) {
            memcpy(blocks, blocks - DISTINCT_ROWS * row_bytes, row_bytes);
            continue;
        }
        matrix_copy(from_row(values, row), 1, matrix->in, state->rows);
        state->ggml.quantize_chunk((int)block_type_number(matrix->type), state->rows, blocks, 0, 1,
                                   (int64_t)matrix->in, matrix->decoder ? state->importance : NULL);
    }
}

/* On huge pages, as every other row's weights are. */
static bool make_copies(const struct state *state, struct matrix *matrix,
                        struct loraprof_matrix values, size_t count, struct error *error)
{
    const struct ggml *const ggml = &state->ggml;
    const struct clock *const clock = state->linear->setup->platform->clock;
    quantise(state, matrix, values);
    matrix->bytes = ggml->backend_buft_get_alloc_size(
        matrix->layout, new_tensor(state, matrix->type, matrix->in, matrix->out));
    matrix->stride = size_round_up(matrix->bytes, CACHE_LINE);
    matrix->buffer = ggml->backend_buft_alloc_buffer(matrix->layout, count * matrix->stride);
    if (!matrix->buffer) {
        error_out_of_memory(error);
        return false;
    }
    char *const first = ggml->backend_buffer_get_base(matrix->buffer);
    const size_t lead = -(uintptr_t)first % ARENA_PAGE;
    if (lead < count * matrix->stride)
        madvise(first + lead, count * matrix->stride - lead, MADV_HUGEPAGE);
    memset(first, 0, matrix->bytes);
    struct ggml_tensor *const tensor = copy_of(state, matrix, 0);
    const int64_t start = clock_now(clock);
    ggml->backend_tensor_set(tensor, matrix->blocks, 0, stored_bytes(matrix));
    matrix->pack_ns = (double)(clock_now(clock) - start);
    for (size_t i = 1; i < count; i++)
        memcpy(first + i * matrix->stride, first, matrix->bytes);
    return true;
}

static bool make_weights(const struct state *state, struct matrix *w, size_t count,
                         struct error *error)
{
    if (w->in % w->type->block_elements != 0)
        return FAIL(error, "ggml's %s needs a multiple of %zu inputs: change --dim or --dtype",
                    w->type->name, w->type->block_elements);
    w->decoder = w->type->decode ? NULL : ggml_find_decoder(&state->ggml, w->type->name);
    if (!w->type->decode && !w->decoder)
        return FAIL(error, "this ggml has no %s: give --ggml a later one, or choose a --dtype",
                    w->type->name);
    struct ggml_buffer_type *const *layout = state->ggml.repacking;
    while (layout && *layout && !suits(state, w, *layout))
        layout++;
    w->layout = layout && *layout ? *layout : state->ggml.backend_cpu_buffer_type();
    return make_copies(state, w, linear_w(state->linear), count, error);
}

/* Where the nodes' values lie. llama.cpp's allocator, too, scales and adds in place. */
enum { AT_X, AT_Y, AT_LOW_RANK, AT_UPDATE, PLACE_COUNT };

static struct ggml_tensor *placed(const struct state *state, struct ggml_buffer *buffer,
                                  struct ggml_tensor *tensor)
{
    state->ggml.backend_tensor_alloc(buffer, tensor, state->ggml.backend_buffer_get_base(buffer));
    return tensor;
}

static struct ggml_graph *graph_of(const struct state *state, struct ggml_tensor *result)
{
    struct ggml_graph *const graph =
        state->ggml.new_graph_custom(state->context, GRAPH_NODES, false);
    state->ggml.build_forward_expand(graph, result);
    return graph;
}

static struct graphs build_graphs(const struct state *state, const struct copies *copies,
                                  size_t index, struct ggml_buffer *const *places)
{
    const struct ggml *const ggml = &state->ggml;
    const struct problem *const problem = state->linear->problem;
    const struct block_type *const f32 = block_type_of_floats(STORED_F32);
    struct ggml_context *const context = state->context;
    struct ggml_tensor *const x =
        placed(state, places[AT_X], new_tensor(state, f32, problem->in, problem->batch));
    struct ggml_tensor *const y =
        placed(state, places[AT_Y],
               copies->w.blocks ? ggml->mul_mat(context, copy_of(state, &copies->w, index), x)
                                : new_tensor(state, f32, problem->out, problem->batch));
    struct ggml_tensor *update = placed(
        state, places[AT_LOW_RANK], ggml->mul_mat(context, copy_of(state, &copies->a, index), x));
    update = placed(state, places[AT_UPDATE],
                    ggml->mul_mat(context, copy_of(state, &copies->b, index), update));
    update = placed(state, places[AT_UPDATE], ggml->scale(context, update, problem_scale(problem)));
    return (struct graphs){
        graph_of(state, y),
        graph_of(state, placed(state, places[AT_Y], ggml->add(context, y, update)))};
}

static bool make_graphs(const struct state *state, struct copies *copies,
                        struct ggml_buffer *const *places, struct error *error)
{
    const struct reference_adapter adapter = linear_adapter(state->linear);
    const size_t count = copies->graphs.count;
    if (count == 0)
        return true;
    copies->a.layout = copies->b.layout = state->ggml.backend_cpu_buffer_type();
    if ((copies->w.blocks && !make_weights(state, &copies->w, count, error)) ||
        !make_copies(state, &copies->a, adapter.a, count, error) ||
        !make_copies(state, &copies->b, adapter.b, count, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct graphs graphs = build_graphs(state, copies, i, places);
        memcpy(copies->graphs.first + i * copies->graphs.stride, &graphs, sizeof graphs);
    }
    return true;
}

static bool prepare(void *own, struct error *error)
{
    enum { SPARE_COPIES = 8 };
    struct state *const state = own;
    const struct linear *const linear = state->linear;
    const struct problem *const problem = linear->problem;
    struct ggml *const ggml = &state->ggml;
    if (!ggml_load(linear->setup->ggml, linear->setup->platform->topology, problem->threads, ggml,
                   error))
        return false;
    const size_t copies = state->layer.graphs.count + state->lone.graphs.count + SPARE_COPIES;
    const size_t each = COPY_TENSORS * ggml->tensor_overhead() +
                        2 * ggml->graph_overhead_custom(GRAPH_NODES, false);
    const size_t column_bytes = problem->batch * sizeof(float);
    state->context = ggml->init((struct ggml_memory){copies * each, NULL, true});
    struct ggml_buffer *const places[PLACE_COUNT] = {
        ggml->backend_cpu_buffer_from_ptr(linear->x, problem->in * column_bytes),
        ggml->backend_cpu_buffer_from_ptr(linear->y, problem->out * column_bytes),
        ggml->backend_cpu_buffer_from_ptr(state->low_rank, problem->rank * column_bytes),
        ggml->backend_cpu_buffer_from_ptr(state->update, problem->out * column_bytes)};
    return make_graphs(state, &state->layer, places, error) &&
           make_graphs(state, &state->lone, places, error);
}

/* Verification shows a graph that failed. */
static void call(void *own, const struct variant *variant)
{
    struct state *const state = own;
    const enum row_role role = variant->implementation->role;
    struct copies *const copies =
        linear_reads_w(state->linear, 1u << role) ? &state->layer : &state->lone;
    const struct graphs *const graphs = ring_next(&copies->graphs);
    state->ggml.backend_graph_compute(state->ggml.backend,
                                      role == RUNS_BASE ? graphs->base : graphs->adapted);
}

/* Its threads would spin for long, on the next row's CPUs. The next graph wakes them. */
static void rest(void *own)
{
    const struct state *const state = own;
    if (state->ggml.pool)
        state->ggml.threadpool_pause(state->ggml.pool);
}

static void read_weights(const void *own, bool is_merged, size_t first, size_t count, float *rows)
{
    (void)is_merged;
    const struct matrix *const w = &((const struct state *)own)->layer.w;
    const unsigned char *const blocks =
        (const unsigned char *)w->blocks + first * (stored_bytes(w) / w->out);
    if (w->decoder)
        w->decoder(blocks, rows, (int64_t)(count * w->in));
    else
        w->type->decode(blocks, count * w->in / w->type->block_elements, rows);
}

/* A quantised matmul takes x as Q8_K or Q8_0. Some paths leave 16-bit x unrounded. */
static void round_inputs(const void *own, const float *x, size_t count, float *rounded)
{
    const struct block_type *const type = ((const struct state *)own)->layer.w.type;
    if (type->block_elements > 1)
        rounding_round_inputs(x, count, type->block_elements == 256 ? 256 : 32, rounded);
    else
        memcpy(rounded, x, count * sizeof *x);
}

/* For what the reference leaves out: x and A x in 16 bits, and the f16 scales of x's blocks. */
static double error_limit(const struct block_type *type)
{
    if (type->stored == STORED_F32)
        return ERROR_LIMIT;
    return type->stored == STORED_BF16 ? 2e-2 : 4e-3;
}

static void describe(const void *own, const struct variant *variant, struct variant_facts *facts)
{
    const struct state *const state = own;
    const unsigned role = 1u << variant->implementation->role;
    const bool reads_w = linear_reads_w(state->linear, role);
    const struct copies *const copies = reads_w ? &state->layer : &state->lone;
    const struct matrix *const matrices[] = {&copies->w, &copies->a, &copies->b};
    const struct matrix *const named = matrices[!reads_w];
    facts->pack_ns = 0;
    for (size_t i = !reads_w; i < (linear_reads_adapter(role) ? COUNT_OF(matrices) : 1); i++) {
        facts->weight_bytes += (double)matrices[i]->bytes;
        facts->read_bytes += (double)stored_bytes(matrices[i]);
        facts->pack_ns += matrices[i]->pack_ns;
        facts->error_limit = fmax(facts->error_limit, error_limit(matrices[i]->type));
    }
    const bool is_repacked = named->layout != state->ggml.backend_cpu_buffer_type();
    text_format(facts->kernel, sizeof facts->kernel, "ggml %s; %s%s", state->ggml.build,
                named->type->name, is_repacked ? " repacked" : "");
    facts->weakness = state->ggml.weakness;
    if (named->decoder)
        facts->rounding_error = NAN;
    facts->has_unknown_peak =
        strstr(state->ggml.build, "amx") || strstr(state->ggml.build, "i8mm") ||
        named->type->stored == STORED_BF16 || named->type->stored == STORED_F16;
}

static const struct implementation rows[] = {
    LINEAR_ROW(ggml_provider, IN_FORWARD, "ggml", "ggml, adapter alone", RUNS_WHOLE,
               IMPL_ON_REQUEST, call),
    LINEAR_ROW(ggml_provider, IN_LAYER, "ggml", "ggml + adapter", RUNS_WHOLE, IMPL_ON_REQUEST,
               call),
    LINEAR_ROW(ggml_provider, IN_LAYER, "ggml-base", "ggml, no adapter", RUNS_BASE, IMPL_ON_REQUEST,
               call),
    LINEAR_ROW(ggml_provider, IN_LAYER, "ggml-adapter", "ggml, adapter alone", RUNS_ADAPTER,
               IMPL_PROBE, call),
};

static const struct linear_provider hooks = {
    rows,
    COUNT_OF(rows),
    sizeof(struct state),
    ALL_DTYPES & ~(1u << DTYPE_NF4),
    .has_16_bit_adapters = true,
    .has_stored_type = has_type,
    .lay_out = lay_out,
    .prepare = prepare,
    .read_weights = read_weights,
    .round_inputs = round_inputs,
    .describe = describe,
};

const struct provider ggml_provider = {
    "ggml", "ggml", .is_external = true, .is_runtime = true, .rest = rest, .linear = &hooks};
