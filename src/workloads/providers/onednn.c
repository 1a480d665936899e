/*
 * The linear workloads on oneDNN's matmul, with the weights reordered once.
 *
 * The library is the user's, of version 2 or 3, so the little that is used of its C interface is
 * declared here. All of this runs in a child process that ends with the case, and so frees nothing.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "workloads/ops/linear.h"
#include "workloads/providers/foreign_threads.h"
#include "workloads/verify/rounding.h"

#define LIBRARY_VARIABLE "LORAPROF_ONEDNN"

extern const struct provider onednn_provider;

/* These have the same values in both versions. */
enum { DNNL_CPU = 1, DNNL_IN_ORDER = 1, DNNL_ANY_LAYOUT = 1, DNNL_BF16 = 2, DNNL_F32 = 3 };
enum { DNNL_SOURCE = 1, DNNL_RESULT = 17, DNNL_WEIGHTS = 33 };
enum { DNNL_QUERY_KERNEL = 8, DNNL_QUERY_WEIGHTS = 131, DNNL_MAX_DIMS = 12 };

/* Version 2 has the caller hold its descriptors. The largest takes under 3 KiB. */
enum { DESCRIPTOR_BYTES = 8192 };

struct argument {
    int kind;
    void *memory;
};

/* Each returns 0 on success, unless it returns a value. */
#define FUNCTIONS_OF_BOTH(X)                                                                       \
    X(const int *, version, (void))                                                                \
    X(int, engine_create, (void **, int, size_t))                                                  \
    X(int, stream_create, (void **, void *, unsigned))                                             \
    X(size_t, memory_desc_get_size, (const void *))                                                \
    X(int, memory_create, (void **, const void *, void *, void *))                                 \
    X(int, memory_set_data_handle, (void *, void *))                                               \
    X(int, post_ops_create, (void **))                                                             \
    X(int, post_ops_append_sum,                                                                    \
      (void *, float, int32_t, int)) /* version 2 reads only the first two */                      \
    X(int, primitive_attr_create, (void **))                                                       \
    X(int, primitive_attr_set_post_ops, (void *, const void *))                                    \
    X(int, reorder_primitive_desc_create,                                                          \
      (void **, const void *, void *, const void *, void *, void *))                               \
    X(int, primitive_desc_query, (const void *, int, int, void *))                                 \
    X(const void *, primitive_desc_query_md, (const void *, int, int))                             \
    X(int, primitive_create, (void **, const void *))                                              \
    X(int, primitive_execute, (const void *, void *, int, const struct argument *))
#define FUNCTIONS_OF_2(X)                                                                          \
    X(int, memory_desc_init_by_tag, (void *, int, const int64_t *, int, int))                      \
    X(int, memory_desc_init_by_strides, (void *, int, const int64_t *, int, const int64_t *))      \
    X(int, matmul_desc_init, (void *, const void *, const void *, const void *, const void *))     \
    X(int, primitive_desc_create, (void **, const void *, const void *, void *, const void *))
#define FUNCTIONS_OF_3(X)                                                                          \
    X(int, memory_desc_create_with_tag, (void **, int, const int64_t *, int, int))                 \
    X(int, memory_desc_create_with_strides, (void **, int, const int64_t *, int, const int64_t *)) \
    X(int, matmul_primitive_desc_create,                                                           \
      (void **, void *, const void *, const void *, const void *, const void *, const void *))

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member
#define DECLARE(result, name, parameters) result(*name) parameters;

static struct {
    void *library, *engine, *stream;
    int major, minor;
    FUNCTIONS_OF_BOTH(DECLARE) FUNCTIONS_OF_2(DECLARE) FUNCTIONS_OF_3(DECLARE)
} dnnl;

/* A primitive with its arguments: the source, the result, and for a matmul the weights. */
struct step {
    void *primitive;
    struct argument arguments[3];
};

struct matmul {
    struct step step;
    struct ring weights; /* until they are reordered, `bytes` is the room for all copies */
    const char *kernel;
    double pack_ns;
};

struct adapter_matmuls {
    struct matmul down, up;
};

struct state {
    const struct linear *linear;
    unsigned roles;
    bool is_bf16;
    struct step round_x; /* to bf16, which its matmul needs of both operands */
    struct matmul base;
    struct adapter_matmuls adapter, lone_adapter;
    float *low_rank, *scaled_b; /* x Aᵀ, and s B */
    uint16_t *bf16_x;
};

