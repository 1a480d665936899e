#include "features/train/work.h"

/*
 * A slice is large enough to run at the whole operation's speed, and to overflow a cache where that
 * does. The multiply-adds are for each thread.
 */
#define MATMUL_MULTIPLY_ADDS 2e9
#define ATTENTION_MULTIPLY_ADDS 0.5e9
#define ADAPTER_MULTIPLY_ADDS 0.5e9
enum {
    MOST_ROWS = 1024,
    MOST_ATTENDED_TOKENS = 2048,
    MOST_WEIGHTS = 16 << 20,
    MOST_ELEMENTS = 4 << 20,
    MOST_LOGITS =
        17 << 20, /* over 32 MiB in bf16, from which malloc() maps fresh pages each time */
    MOST_PARAMETER_TENSORS = 256,
};

struct walk {
    const struct train_step *step;
    work_visitor *visit;
    void *context;
};

static bool has(const struct walk *walk, enum block_feature feature)
{
    return walk->step->design.features & feature;
}

static double blocks_of(const struct walk *walk)
{
    return (double)walk->step->model->sizes[SIZE_BLOCKS];
}

static double reach(const struct walk *walk, enum block_point point)
{
    return (double)train_step_reach(walk->step, point);
}

static size_t at_most(size_t count, double most)
{
    return (size_t)fmax(1, fmin((double)count, most));
}

/* PyTorch's activations are bf16 on a model in bf16. */
static struct problem problem_of(const struct walk *walk, size_t rows, size_t width)
{
    return (struct problem){.out = width,
                            .batch = rows,
                            .adapters = 1,
                            .threads = walk->step->threads,
                            .dtype = walk->step->dtype == DTYPE_BF16 ? DTYPE_BF16 : DTYPE_F32};
}

/* The work's counts are of whole operations, each of which is so many slices. */
static void emit(const struct walk *walk, struct train_work work, double slices)
{
    work.slices[PASS_FORWARD] *= slices;
    work.slices[PASS_BACKWARD] *= slices;
    work.recomputed *= walk->step->checkpoints ? slices : 0;
    if (work.slices[PASS_FORWARD] > 0)
        walk->visit(walk->context, &work);
}

/* Experts share the tokens evenly. */
static size_t rows_for(const struct walk *walk, double per_token, size_t count)
{
    return (size_t)ceil((double)train_step_rows(walk->step) * per_token / (double)count);
}

static size_t halved(size_t size)
{
    return size_round_up(size_divide_up(size, 2), LARGEST_BLOCK);
}

/* Checkpointing stops once it has all that the block saves, and the last matmul saves nothing. */
static bool is_recomputed(const struct walk *walk, const struct model_layer *layer)
{
    return !layer->gives_logits &&
           (block_places_of(layer) != PLACE_MLP_OUTPUT || layer->role == ROLE_EXPERT ||
            has(walk, NORM_AFTER | RESIDUAL_DROPOUT) || train_step_adapts(walk->step, layer));
}

static void visit_frozen(const struct walk *walk, const struct model_layer *layer, enum dtype dtype,
                         size_t modules)
{
    const size_t rows = rows_for(walk, (double)layer->per_token, layer->count);
    struct problem slice = problem_of(walk, size_min(rows, MOST_ROWS), layer->out);
    slice.in = layer->in;
    slice.dtype = dtype;
    const double most =
        fmin(MOST_WEIGHTS, MATMUL_MULTIPLY_ADDS * (double)slice.threads / (double)slice.batch);
    while ((double)(slice.in * slice.out) > most)
        *(slice.in > slice.out ? &slice.in : &slice.out) = halved(size_max(slice.in, slice.out));

    const double reached = reach(walk, block_point_before(block_places_of(layer)));
    struct train_work work = {&frozen_op,
                              slice,
                              {PART_FORWARD, PART_BACKWARD},
                              {1, reached / blocks_of(walk)},
                              is_recomputed(walk, layer)};
    if (layer->gives_logits)
        work = (struct train_work){
            &frozen_op, slice, {PART_HEAD, PART_HEAD}, .slices = {1, reached > 0}};
    emit(walk, work,
         (double)modules * (double)rows * (double)(layer->in * layer->out) /
             (double)(slice.batch * slice.in * slice.out));
}

