/* Each stored type's decoder, against the gguf package's. */
#include "model/read/block_types.h"
#include "support/check.h"
#include "support/files.h"

enum { MOST_VALUES = 512 };

static size_t from_hex(const json_t *text, unsigned char *bytes, size_t room)
{
    const char *const digits = json_string_value(text);
    const size_t count = json_string_length(text) / 2;
    require(digits && count <= room);
    for (size_t i = 0; i < count; i++)
        bytes[i] = (unsigned char)strtoul((char[]){digits[2 * i], digits[2 * i + 1], 0}, NULL, 16);
    return count;
}

static void check_type(const struct block_type *type, const json_t *answer)
{
    unsigned char stored[MOST_VALUES + 1];
    float expected[MOST_VALUES] = {0}, values[MOST_VALUES + 1] = {0};
    /* At an odd address, as a file may have them. */
    const size_t bytes = from_hex(json_object_get(answer, "bytes"), stored + 1, MOST_VALUES);
    const size_t count =
        from_hex(json_object_get(answer, "values"), (unsigned char *)expected, sizeof expected) /
        sizeof(float);
    assert_int_equal(bytes / type->block_bytes * type->block_elements, count);
    values[count] = 7;
    type->decode(stored + 1, bytes / type->block_bytes, values);
    for (size_t i = 0; i < count; i++)
        if (values[i] != expected[i])
            fail_msg("%s: value %zu is %a, not %a", type->name, i, (double)values[i],
                     (double)expected[i]);
    assert_near(values[count], 7, 0);
}

TEST(every_decoder_gives_the_same_values_as_gguf)
{
    json_t *const answers = fixture_load("whole/blocks.json");
    size_t count = 0;
    for (size_t number = 1; number < 256; number++) {
        const struct block_type *const type = block_type_numbered(number);
        if (!type || !type->decode)
            continue;
        assert_ptr_equal(block_type_named(type->name), type);
        check_type(type, json_object_get(answers, type->name));
        count++;
    }
    assert_int_equal(count, json_object_size(answers));
    json_decref(answers);
}

TEST(every_f16_is_decoded)
{
    for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
        const int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
        const float size = exponent ? ldexpf((float)(1024 + fraction), exponent - 25)
                                    : ldexpf((float)fraction, -24);
        float value;
        block_type_named("f16")->decode((const unsigned char *)&bits, 1, &value);
        assert_int_equal(signbit(value) != 0, bits >> 15);
        if (exponent == 31)
            assert_true(fraction ? isnan(value) : isinf(value));
        else
            assert_near(fabsf(value), size, 0);
    }
}

TEST(a_type_may_be_unknown_or_known_and_unread)
{
    assert_null(block_type_numbered(4));
    assert_null(block_type_numbered(SIZE_MAX));
    assert_null(block_type_named("nf4"));
    assert_null(block_type_named("iq2_xxs")->decode);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_decoder_gives_the_same_values_as_gguf),
        cmocka_unit_test(every_f16_is_decoded),
        cmocka_unit_test(a_type_may_be_unknown_or_known_and_unread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
