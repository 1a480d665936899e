/* The kernels of loraprof/training.h. interop/train.sh holds PyTorch to the same references. */
#include <stdlib.h>

#include "engine/case.h"
#include "support/check.h"
#include "workloads/instance.h"
#include "workloads/training/op.h"

static struct topology topology;
static struct platform platform = {.topology = &topology, .cache_bytes = 32 * KIB};
static struct error error;

/* Each is verified again after some calls, as it is when it is timed. */
static void check_op(const struct training_op *op, struct problem problem)
{
    static const struct real_module no_module;
    static struct instance instance;
    struct variant variants[MAX_VARIANTS];
    size_t count = 0;
    for (enum loraprof_isa isa = 0; isa < LORAPROF_ISA_COUNT; isa++)
        for (enum pass pass = 0; loraprof_isa_supported(isa) && pass < PASS_COUNT; pass++)
            if (training_op_row(op, &our_provider, pass))
                variants[count++] = (struct variant){training_op_row(op, &our_provider, pass),
                                                     .settings = loraprof_default_settings(isa)};
    platform.clock = &system_clock;
    if (!topology.cpu_count)
        require(topology_read(&topology, &error));
    problem.threads = size_min(size_max(problem.threads, 1), topology.cpu_count);
    require(instance_open(&instance, &op->workload,
                          &(struct setup){&platform, &problem, variants, count, .real = &no_module},
                          &error));
    for (size_t i = 0; i < 2 * count; i++) {
        const struct variant *const variant = &variants[i % count];
        struct variant_facts facts;
        double figure;
        if (!instance_verify(&instance, variant, &facts, &figure, &error))
            fail_msg("%s, %s on %s: %s", case_title(&op->workload, &problem).text,
                     variant->implementation->name, facts.kernel, error.message);
        require(instance_time(&instance, variant, &(struct burst){0, 1, 1}, &figure, &error));
    }
    instance_close(&instance);
}

TEST(the_gradient_goes_through_weights_of_every_type)
{
    static const size_t shapes[][3] = {{1, 1, 1}, {19, 33, 3}, {300, 47, 26}};
    for (enum dtype dtype = 0; dtype < DTYPE_COUNT; dtype++)
        for (size_t i = 0; i < COUNT_OF(shapes); i++)
            check_op(&frozen_op, (struct problem){shapes[i][0], shapes[i][1], 0, shapes[i][2],
                                                  .threads = i, dtype, .cache = i == 2});
    /* Several blocks, each way. */
    for (enum dtype dtype = DTYPE_F32; dtype <= DTYPE_BF16; dtype++) {
        check_op(&frozen_op, (struct problem){1100, 21, 0, 2, .dtype = dtype});
        check_op(&frozen_op, (struct problem){20, 1601, 0, 2, .dtype = dtype});
    }
}

TEST(an_adapter_goes_forward_and_back)
{
    for (size_t i = 0; i < 4; i++)
        check_op(&adapter_op, (struct problem){70, 33, 5, 1 + 40 * i, .threads = 1 + i / 2,
                                               .details.with_dx = i % 2});
}

TEST(attention_is_right_at_any_length_and_head_size)
{
    /* tokens, KV heads, heads for each, head_dim */
    static const size_t shapes[][4] = {{1, 1, 1, 1}, {7, 2, 3, 6}, {64, 1, 1, 32}, {131, 1, 2, 20}};
    for (size_t i = 0; i < 2 * COUNT_OF(shapes); i++) {
        const size_t *const shape = shapes[i / 2];
        const struct problem problem = {
            .out = shape[1] * shape[2] * shape[3],
            .batch = shape[0],
            .threads = i % 3,
            .details.block = {shape[1], shape[3], .is_bidirectional = i % 2}};
        check_op(&attention_op, problem);
        if (shape[3] % 2 == 0)
            check_op(&rope_op, problem);
    }
}