static void visit_layers(const struct walk *walk)
{
    const struct model *const model = walk->step->model;
    for (const struct model_layer *layer = model->layers;
         layer < model->layers + model->layer_count; layer++) {
        if (layer->per_token == 0 || !(layer->gives_logits || block_places_of(layer)))
            continue;
        const struct type_shares shares = layer_type_shares(walk->step->choice, model, layer);
        for (size_t i = 0; i < shares.count; i++)
            visit_frozen(walk, layer, shares.of[i].type.dtype, shares.of[i].modules);
    }
}

static void visit_adapted(const struct walk *walk, const struct adapter_module *module)
{
    const size_t rows = rows_for(walk, module->per_token, module->count);
    const size_t rank = train_step_rank(walk->step, module);
    const double width = (double)(module->in + module->out);
    const double most =
        fmin(2 * MOST_ELEMENTS, ADAPTER_MULTIPLY_ADDS * (double)walk->step->threads / (double)rank);
    struct train_work work = {&adapter_op,
                              problem_of(walk, at_most(rows, most / width), module->out),
                              {PART_ADAPTER_FORWARD, PART_ADAPTER_BACKWARD},
                              {1, 1},
                              module->role != ROLE_HEAD};
    work.problem.in = module->in;
    work.problem.rank = rank;
    work.problem.details.block.has_dropout = walk->step->adapter->has_dropout;
    const double slices = (double)module->count * (double)rows / (double)work.problem.batch;
    const double with_dx = train_step_share_with_dx(walk->step, module);
    emit(walk, work, slices * (1 - with_dx));
    work.problem.details.with_dx = true;
    emit(walk, work, slices * with_dx);
}

/* Its tensors are timed at their mean size, rounded so that like adapters share the case. */
static void visit_adapter(const struct walk *walk)
{
    const struct adapter *const adapter = walk->step->adapter;
    double parameters = 0, tensors = 0;
    for (const struct adapter_module *module = adapter->modules;
         module < adapter->modules + adapter->module_count; module++) {
        if (module->per_token <= 0)
            continue;
        visit_adapted(walk, module);
        tensors += 2 * (double)module->count;
        parameters += (double)adapter_module_parameters_at(module, walk->step->rank);
    }
    const double size = fmin(MOST_ELEMENTS, exp2(round(log2(parameters / tensors))));
    struct problem slice =
        problem_of(walk, at_most(MOST_PARAMETER_TENSORS, MOST_ELEMENTS / size), (size_t)size);
    slice.dtype = DTYPE_F32;
    emit(walk, (struct train_work){&adamw_op, slice, {PART_ADAMW}, .slices = {1}},
         parameters / (size * (double)slice.batch));
}

/*
 * Sequences are timed as more KV heads. Threads each get a group of heads, if the model has so
 * many.
 */
static void visit_attention(const struct walk *walk)
{
    const struct train_step *const step = walk->step;
    const size_t *const sizes = step->model->sizes, head_dim = sizes[SIZE_HEAD_DIM];
    const size_t tokens = size_min(step->tokens, MOST_ATTENDED_TOKENS);
    const size_t groups = step->sequences * sizes[SIZE_KV_HEADS];
    const double heads = ATTENTION_MULTIPLY_ADDS / (double)(tokens * tokens * head_dim);
    const size_t group = at_most(sizes[SIZE_HEADS] / sizes[SIZE_KV_HEADS], heads);
    const size_t timed_groups =
        size_min(groups, step->threads * at_most(MOST_ELEMENTS / (tokens * group * head_dim),
                                                 heads / (double)group));
    struct train_work work = {&attention_op,
                              problem_of(walk, tokens, timed_groups * group * head_dim),
                              {PART_ATTENTION, PART_ATTENTION},
                              {blocks_of(walk), reach(walk, AT_ATTENTION)},
                              blocks_of(walk)};
    work.problem.details.block =
        (struct block_details){timed_groups, head_dim, .is_bidirectional = has(walk, BIDIRECTIONAL),
                               has(walk, ATTENTION_DROPOUT)};
    emit(walk, work,
         pow((double)step->tokens / (double)tokens, 2) * (double)step->sequences *
             (double)sizes[SIZE_HEADS] / (double)(timed_groups * group));
}