static bool load(const struct topology *topology, struct error *error)
{
    const char *const named = getenv(LIBRARY_VARIABLE);
    const bool is_named = named && *named;
    dnnl.library = foreign_open(is_named ? named : "libdnnl.so.3", RTLD_NOW | RTLD_LOCAL, topology);
    if (!dnnl.library && !is_named)
        dnnl.library = foreign_open("libdnnl.so.2", RTLD_NOW | RTLD_LOCAL, topology);
    if (!dnnl.library)
        return FAIL(error,
                    "cannot load oneDNN (%.200s): install libdnnl2 or libdnnl3 (Debian, Ubuntu) or "
                    "onednn (Fedora), or set " LIBRARY_VARIABLE " to its libdnnl.so",
                    dlerror());

#define BIND(result, name, parameters) &&foreign_bind(dnnl.library, &dnnl.name, "dnnl_" #name)
    if (true FUNCTIONS_OF_BOTH(BIND) &&
        ((true FUNCTIONS_OF_3(BIND)) || (true FUNCTIONS_OF_2(BIND)))) {
        dnnl.major = dnnl.version()[0];
        dnnl.minor = dnnl.version()[1];
    }
    if (dnnl.major != 2 && dnnl.major != 3)
        return FAIL(error, "this library is not oneDNN 2 or 3: set " LIBRARY_VARIABLE
                           " to a libdnnl.so that is");
    return (!dnnl.engine_create(&dnnl.engine, DNNL_CPU, 0) &&
            !dnnl.stream_create(&dnnl.stream, dnnl.engine, DNNL_IN_ORDER)) ||
           FAIL(error, "this oneDNN cannot run on the CPU: install a build that can");
}

static bool use_threads(const struct topology *topology, size_t count, struct error *error)
{
    return foreign_pin_openmp(dnnl.library, topology, count) || count == 1 ||
           FAIL(error, "this oneDNN is not built with OpenMP, so its threads cannot be pinned: "
                       "drop --threads");
}

/* Of a matrix with these strides, or for 0 in whichever layout the matmul likes best. */
static const void *describe_matrix(size_t rows, size_t columns, int type, size_t row_stride,
                                   size_t column_stride)
{
    const int64_t dims[DNNL_MAX_DIMS] = {(int64_t)rows, (int64_t)columns};
    const int64_t strides[DNNL_MAX_DIMS] = {(int64_t)row_stride, (int64_t)column_stride};
    void *descriptor = dnnl.major == 2 ? calloc(1, DESCRIPTOR_BYTES) : NULL;
    if (dnnl.major == 2 && row_stride == 0)
        dnnl.memory_desc_init_by_tag(descriptor, 2, dims, type, DNNL_ANY_LAYOUT);
    else if (dnnl.major == 2)
        dnnl.memory_desc_init_by_strides(descriptor, 2, dims, type, strides);
    else if (row_stride == 0)
        dnnl.memory_desc_create_with_tag(&descriptor, 2, dims, type, DNNL_ANY_LAYOUT);
    else
        dnnl.memory_desc_create_with_strides(&descriptor, 2, dims, type, strides);
    return descriptor;
}

/* A matrix in memory. oneDNN takes no const pointers, even for what it only reads. */
struct tensor {
    const void *descriptor;
    union {
        const void *readable;
        void *data;
    };
};

static struct tensor dense_tensor(size_t rows, size_t columns, int type, const void *data)
{
    return (struct tensor){describe_matrix(rows, columns, type, columns, 1), {data}};
}

static bool set_argument(struct argument *argument, int kind, struct tensor tensor)
{
    argument->kind = kind;
    return !dnnl.memory_create(&argument->memory, tensor.descriptor, dnnl.engine, tensor.data);
}

static bool make_step(struct step *step, const void *plan, struct tensor source,
                      struct tensor result)
{
    return !dnnl.primitive_create(&step->primitive, plan) &&
           set_argument(&step->arguments[0], DNNL_SOURCE, source) &&
           set_argument(&step->arguments[1], DNNL_RESULT, result);
}

static bool make_reorder(struct step *step, struct tensor from, struct tensor to)
{
    void *plan;
    return !dnnl.reorder_primitive_desc_create(&plan, from.descriptor, dnnl.engine, to.descriptor,
                                               dnnl.engine, NULL) &&
           make_step(step, plan, from, to);
}

