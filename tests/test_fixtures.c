/* The library against answers from PEFT and from gguf. */
#include <loraprof/kernels.h>

#include "base/sizes.h"
#include "kernels/cpu.h"
#include "kernels/family.h"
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

static unsigned byte_at(const char *hex, size_t index)
{
    return (unsigned)strtoul((const char[]){hex[2 * index], hex[2 * index + 1], '\0'}, NULL, 16);
}

static float gguf_value(enum loraprof_dtype dtype, const char *hex, size_t i)
{
    if (dtype == LORAPROF_BF16) {
        const uint32_t bits = byte_at(hex, 2 * i) << 16 | byte_at(hex, 2 * i + 1) << 24;
        float value;
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    const size_t block = i / BLOCK * (dtype == LORAPROF_Q8_0 ? 34 : 18), k = i % BLOCK;
    const unsigned half = byte_at(hex, block) | byte_at(hex, block + 1) << 8;
    const float scale = ldexpf((float)(1024 + half % 1024), (int)(half >> 10 & 31) - 25) *
                        (half >> 15 ? -1.0f : 1.0f);
    if (dtype == LORAPROF_Q8_0)
        return scale * (float)(int8_t)byte_at(hex, block + 2 + k);
    return scale * ((float)(byte_at(hex, block + 2 + k % 16) >> k / 16 * 4 & 15) - 8);
}

TEST(weights_round_exactly_as_gguf_does)
{
    json_t *const gguf = fixture_load("blocks.json");
    const struct values values = values_of(gguf, "values");
    for (enum loraprof_dtype dtype = LORAPROF_BF16; dtype < LORAPROF_DTYPE_COUNT; dtype++) {
        const char *const hex = json_string_value(json_object_get(gguf, dtype_traits[dtype].name));
        const struct loraprof_weights weights = {values.count, 1, dtype, layer.packed_weights};
        loraprof_weights_pack(&weights, (struct loraprof_matrix){values.at, values.count, 1});
        loraprof_weights_unpack(&weights, 0, 1, layer.result);
        for (size_t i = 0; i < values.count; i++)
            assert_near(layer.result[i], gguf_value(dtype, hex, i), 0);
    }
    json_decref(gguf);
}

/* Row i holds the fixture's blocks from the i-th on, so that no two neighbouring lanes are alike.
 */
static void check_packed_blocks(enum dtype dtype, const char *hex, size_t count, size_t in)
{
    enum { ROWS = PANEL + 3 };
    static unsigned char rows[ROWS * MOST_FLOATS * 2];
    static float packed[2 * PANEL * MOST_FLOATS], values[ROWS * MOST_FLOATS];
    const struct loraprof_weights weights = {in, ROWS, dtype_in_library(dtype), packed};
    const size_t row_bytes = loraprof_row_bytes(weights.dtype, in), all_bytes = strlen(hex) / 2;
    const size_t shift = loraprof_row_bytes(weights.dtype, BLOCK);
    for (size_t i = 0; i < ROWS * row_bytes; i++)
        rows[i] = (unsigned char)byte_at(hex, (i / row_bytes * shift + i % row_bytes) % all_bytes);
    loraprof_weights_pack_blocks(&weights, rows);
    loraprof_weights_unpack(&weights, 0, ROWS, values);
    for (size_t i = 0; i < ROWS * in; i++)
        assert_near(values[i], gguf_value(weights.dtype, hex, (i / in * BLOCK + i % in) % count),
                    0);
}

TEST(a_files_blocks_are_packed_without_rounding_again)
{
    json_t *const gguf = fixture_load("blocks.json");
    struct values values = values_of(gguf, "values");
    for (enum dtype dtype = DTYPE_BF16; dtype < DTYPE_COUNT; dtype++) {
        const char *const hex = json_string_value(json_object_get(gguf, dtype_name(dtype)));
        check_packed_blocks(dtype, hex, values.count, values.count);
        check_packed_blocks(dtype, hex, values.count, BLOCK + 5);
    }
    const struct loraprof_weights weights = {IN, 3, LORAPROF_F32, layer.packed_weights};
    loraprof_weights_pack_blocks(&weights, values.at);
    loraprof_weights_unpack(&weights, 0, 3, layer.result);
    assert_memory_equal(layer.result, values.at, sizeof(float) * 3 * IN);
    json_decref(gguf);
}

TEST(every_number_type_has_a_whole_row_in_the_table)
{
    const struct loraprof_settings settings = loraprof_default_settings(LORAPROF_ISA_SCALAR);
    for (enum dtype dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        const struct dtype_traits *const type = &dtype_traits[dtype];
        const struct codec *const codec = &family_of(settings.isa)->codecs[dtype];
        require(type->name && type->kernels);
        assert_true(1 << type->block_shift <= LARGEST_BLOCK && type->merge_kl_limit > 0);
        assert_true(dtype == DTYPE_F32 || (codec->decode && codec->encode));
        assert_int_equal(dtype_is_quantised(dtype),
                         type->kernels(&settings)->quantise_inputs != NULL);
    }
}

TEST(an_instruction_set_caps_only_those_whose_features_it_has)
{
    assert_true(isa_is_within(LORAPROF_ISA_AVX2, LORAPROF_ISA_AVX512));
    assert_true(isa_is_within(LORAPROF_ISA_SCALAR, LORAPROF_ISA_NEON));
    assert_false(isa_is_within(LORAPROF_ISA_AVX512, LORAPROF_ISA_AVX2));
    assert_false(isa_is_within(LORAPROF_ISA_AVX2, LORAPROF_ISA_NEON));
}

TEST(packing_adds_a_tenth_at_most_from_a_size_of_400)
{
    static const double bytes_each[] = {4, 2, 34.0 / 32, 18.0 / 32};
    for (size_t in = 400; in < 5000; in++) {
        for (size_t out = 400; out <= 417; out++) {
            for (enum loraprof_dtype dtype = 0; dtype < LORAPROF_DTYPE_COUNT; dtype++) {
                const size_t stored = size_round_up(in, dtype >= LORAPROF_Q8_0 ? BLOCK : 1);
                const size_t bytes =
                    loraprof_weights_bytes(&(struct loraprof_weights){in, out, dtype, NULL});
                assert_true((double)bytes <= 1.1 * bytes_each[dtype] * (double)(stored * out));
            }
            const size_t bytes =
                loraprof_adapter_bytes(&(struct loraprof_adapter){in, out, 3, 1, NULL});
            assert_true((double)bytes <= 1.1 * 4 * 3 * (double)(in + out));
        }
    }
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
        cmocka_unit_test(weights_round_exactly_as_gguf_does),
        cmocka_unit_test(a_files_blocks_are_packed_without_rounding_again),
        cmocka_unit_test(every_number_type_has_a_whole_row_in_the_table),
        cmocka_unit_test(an_instruction_set_caps_only_those_whose_features_it_has),
        cmocka_unit_test(packing_adds_a_tenth_at_most_from_a_size_of_400),
        cmocka_unit_test(fisher_decay_never_turns_subnormal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