/* An operation on rows of this width, of which each token has `per_token` in a block. */
struct row_work {
    const struct training_op *op;
    size_t width, per_token;
    enum block_point point;
    struct block_details details;
};

static void visit_rows(const struct walk *walk, struct row_work row)
{
    const double rows = (double)train_step_rows(walk->step) * (double)row.per_token;
    struct train_work work = {
        row.op,
        problem_of(walk, at_most((size_t)rows, MOST_ELEMENTS / (double)row.width), row.width),
        {PART_ELEMENTWISE, PART_ELEMENTWISE},
        {blocks_of(walk), reach(walk, row.point)},
        blocks_of(walk)};
    work.problem.details.block = row.details;
    emit(walk, work, rows / (double)work.problem.batch);
}

static void visit_elementwise(const struct walk *walk)
{
    const struct train_step *const step = walk->step;
    const size_t *const sizes = step->model->sizes, head_dim = sizes[SIZE_HEAD_DIM];
    const size_t heads = sizes[SIZE_HEADS] + sizes[SIZE_KV_HEADS], hidden = sizes[SIZE_HIDDEN];
    const struct block_details norm = {.norm = step->design.norm,
                                       .has_dropout = has(walk, RESIDUAL_DROPOUT)};
    if (has(walk, NORM_BEFORE))
        visit_rows(walk, (struct row_work){&norm_op, hidden, 1, AT_INPUT, norm});
    if (has(walk, NORM_BEFORE) && !has(walk, PARALLEL_MLP))
        visit_rows(walk, (struct row_work){&norm_op, hidden, 1, AT_MLP, norm});
    if (has(walk, NORM_AFTER)) {
        visit_rows(walk, (struct row_work){&norm_op, hidden, 1, AFTER_ATTENTION, norm});
        visit_rows(walk, (struct row_work){&norm_op, hidden, 1, AT_OUTPUT, norm});
    }
    if (has(walk, QK_NORM))
        visit_rows(walk, (struct row_work){&norm_op, head_dim, heads, AT_ATTENTION, norm});
    if (!has(walk, NO_ROPE) && head_dim % 2 == 0)
        visit_rows(walk, (struct row_work){&rope_op, heads * head_dim, 1, AT_ATTENTION,
                                           .details.head_dim = head_dim});
    visit_rows(walk, (struct row_work){&activation_op, train_step_mlp_width(step), 1, AT_ACTIVATION,
                                       .details.activation = step->design.activation});
}

static void visit_loss(const struct walk *walk)
{
    const struct model_layer *const head = train_step_head(walk->step);
    const size_t rows = train_step_rows(walk->step);
    if (!head)
        return;
    const struct problem slice = problem_of(
        walk, at_most(rows, fmax(MOST_LOGITS / (double)head->out, (double)walk->step->threads)),
        head->out);
    emit(walk, (struct train_work){&loss_op, slice, {PART_HEAD}, .slices = {1}},
         (double)rows / (double)slice.batch);
}

void train_step_visit(const struct train_step *step, work_visitor *visit, void *context)
{
    const struct walk walk = {step, visit, context};
    visit_layers(&walk);
    visit_attention(&walk);
    visit_elementwise(&walk);
    visit_loss(&walk);
    visit_adapter(&walk);
}