/* On the CPU a call has ended when it returns. Verification shows one that failed. */
static void run(const struct step *step)
{
    dnnl.primitive_execute(step->primitive, dnnl.stream, step->arguments[2].memory ? 3 : 2,
                           step->arguments);
}

/* result = source Mᵀ, or += if it `adds`. M is outputs x depth. */
struct product {
    size_t outputs, depth;
    int type; /* of the source and of the reordered M */
    const void *source;
    struct loraprof_matrix m;
    float *result;
    bool adds;
};

/* oneDNN's primitive descriptor, or NULL. */
static void *plan_matmul(const struct product *product, struct tensor source, struct tensor result)
{
    const void *const weights =
        describe_matrix(product->depth, product->outputs, product->type, 0, 0);
    _Alignas(max_align_t) char operation[DESCRIPTOR_BYTES];
    void *attributes, *post_ops, *plan = NULL;
    if (dnnl.primitive_attr_create(&attributes) || dnnl.post_ops_create(&post_ops) ||
        (product->adds && dnnl.post_ops_append_sum(post_ops, 1, 0, 0)) ||
        dnnl.primitive_attr_set_post_ops(attributes, post_ops))
        return NULL;
    const bool failed =
        dnnl.major == 3
            ? dnnl.matmul_primitive_desc_create(&plan, dnnl.engine, source.descriptor, weights,
                                                NULL, result.descriptor, attributes)
            : dnnl.matmul_desc_init(operation, source.descriptor, weights, NULL,
                                    result.descriptor) ||
                  dnnl.primitive_desc_create(&plan, operation, attributes, dnnl.engine, NULL);
    return failed ? NULL : plan;
}

static bool reorder_weights(const struct state *state, struct matmul *matmul,
                            const struct product *product, const void *layout, struct error *error)
{
    const struct clock *const clock = state->linear->setup->platform->clock;
    const size_t bytes = dnnl.memory_desc_get_size(layout);
    const size_t copies =
        size_min(matmul->weights.count, matmul->weights.bytes / size_round_up(bytes, CACHE_LINE));
    if (copies == 0)
        return FAIL(error, "oneDNN %d.%d pads these weights more than expected: report this",
                    dnnl.major, dnnl.minor);
    ring_lay_out(&matmul->weights, &(struct arena){.base = ring_first(&matmul->weights)}, bytes,
                 copies);

    const struct tensor plain = {describe_matrix(product->depth, product->outputs, DNNL_F32,
                                                 product->m.column_stride, product->m.row_stride),
                                 {product->m.data}};
    const struct tensor reordered = {layout, {ring_first(&matmul->weights)}};
    struct step reorder = {0};
    if (!make_reorder(&reorder, plain, reordered) ||
        !set_argument(&matmul->step.arguments[2], DNNL_WEIGHTS, reordered))
        return FAIL(error, "oneDNN cannot reorder these weights: try a newer version");
    const int64_t start = clock_now(clock);
    run(&reorder);
    matmul->pack_ns = (double)(clock_now(clock) - start);
    ring_replicate(&matmul->weights);
    return true;
}

/* Its reference kernels are plain loops, which would say nothing of oneDNN's speed. */
static bool make_matmul(const struct state *state, struct matmul *matmul, struct product product,
                        struct error *error)
{
    const size_t batch = state->linear->problem->batch;
    const struct tensor source = dense_tensor(batch, product.depth, product.type, product.source);
    const struct tensor result = dense_tensor(batch, product.outputs, DNNL_F32, product.result);
    const void *const plan = plan_matmul(&product, source, result);
    if (!plan || dnnl.primitive_desc_query(plan, DNNL_QUERY_KERNEL, 0, &matmul->kernel) ||
        text_starts_with(matmul->kernel, "ref") || !make_step(&matmul->step, plan, source, result))
        return FAIL(error, "oneDNN %d.%d has no fast %s", dnnl.major, dnnl.minor,
                    product.type == DNNL_BF16 ? "bf16 matmul for this CPU: choose --dtype f32"
                                              : "matmul for this CPU: try a newer version");
    return reorder_weights(state, matmul, &product,
                           dnnl.primitive_desc_query_md(plan, DNNL_QUERY_WEIGHTS, 0), error);
}

