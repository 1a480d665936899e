#include "kernels/pointwise.h"

#include "kernels/norms.h"
#include "kernels/tiling.h"

enum { MAX_STEPS = 3 };

/* The first step reads x, and the others work in place. Those with two inputs take y, then z. */
static const struct recipe {
    enum map_kind fused;
    unsigned step_count;
    enum map_kind steps[MAX_STEPS];
} recipes[POINTWISE_COUNT] = {
    [POINTWISE_RELU_ADD] = {MAP_RELU_ADD, 2, {MAP_ADD, MAP_RELU}},
    [POINTWISE_ADD_MUL] = {MAP_ADD_MUL, 2, {MAP_ADD, MAP_MULTIPLY}},
    [POINTWISE_MUL_ADD] = {MAP_MUL_ADD, 2, {MAP_MULTIPLY, MAP_ADD}},
    [POINTWISE_SIGMOID_MUL] = {MAP_SIGMOID_MUL, 2, {MAP_SIGMOID, MAP_MULTIPLY}},
    [POINTWISE_TANH_SCALE] = {MAP_TANH_SCALE, 2, {MAP_TANH, MAP_SCALE}},
    [POINTWISE_ADD_RELU_MUL] = {MAP_ADD_RELU_MUL, 3, {MAP_ADD, MAP_RELU, MAP_MULTIPLY}},
};

size_t pointwise_scratch_bytes(enum pointwise_operation operation, size_t rows, size_t columns)
{
    if (operation == POINTWISE_BATCH_NORM)
        return columns * sizeof(float);
    return operation == POINTWISE_LAYER_NORM ? rows * sizeof(float) : 0;
}

static void run_steps(const struct loraprof_context *context, const struct pointwise *work,
                      const enum map_kind *steps, size_t count)
{
    const struct family *const family = family_of(context->settings.isa);
    const struct span share = tiling_share_floats(context, work->rows * work->columns);
    struct map map = {work->out, {work->x, work->y, work->z}, .factor = work->factor};
    for (size_t i = 0; i < count; i++) {
        family->maps[steps[i]](&map, share.first, share.end);
        map.in[0] = work->out;
        if (steps[i] == MAP_ADD || steps[i] == MAP_MULTIPLY)
            map.in[1] = work->z;
    }
}

void pointwise_fused(const struct loraprof_context *context, const struct pointwise *work)
{
    if (work->operation == POINTWISE_BATCH_NORM)
        norms_batch_fused(context, work);
    else if (work->operation == POINTWISE_LAYER_NORM)
        norms_layer_fused(context, work);
    else
        run_steps(context, work, &recipes[work->operation].fused, 1);
}

void pointwise_separate(const struct loraprof_context *context, const struct pointwise *work)
{
    const struct recipe *const recipe = &recipes[work->operation];
    if (work->operation == POINTWISE_BATCH_NORM)
        norms_batch_separate(context, work);
    else if (work->operation == POINTWISE_LAYER_NORM)
        norms_layer_separate(context, work);
    else
        run_steps(context, work, recipe->steps, recipe->step_count);
}
