/* The library against answers from PEFT. */
#include <loraprof/kernels.h>

#include "base/sizes.h"
#include "kernels/cpu.h"
#include "support/check.h"
#include "support/files.h"

enum { IN = 19, OUT = 7, RANK = 3, BATCH = 2, MOST_FLOATS = 1024 };

struct values {
    float at[MOST_FLOATS];
    size_t count;
};

/* A vector, or a matrix row by row. */
static struct values values_of(const json_t *object, const char *key)
{
    const json_t *const rows = json_object_get(object, key);
    struct values values = {0};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *const row = json_array_get(rows, i);
        if (json_is_number(row))
            values.at[values.count++] = (float)json_number_value(row);
        for (size_t j = 0; j < json_array_size(row); j++)
            values.at[values.count++] = (float)json_number_value(json_array_get(row, j));
    }
    require(values.count > 0);
    return values;
}

static void assert_matches(const float *actual, const json_t *object, const char *key)
{
    const struct values expected = values_of(object, key);
    for (size_t i = 0; i < expected.count; i++)
        assert_near(actual[i], expected.at[i], 2e-5);
}

static struct {
    struct loraprof_context context;
    struct loraprof_weights weights;
    struct loraprof_adapter adapter;
    struct values x, w;
    float packed_weights[MOST_FLOATS], packed_adapter[MOST_FLOATS], result[MOST_FLOATS];
    float scratch[MIB];
} layer;

static void load_layer(const json_t *peft, enum loraprof_isa isa)
{
    const float scale = (float)json_number_value(json_object_get(peft, "scale"));
    layer.context = (struct loraprof_context){loraprof_default_settings(isa), 0, 1, layer.scratch};
    layer.weights = (struct loraprof_weights){IN, OUT, LORAPROF_F32, layer.packed_weights};
    layer.adapter = (struct loraprof_adapter){IN, OUT, RANK, scale, layer.packed_adapter};
    layer.x = values_of(peft, "x");
    layer.w = values_of(peft, "W");
    const struct values a = values_of(peft, "A"), b = values_of(peft, "B");
    loraprof_weights_pack(&layer.weights, (struct loraprof_matrix){layer.w.at, IN, 1});
    loraprof_adapter_pack(&layer.adapter, (struct loraprof_matrix){a.at, IN, 1},
                          (struct loraprof_matrix){b.at, RANK, 1});
}

static void check_gradients(const json_t *peft)
{
    const struct values dy = values_of(peft, "dy");
    float packed[MOST_FLOATS] = {0}, dx[BATCH * IN] = {0}, da[RANK * IN], db[OUT * RANK];
    for (size_t i = 0; i < COUNT_OF(dx); i++) /* PEFT's dx holds dy W as well */
        for (size_t j = 0; j < OUT; j++)
            dx[i] += dy.at[i / IN * OUT + j] * layer.w.at[j * IN + i % IN];
    loraprof_backward(&layer.context, &layer.adapter,
                      &(struct loraprof_backward){packed, 1, BATCH, layer.x.at, dy.at, dx});
    loraprof_adapter_unpack(&(struct loraprof_adapter){IN, OUT, RANK, 1, packed}, da, db);
    assert_matches(da, peft, "dA");
    assert_matches(db, peft, "dB");
    assert_matches(dx, peft, "dx");
}

static void check_lora(const json_t *peft, enum loraprof_isa isa)
{
    load_layer(peft, isa);
    loraprof_layer(&layer.context, &layer.weights, &layer.adapter, BATCH, layer.x.at, layer.result);
    assert_matches(layer.result, peft, "y");
    loraprof_linear(&layer.context, &layer.weights, BATCH, layer.x.at, layer.result);
    loraprof_forward(&layer.context, &layer.adapter, BATCH, layer.x.at, layer.result);
    assert_matches(layer.result, peft, "y");
    check_gradients(peft);
    loraprof_merge(&layer.context, &layer.weights, &layer.adapter);
    loraprof_weights_unpack(&layer.weights, 0, OUT, layer.result);
    assert_matches(layer.result, peft, "W_merged");
}

static void check_dora(const json_t *peft, enum loraprof_isa isa)
{
    const struct values magnitudes = values_of(peft, "magnitude");
    float gains[OUT];
    load_layer(peft, isa);
    loraprof_dora_gains(&layer.context, &layer.weights, &layer.adapter, magnitudes.at, gains);
    loraprof_dora(&layer.context, &layer.weights, &layer.adapter, gains, BATCH, layer.x.at,
                  layer.result);
    assert_matches(layer.result, peft, "y");
    loraprof_dora_merge(&layer.context, &layer.weights, &layer.adapter, magnitudes.at);
    loraprof_weights_unpack(&layer.weights, 0, OUT, layer.result);
    assert_matches(layer.result, peft, "W_merged");
}

TEST(layers_gradients_and_merges_agree_with_peft)
{
    json_t *const peft = fixture_load("peft_layer.json");
    for (enum loraprof_isa isa = 0; isa < LORAPROF_ISA_COUNT; isa++) {
        if (!loraprof_isa_supported(isa))
            continue;
        check_lora(json_object_get(peft, "lora"), isa);
        check_lora(json_object_get(peft, "rslora"), isa);
        check_dora(json_object_get(peft, "dora"), isa);
    }
    json_decref(peft);
}

TEST(an_instruction_set_caps_only_those_whose_features_it_has)
{
    assert_true(isa_is_within(LORAPROF_ISA_AVX2, LORAPROF_ISA_AVX512));
    assert_true(isa_is_within(LORAPROF_ISA_SCALAR, LORAPROF_ISA_NEON));
    assert_false(isa_is_within(LORAPROF_ISA_AVX512, LORAPROF_ISA_AVX2));
    assert_false(isa_is_within(LORAPROF_ISA_AVX2, LORAPROF_ISA_NEON));
}

TEST(fisher_decay_never_turns_subnormal)
{
    float fisher = 1, gradient = 0;
    const struct loraprof_context context = {loraprof_default_settings(loraprof_isa_best()), 0, 1,
                                             NULL};
    for (int step = 0; step < 1000; step++) {
        loraprof_fisher(&context, &(struct loraprof_update){1, .gradients = &gradient,
                                                            .fisher = &fisher, .decay = 0.9f});
        assert_true(fpclassify(fisher) != FP_SUBNORMAL);
    }
    assert_true(fisher == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layers_gradients_and_merges_agree_with_peft),
        cmocka_unit_test(an_instruction_set_caps_only_those_whose_features_it_has),
        cmocka_unit_test(fisher_decay_never_turns_subnormal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