static bool make_base(struct state *state, struct error *error)
{
    const struct linear *const linear = state->linear;
    const struct problem *const problem = linear->problem;
    const struct product product = {problem->out,
                                    problem->in,
                                    state->is_bf16 ? DNNL_BF16 : DNNL_F32,
                                    state->is_bf16 ? (void *)state->bf16_x : linear->x,
                                    linear_w(linear),
                                    linear->y,
                                    .adds = false};
    return make_matmul(state, &state->base, product, error) &&
           (!state->is_bf16 ||
            make_reorder(&state->round_x,
                         dense_tensor(problem->batch, problem->in, DNNL_F32, linear->x),
                         dense_tensor(problem->batch, problem->in, DNNL_BF16, state->bf16_x)) ||
            FAIL(error, "oneDNN cannot round x to bf16 on this CPU: choose --dtype f32"));
}

static bool make_adapter(struct state *state, struct adapter_matmuls *adapter, enum row_role role,
                         struct error *error)
{
    const struct linear *const linear = state->linear;
    const struct problem *const problem = linear->problem;
    const struct product down = {
        problem->rank,   problem->in,  DNNL_F32, linear->x, linear_adapter(linear).a,
        state->low_rank, .adds = false};
    const struct product up = {problem->out,
                               problem->rank,
                               DNNL_F32,
                               state->low_rank,
                               row_major(state->scaled_b, problem->rank),
                               linear->y,
                               .adds = true};
    return !(state->roles & 1u << role) || (make_matmul(state, &adapter->down, down, error) &&
                                            make_matmul(state, &adapter->up, up, error));
}

/*
 * A layout's size is known only once oneDNN is loaded, so this leaves room for the most padding.
 * Padded copies of a low rank are cut off at several times the cache's size, which is still cold.
 */
static void lay_out_matmul(const struct linear *linear, struct matmul *matmul, size_t outputs,
                           size_t depth, size_t element_bytes, size_t copies, struct arena *arena)
{
    enum { MOST_PADDING = 64, MOST_CACHES = 6 };
    const size_t one =
        size_round_up(outputs, MOST_PADDING) * size_round_up(depth, MOST_PADDING) * element_bytes;
    const size_t bytes =
        size_max(one, size_min(copies * one, MOST_CACHES * linear->setup->platform->cache_bytes));
    matmul->weights = (struct ring){arena_take(arena, 1, bytes), bytes, .count = copies};
}

static void lay_out_adapter(const struct state *state, struct adapter_matmuls *adapter,
                            enum row_role role, struct arena *arena)
{
    const struct problem *const problem = state->linear->problem;
    const size_t copies = linear_adapter_copies(state->linear, &onednn_provider, role);
    if (!(state->roles & 1u << role))
        return;
    lay_out_matmul(state->linear, &adapter->down, problem->rank, problem->in, sizeof(float), copies,
                   arena);
    lay_out_matmul(state->linear, &adapter->up, problem->out, problem->rank, sizeof(float), copies,
                   arena);
}

static void lay_out(void *own, struct linear *linear, unsigned roles, struct arena *arena)
{
    struct state *const state = own;
    const struct problem *const problem = linear->problem;
    *state = (struct state){linear, roles, .is_bf16 = problem->dtype == DTYPE_BF16};
    state->low_rank = arena_take(arena, problem->batch * problem->rank, sizeof(float));
    state->scaled_b = arena_take(arena, problem->out * problem->rank, sizeof(float));
    state->bf16_x =
        arena_take(arena, state->is_bf16 * problem->batch * problem->in, sizeof(uint16_t));
    lay_out_adapter(state, &state->adapter, RUNS_WHOLE, arena);
    lay_out_adapter(state, &state->lone_adapter, RUNS_ADAPTER, arena);
    const size_t weight_bytes = state->is_bf16 ? sizeof(uint16_t) : sizeof(float);
    if (linear_reads_w(linear, roles))
        lay_out_matmul(linear, &state->base, problem->out, problem->in, weight_bytes,
                       ring_copies(linear->setup, problem->in * problem->out * weight_bytes),
                       arena);
}