TEST(the_steps_on_rows_are_right_at_any_width)
{
    static const size_t widths[] = {1, 15, 64, 1100};
    for (size_t i = 0; i < 4 * COUNT_OF(widths); i++) {
        const struct problem problem = {
            .out = widths[i / 4],
            .batch = 1 + i % 3,
            .threads = i % 3,
            .details.block = {.norm = i % NORM_KIND_COUNT, .activation = i % ACTIVATION_COUNT}};
        check_op(&norm_op, problem);
        check_op(&activation_op, problem);
        check_op(&loss_op, problem);
        check_op(&adamw_op, problem);
    }
}

enum { SEQUENCES = 2, TOKENS = 100, KV_HEADS = 2, HEAD_DIM = 8, GROUP = 2 };
enum { FLOATS = SEQUENCES * TOKENS * KV_HEADS * GROUP * HEAD_DIM };

struct tensors {
    float q[FLOATS], k[FLOATS], v[FLOATS], dy[FLOATS];
    float y[FLOATS], dq[FLOATS], dk[FLOATS], dv[FLOATS], log_sums[FLOATS];
};

static void attend(struct tensors *t, size_t sequences, size_t kv_heads, size_t threads)
{
    const struct loraprof_attention attention = {
        sequences, TOKENS, kv_heads * GROUP, kv_heads, HEAD_DIM, true,  t->q, t->k,
        t->v,      t->y,   t->log_sums,      t->dy,    t->dq,    t->dk, t->dv};
    struct loraprof_context context = {loraprof_default_settings(loraprof_isa_best()),
                                       .thread_count = threads};
    context.scratch = malloc(loraprof_training_scratch_bytes(&context.settings, HEAD_DIM));
    for (context.thread_index = 0; context.thread_index < threads; context.thread_index++)
        loraprof_attention(&context, &attention);
    for (context.thread_index = 0; context.thread_index < threads; context.thread_index++)
        loraprof_attention_backward(&context, &attention);
    free(context.scratch);
}

/* Where element i of one group's own tensor is in that of all the groups. */
static size_t place_of(size_t group, size_t i, size_t width)
{
    return ((group / KV_HEADS * TOKENS + i / width) * KV_HEADS + group % KV_HEADS) * width +
           i % width;
}

static void compare_group(const struct tensors *all, size_t group)
{
    enum { WIDE = GROUP * HEAD_DIM };
    static struct tensors one;
    for (size_t i = 0; i < (size_t)TOKENS * WIDE; i++) {
        one.q[i] = all->q[place_of(group, i, WIDE)];
        one.dy[i] = all->dy[place_of(group, i, WIDE)];
        one.k[i / GROUP] = all->k[place_of(group, i / GROUP, HEAD_DIM)];
        one.v[i / GROUP] = all->v[place_of(group, i / GROUP, HEAD_DIM)];
    }
    attend(&one, 1, 1, 1);
    for (size_t i = 0; i < (size_t)TOKENS * WIDE; i++) {
        assert_near(all->y[place_of(group, i, WIDE)], one.y[i], 1e-5);
        assert_near(all->dq[place_of(group, i, WIDE)], one.dq[i], 1e-5);
        assert_near(all->dk[place_of(group, i / GROUP, HEAD_DIM)], one.dk[i / GROUP], 1e-5);
        assert_near(all->dv[place_of(group, i / GROUP, HEAD_DIM)], one.dv[i / GROUP], 1e-5);
    }
}

TEST(sequences_heads_and_any_number_of_threads_keep_apart)
{
    static const size_t threads[] = {1, 4, 3, 16};
    static struct tensors all;
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        float *const tensors[] = {all.q, all.k, all.v, all.dy, all.y, all.dq, all.dk, all.dv};
        for (size_t j = 0; j < COUNT_OF(tensors); j++)
            operand_fill(tensors[j], FLOATS, 8 * i + j, 1);
        attend(&all, SEQUENCES, KV_HEADS, threads[i]);
        for (size_t group = 0; group < (size_t)SEQUENCES * KV_HEADS; group++)
            compare_group(&all, group);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gradient_goes_through_weights_of_every_type),
        cmocka_unit_test(an_adapter_goes_forward_and_back),
        cmocka_unit_test(attention_is_right_at_any_length_and_head_size),
        cmocka_unit_test(the_steps_on_rows_are_right_at_any_width),
        cmocka_unit_test(sequences_heads_and_any_number_of_threads_keep_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
