/*
 * Counts what each of 16 threads does, by running their shares in turn. An element of a result
 * costs the same as its neighbours, so a share's multiply-adds follow from the elements it changes.
 */
#include <math.h>

#include "base/random.h"
#include "base/sizes.h"
#include "kernels/pack.h"
#include "support/check.h"

enum { THREADS = 16, IN = 512, OUT = 768, MOST_RANK = 64, MOST_BATCH = 48 };

static float x[MOST_BATCH * IN], y[MOST_BATCH * OUT], dx[MOST_BATCH * IN];
static float h[2 * MOST_BATCH * MOST_RANK], noise[OUT * IN];
static float adapter_data[MOST_RANK * (IN + OUT + PANEL)], gradients[COUNT_OF(adapter_data)];
static float scratch[1 << 18], before[COUNT_OF(adapter_data)];

static const struct shape {
    size_t rank, batch;
} shapes[] = {{16, 1}, {64, 1}, {4, 4}, {1, 16}, {16, 16}, {8, 48}};

static struct loraprof_adapter make_adapter(size_t rank)
{
    const struct loraprof_adapter adapter = {IN, OUT, rank, 1, adapter_data};
    struct random random = {rank};
    random_fill(&random, noise, COUNT_OF(noise), 1);
    random_fill(&random, x, COUNT_OF(x), 1);
    random_fill(&random, y, COUNT_OF(y), 1);
    loraprof_adapter_pack(&adapter, (struct loraprof_matrix){noise, IN, 1},
                          (struct loraprof_matrix){noise, rank, 1});
    memset(h, 0, sizeof h);
    return adapter;
}

static struct loraprof_context thread(size_t index)
{
    const struct loraprof_context context = {loraprof_default_settings(loraprof_isa_best()), index,
                                             THREADS, scratch};
    require(loraprof_scratch_bytes(&context.settings, MOST_RANK) <= sizeof scratch);
    return context;
}

static size_t changed(const float *now, const float *earlier, size_t count)
{
    size_t changes = 0;
    for (size_t i = 0; i < count; i++)
        changes += now[i] != earlier[i];
    return changes;
}

/* Every thread's call changes exactly a sixteenth of `work` elements of the result. */
#define ASSERT_SHARED(call, result, work)                                                          \
    for (size_t index = 0; index < THREADS; index++) {                                             \
        const struct loraprof_context context = thread(index);                                     \
        memcpy(before, result, sizeof(result));                                                    \
        call;                                                                                      \
        assert_int_equal(changed(result, before, COUNT_OF(result)), (work) / THREADS);             \
    }

/* A kernel that read A after this would give NaN. */
static void spoil_a(const struct loraprof_adapter *adapter)
{
    for (size_t i = 0; i < adapter->rank * pack_a(adapter, LORAPROF_F32).rank_stride; i++)
        adapter_data[i] = NAN;
}

static void assert_finite(const float *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        require(isfinite(values[i]));
}

TEST(each_thread_does_a_sixteenth_of_a_layer_with_its_adapter)
{
    static float packed[OUT * IN];
    const struct loraprof_weights weights = {IN, OUT, LORAPROF_Q4_0, packed};
    for (const struct shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
        const struct loraprof_adapter adapter = make_adapter(shape->rank);
        const struct loraprof_low_rank step = {&adapter, .batch = shape->batch, x, h};
        loraprof_weights_pack(&weights, (struct loraprof_matrix){noise, IN, 1});
        ASSERT_SHARED(loraprof_shrink(&context, &step), h, shape->batch * shape->rank)
        spoil_a(&adapter);
        ASSERT_SHARED(loraprof_expand(&context, &step, y), y, shape->batch * OUT)
        ASSERT_SHARED(loraprof_layer_expand(&context, &weights, &step, NULL, y), y,
                      shape->batch * OUT)
        assert_finite(y, COUNT_OF(y));
    }
}

TEST(each_thread_does_a_sixteenth_of_a_backward_pass_at_any_rank)
{
    for (const struct shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
        const struct loraprof_adapter adapter = make_adapter(shape->rank);
        struct loraprof_backward step = {gradients, 1, shape->batch, x, y, dx};
        memset(gradients, 0, sizeof gradients);
        memset(dx, 0, sizeof dx);
        ASSERT_SHARED(loraprof_backward_shrink(&context, &adapter, &step, h), h,
                      2 * shape->batch * shape->rank)
        ASSERT_SHARED(loraprof_backward_expand(&context, &adapter, &step, h), dx, shape->batch * IN)
        spoil_a(&adapter);
        step.dx = NULL;
        ASSERT_SHARED(loraprof_backward_expand(&context, &adapter, &step, h), gradients,
                      shape->rank * (IN + OUT))
        assert_finite(gradients, COUNT_OF(gradients));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_thread_does_a_sixteenth_of_a_layer_with_its_adapter),
        cmocka_unit_test(each_thread_does_a_sixteenth_of_a_backward_pass_at_any_rank),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