static bool prepare(void *own, struct error *error)
{
    struct state *const state = own;
    const struct linear *const linear = state->linear;
    const struct topology *const topology = linear->setup->platform->topology;
    for (size_t i = 0; i < linear->problem->out * linear->problem->rank; i++)
        state->scaled_b[i] = problem_scale(linear->problem) * linear->b[i];
    return load(topology, error) && use_threads(topology, linear->problem->threads, error) &&
           (!linear_reads_w(linear, state->roles) || make_base(state, error)) &&
           make_adapter(state, &state->adapter, RUNS_WHOLE, error) &&
           make_adapter(state, &state->lone_adapter, RUNS_ADAPTER, error);
}

static void multiply(struct matmul *matmul)
{
    if (matmul->weights.count > 1)
        dnnl.memory_set_data_handle(matmul->step.arguments[2].memory, ring_next(&matmul->weights));
    run(&matmul->step);
}

static void call_adapter(void *own, const struct variant *variant)
{
    struct state *const state = own;
    struct adapter_matmuls *const adapter =
        variant->implementation->role == RUNS_ADAPTER ? &state->lone_adapter : &state->adapter;
    multiply(&adapter->down);
    multiply(&adapter->up);
}

static void call_base(void *own, const struct variant *variant)
{
    (void)variant;
    struct state *const state = own;
    if (state->is_bf16)
        run(&state->round_x);
    multiply(&state->base);
}

static void call_layer(void *state, const struct variant *variant)
{
    call_base(state, variant);
    call_adapter(state, variant);
    linear_apply_gains(((struct state *)state)->linear);
}

static void read_weights(const void *own, bool is_merged, size_t first, size_t count, float *rows)
{
    (void)is_merged;
    const struct linear *const linear = ((const struct state *)own)->linear;
    matrix_copy(from_row(linear_w(linear), first), count, linear->problem->in, rows);
    rounding_round_to_bf16(rows, count * linear->problem->in, rows);
}

static void describe(const void *own, const struct variant *variant, struct variant_facts *facts)
{
    const struct state *const state = own;
    const enum row_role role = variant->implementation->role;
    const struct adapter_matmuls *const adapter =
        role == RUNS_ADAPTER ? &state->lone_adapter : &state->adapter;
    const struct matmul *const matmuls[] = {&state->base, &adapter->down, &adapter->up};
    const size_t first = !linear_reads_w(state->linear, 1u << role);
    text_format(facts->kernel, sizeof facts->kernel, "oneDNN %d.%d %s", dnnl.major, dnnl.minor,
                matmuls[first]->kernel);
    facts->pack_ns = 0;
    for (size_t i = first; i < (linear_reads_adapter(1u << role) ? COUNT_OF(matmuls) : 1); i++) {
        facts->weight_bytes += (double)matmuls[i]->weights.bytes;
        facts->pack_ns += matmuls[i]->pack_ns;
    }
    /* It multiplies bf16 with AVX-512 BF16 or AMX, which beat the peak that we measure. */
    facts->has_unknown_peak = facts->dtype == DTYPE_BF16;
}

static const struct implementation rows[] = {
    LINEAR_ROW(onednn_provider, IN_FORWARD, "onednn", "oneDNN, two matmuls", RUNS_WHOLE,
               IMPL_ON_REQUEST, call_adapter),
    LINEAR_ROW(onednn_provider, IN_LAYER | IN_DORA, "onednn", "oneDNN + adapter", RUNS_WHOLE,
               IMPL_ON_REQUEST, call_layer),
    LINEAR_ROW(onednn_provider, IN_LAYER, "onednn-base", "oneDNN, no adapter", RUNS_BASE,
               IMPL_ON_REQUEST, call_base),
    LINEAR_ROW(onednn_provider, IN_DORA, "onednn-base", "oneDNN, no adapter", RUNS_BASE, IMPL_PROBE,
               call_base),
    LINEAR_ROW(onednn_provider, IN_LAYER | IN_DORA, "onednn-adapter", "oneDNN, adapter alone",
               RUNS_ADAPTER, IMPL_PROBE, call_adapter),
};

static const struct linear_provider hooks = {
    rows,
    COUNT_OF(rows),
    sizeof(struct state),
    1 << DTYPE_F32 | 1 << DTYPE_BF16,
    .lay_out = lay_out,
    .prepare = prepare,
    .read_weights = read_weights,
    .round_inputs = linear_round_inputs_to_bf16,
    .describe = describe,
};

const struct provider onednn_provider = {"onednn", "oneDNN", .is_external = true, .linear = &hooks};
