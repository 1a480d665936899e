/* The library's number types against the quantisers of ggml and bitsandbytes. */
#include "kernels/pack.h"
#include "model/read/block_types.h"
#include "support/check.h"
#include "support/files.h"

/* The fixture's four rows repeat, so that they fall in every lane and in a second panel. */
enum { IN = 256, FIXTURE_ROWS = 4, ROWS = PANEL + 3, COUNT = ROWS * IN };

static float packed[2 * PANEL * IN], unpacked[COUNT], expected[COUNT];

/* Row i is the fixture's row i + i / 4, so that no two neighbouring groups of lanes are alike. */
static void read_rows(const char *name, void *rows)
{
    json_t *const fixture = fixture_load("quantised.json");
    const char *const hex = json_string_value(json_object_get(fixture, name));
    require(hex);
    const size_t row_bytes = strlen(hex) / 2 / FIXTURE_ROWS;
    for (size_t i = 0; i < ROWS * row_bytes; i++) {
        const size_t row = i / row_bytes, own = (row + row / FIXTURE_ROWS) % FIXTURE_ROWS;
        const char *const digits = hex + 2 * (own * row_bytes + i % row_bytes);
        ((unsigned char *)rows)[i] =
            (unsigned char)strtoul((const char[]){digits[0], digits[1], '\0'}, NULL, 16);
    }
    json_decref(fixture);
}

/* The readers' decoders are held against the gguf package's in test_block_types.c. */
static const void *read_blocks_and_values(enum loraprof_dtype dtype)
{
    static unsigned char blocks[sizeof expected];
    const struct block_type *const type = block_type_named(dtype_traits[dtype].name);
    read_rows(dtype_traits[dtype].name, blocks);
    if (type)
        type->decode(blocks, COUNT / type->block_elements, expected);
    else
        read_rows("nf4_values", expected);
    return blocks;
}

static void assert_holds_expected(const struct loraprof_weights *weights)
{
    loraprof_weights_unpack(weights, 0, ROWS, unpacked);
    for (size_t i = 0; i < ROWS * weights->in; i++) {
        const float wanted = expected[i / weights->in * IN + i % weights->in];
        if (unpacked[i] != wanted)
            fail_msg("%s, weight %zu: %a is not %a", dtype_traits[weights->dtype].name, i,
                     (double)unpacked[i], (double)wanted);
    }
}

TEST(weights_round_exactly_as_their_own_quantiser_has_them)
{
    static float weights[COUNT];
    read_rows("f32", weights);
    for (enum loraprof_dtype dtype = 0; dtype < LORAPROF_DTYPE_COUNT; dtype++) {
        const struct loraprof_weights w = {IN, ROWS, dtype, packed};
        read_blocks_and_values(dtype);
        loraprof_weights_pack(&w, (struct loraprof_matrix){weights, IN, 1});
        assert_holds_expected(&w);
    }
}

TEST(a_files_blocks_are_packed_without_rounding_again)
{
    static unsigned char rows[sizeof expected];
    for (enum loraprof_dtype dtype = 0; dtype < LORAPROF_DTYPE_COUNT; dtype++) {
        const unsigned char *const blocks = read_blocks_and_values(dtype);
        for (size_t in = BLOCK + 5; in <= IN; in += IN - BLOCK - 5) {
            const struct loraprof_weights w = {in, ROWS, dtype, packed};
            const size_t bytes = loraprof_row_bytes(dtype, in);
            for (size_t row = 0; row < ROWS; row++)
                memcpy(rows + row * bytes, blocks + row * loraprof_row_bytes(dtype, IN), bytes);
            loraprof_weights_pack_blocks(&w, rows);
            assert_holds_expected(&w);
        }
    }
}

TEST(adapters_round_to_16_bits_as_ggml_does)
{
    for (enum adapter_dtype dtype = 0; dtype < ADAPTER_DTYPE_COUNT; dtype++) {
        read_blocks_and_values(adapter_dtype_in_library(dtype));
        read_rows("f32", unpacked);
        pack_round_floats(adapter_dtype_in_library(dtype), unpacked, COUNT - 3);
        assert_memory_equal(unpacked, expected, (COUNT - 3) * sizeof(float));
    }
}

TEST(every_type_is_listed_once_from_the_largest_down)
{
    unsigned listed = 0;
    double bytes = 4;
    for (size_t i = 0; i < DTYPE_CHOICE_COUNT; i++) {
        const size_t choice = dtypes_by_size[i];
        listed |= 1u << choice;
        if (dtype_choice_is_mix(choice))
            continue;
        assert_true(dtype_bytes((enum dtype)choice) <= bytes);
        bytes = dtype_bytes((enum dtype)choice);
    }
    assert_int_equal(listed, (1u << DTYPE_CHOICE_COUNT) - 1);
}

TEST(packing_adds_a_tenth_at_most_from_a_size_of_400)
{
    for (size_t in = 400; in < 5000; in++) {
        for (size_t out = 400; out <= 417; out++) {
            for (enum loraprof_dtype dtype = 0; dtype < LORAPROF_DTYPE_COUNT; dtype++)
                assert_true(
                    10 * loraprof_weights_bytes(&(struct loraprof_weights){in, out, dtype, NULL}) <=
                    11 * out * loraprof_row_bytes(dtype, in));
            const struct loraprof_adapter adapter = {in, out, 3, 1, NULL};
            assert_true(10 * loraprof_adapter_bytes(&adapter) <= (in + out) * 11 * 4 * 3);
            assert_true(10 * loraprof_adapter_bytes_as(&adapter, LORAPROF_F16) <=
                        (in + out) * 11 * 2 * 3);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weights_round_exactly_as_their_own_quantiser_has_them),
        cmocka_unit_test(a_files_blocks_are_packed_without_rounding_again),
        cmocka_unit_test(adapters_round_to_16_bits_as_ggml_does),
        cmocka_unit_test(every_type_is_listed_once_from_the_largest_down),
        cmocka_unit_test(packing_adds_a_tenth_at_most_from_a_size_of_400),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
