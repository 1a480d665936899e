#include "base/arena.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/random.h"
#include "base/sizes.h"
#include "base/text.h"
#include "base/units.h"
#include "support/check.h"

TEST(sizes_saturate)
{
    assert_int_equal(size_multiply(SIZE_MAX / 2, 3), SIZE_MAX);
    assert_int_equal(size_add(SIZE_MAX, 1), SIZE_MAX);
    assert_int_equal(size_round_up(SIZE_MAX - 1, 64), SIZE_MAX);
    assert_int_equal(size_round_up(65, 64), 128);
}

TEST(arena_counts_then_gives_aligned_buffers)
{
    struct arena arena = {0};
    struct error error;
    assert_null(arena_take(&arena, 3, sizeof(float)));
    assert_null(arena_take(&arena, 100, 1));
    assert_int_equal(arena.used, 64 + 128);

    require(arena_map(&arena, &error));
    const unsigned char *const first = arena_take(&arena, 3, sizeof(float));
    const unsigned char *const second = arena_take(&arena, 100, 1);
    assert_int_equal((uintptr_t)first % (2 * MIB), 0);
    assert_ptr_equal(second, first + 64);
    arena_unmap(&arena);
}

TEST(a_shuffled_arena_keeps_its_contents_and_addresses)
{
    const size_t count = 6 * ARENA_PAGE / sizeof(uint64_t) - 5;
    struct arena arena = {0};
    struct random order = {1};
    arena_take(&arena, count, sizeof(uint64_t));
    require(arena_map(&arena, &(struct error){""}));
    uint64_t *const values = arena_take(&arena, count, sizeof *values);
    for (uint64_t move = 0; move < 3; move++) {
        size_t kept = 0;
        for (size_t i = 0; i < count; i++)
            values[i] = i + move;
        arena_shuffle_pages(&arena, &order);
        for (size_t i = 0; i < count; i++)
            kept += values[i] == i + move;
        assert_int_equal(kept, count);
    }
    arena_unmap(&arena);
}

TEST(arena_refuses_an_overflowing_size)
{
    struct arena arena = {0};
    struct error error;
    arena_take(&arena, SIZE_MAX / 2, 4);
    assert_false(arena_map(&arena, &error));
    assert_contains(error.message, "cannot allocate");
}

static int64_t coarse_now(void *context)
{
    int64_t *const readings = context;
    return ++*readings / 10 * 1000;
}

TEST(a_coarse_clock_costs_its_tick)
{
    int64_t readings = 0;
    assert_near(clock_cost(&(struct clock){coarse_now, &readings, NULL}), 1000, 0);
}

TEST(random_values_fill_their_range)
{
    float values[1002] = {0};
    random_fill(&(struct random){1}, values, 1001, 2);
    float lowest = 0, highest = 0;
    for (size_t i = 0; i < 1001; i++) {
        assert_true(values[i] != 0);
        lowest = fminf(lowest, values[i]);
        highest = fmaxf(highest, values[i]);
    }
    assert_true(lowest >= -2 && lowest < -1.9f && highest <= 2 && highest > 1.9f);
    assert_true(values[1001] == 0);
}

TEST(quantities_have_three_digits)
{
    assert_string_equal(units_duration(71e3).text, "71.0 us");
    assert_string_equal(units_duration(999.7e3).text, "1.00 ms");
    assert_string_equal(units_duration(9.997e6).text, "10.0 ms");
    assert_string_equal(units_duration(NAN).text, "unknown");
    assert_string_equal(units_bytes(64.0 * 1024 * 1024).text, "64.0 MiB");
    assert_string_equal(units_count(12).text, "12");
    assert_string_equal(units_count(12345).text, "12.3k");
    assert_string_equal(units_number(0.01234).text, "0.0123");
    assert_string_equal(units_percent(0.016).text, "1.6%");
    assert_string_equal(units_percent(2.4).text, "240%");
    assert_string_equal(units_minutes(3723e9).text, "1:02:03");
}

TEST(a_mistyped_name_gets_the_nearest)
{
    static const char *const names[] = {"forward", "layer", "merge"};
    struct error error;
    size_t index = 0;
    assert_true(text_choose("LAYER", names, 3, "workload", &index, &error));
    assert_int_equal(index, 1);
    assert_false(text_choose("mrege", names, 3, "workload", &index, &error));
    assert_contains(error.message, "unknown workload 'mrege'; did you mean 'merge'?");
}

TEST(errors_carry_no_escape_sequences)
{
    struct error error;
    error_format(&error, "%s", "a\033[2J\n\xc2\x9b\xc3\xa9");
    assert_string_equal(error.message, "a?[2J???\xc3\xa9");
}

TEST(paths_have_folders_and_homes)
{
    assert_string_equal(path_folder("a/b/c").text, "a/b");
    assert_string_equal(path_folder("/a").text, "/");
    assert_string_equal(path_folder("a").text, ".");
    setenv("HOME", "/home/someone", true);
    assert_string_equal(path_expand("~/a").text, "/home/someone/a");
    assert_string_equal(path_expand("~a").text, "~a");
    assert_true(path_is_same_file(SOURCE_DIR, SOURCE_DIR "/tests/.."));
    assert_false(path_is_same_file(SOURCE_DIR "/absent", SOURCE_DIR "/absent"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_saturate),
        cmocka_unit_test(arena_counts_then_gives_aligned_buffers),
        cmocka_unit_test(a_shuffled_arena_keeps_its_contents_and_addresses),
        cmocka_unit_test(arena_refuses_an_overflowing_size),
        cmocka_unit_test(a_coarse_clock_costs_its_tick),
        cmocka_unit_test(random_values_fill_their_range),
        cmocka_unit_test(quantities_have_three_digits),
        cmocka_unit_test(a_mistyped_name_gets_the_nearest),
        cmocka_unit_test(errors_carry_no_escape_sequences),
        cmocka_unit_test(paths_have_folders_and_homes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
