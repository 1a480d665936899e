#include <inttypes.h>
#include <unistd.h>

#include "base/sizes.h"
#include "base/text.h"
#include "options/table.h"
#include "support/tree.h"
#include "support/words.h"

struct refusal {
    const char *line, *cause;
};

static void assert_all_refused(const struct refusal *refusals, size_t count)
{
    for (size_t i = 0; i < count; i++)
        words_assert_refused(refusals[i].line, refusals[i].cause);
}

static void assert_axis(const char *line, enum axis_name name, const char *expected)
{
    struct options options = words_parse(line);
    const struct axis *const axis = &options.plan.axes[name];
    char values[256] = "";
    for (size_t i = 0; i < axis->count; i++) {
        if (name == AXIS_DIM)
            text_append(values, sizeof values, "%" PRIu64 "x", axis->values[i] >> 32);
        text_append(values, sizeof values, "%" PRIu64 " ", axis->values[i] & UINT32_MAX);
    }
    options_free(&options);
    assert_string_equal(text_trim(values), expected);
}

static struct sampling_rules rules_of(const char *line)
{
    struct options options = words_parse(line);
    options_free(&options);
    return options.plan.rules;
}

TEST(defaults_make_one_case)
{
    struct options options = words_parse("");
    struct case_spec spec;
    assert_int_equal(plan_count(&options.plan), 1);
    plan_case(&options.plan, 0, &spec);
    assert_string_equal(case_title(spec.workload, &spec.problem).text,
                        "layer 4096x4096, rank 16, batch 1, f32, warm");
    assert_int_equal(spec.rules.max_ns, 2 * NS_PER_S);
    assert_int_equal(spec.rules.stop, STOP_RULE_PRECISE);
    assert_int_equal(options.engine.workers * options.engine.threads, 1);
    assert_int_equal(options.calls, 1000);
    options_free(&options);
}

TEST(lists_hold_ranges_and_drop_repeats)
{
    assert_axis("--batch 1..64", AXIS_BATCH, "1 2 4 8 16 32 64");
    assert_axis("--batch 3..20", AXIS_BATCH, "3 6 12");
    assert_axis("--batch=8..33+8", AXIS_BATCH, "8 16 24 32");
    assert_axis("--rank ~16~,~1~..~4~+~1,2,16", AXIS_RANK, "16 1 2 3 4");
    assert_axis("--rank 1 --rank 4096", AXIS_RANK, "4096");
    assert_axis("--cache COLD,warm,cold", AXIS_CACHE, "1 0");
}

TEST(sizes_are_written_in_several_ways)
{
    assert_axis("--dim 8x9,8X9,8×9,8~x~9,9x8", AXIS_DIM, "8x9 9x8");
    assert_axis("--dim 2..8,4x4,1048576x1", AXIS_DIM, "2x2 4x4 8x8 1048576x1");
}

TREE_TEST(a_model_gives_each_block_shape_once)
{
    tree_write(tree, "config.json",
               "{\"model_type\": \"llama\", \"hidden_size\": 64, \"intermediate_size\": 96, "
               "\"num_hidden_layers\": 2, \"num_attention_heads\": 4, \"vocab_size\": 100}");
    require(chdir(tree->root.text) == 0);
    assert_axis("--model .", AXIS_DIM, "64x64 64x96 96x64");
    words_assert_refused("--model . --dim 8", "keep one");
    words_assert_refused("--model absent", "absent: No such file or directory: check the path");
    require(chdir("/") == 0);
}

TEST(times_and_fractions_take_units)
{
    assert_int_equal(rules_of("--time 500ms").max_ns, 500 * NS_PER_MS);
    assert_int_equal(rules_of("--time 1.5").max_ns, 1500 * NS_PER_MS);
    assert_int_equal(rules_of("--time 2~m").max_ns, 120 * NS_PER_S);
    assert_near(rules_of("--cv-target 2%").cv.target, 0.02, 1e-12);
    assert_near(rules_of("--cv-target 0.1").cv.target, 0.1, 1e-12);
}

TEST(only_a_typed_time_overrules_min_samples)
{
    assert_true(rules_of("--min-samples 500").min_samples_outrank_time);
    assert_false(rules_of("--min-samples 500 --time 2s").min_samples_outrank_time);
    assert_false(rules_of("").min_samples_outrank_time);
}

TEST(numbers_out_of_range_are_refused)
{
    static const struct refusal refusals[] = {
        {"--rank 0", "--rank must be from 1 to 4096, not 0"},
        {"--batch 1,024", "write 1,024 as 1024"},
        {"--dim 64,4096x11,008", "write 4096x11,008 as 4096x11008"},
        {"--rank -1", "not -1"},
        {"--rank 4097", "to 4096"},
        {"--rank 18446744073709551617", "to 4096"},
        {"--rank -18446744073709551615", "to 4096"},
        {"--batch 1..65537", "to 65536"},
        {"--dim 8x0", "from 1 to 1048576"},
        {"--rank 1..4+0", "the step of --rank"},
        {"--rank 8..2", "write 2..8"},
        {"--time 0", "above zero"},
        {"--time nan", "above zero"},
        {"--time 1e99", "to 1000h"},
        {"--cv-target 5", "at most 100%"},
        {"--min-samples 50 --max-samples 20", "raise it to 50"},
    };
    assert_all_refused(refusals, COUNT_OF(refusals));
}

TEST(a_malformed_value_is_quoted_whole)
{
    static const struct refusal refusals[] = {
        {"--rank 1.5", "not '1.5'"},       {"--rank 2,1..", "8..64+8, not '1..'"},
        {"--rank 1..4+", "not '1..4+'"},   {"--dim 4096x", "4096x11008 or 512..4096, not '4096x'"},
        {"--dim 2x3x4", "not '2x3x4'"},    {"--rank 1\n2", "not '1?2'"},
        {"--rank 1,,2", "empty value"},    {"--rank=", "empty value"},
        {"--csv=", "--csv is empty"},      {"--time 5x", "not '5x'"},
        {"--workers two", "whole number"},
    };
    assert_all_refused(refusals, COUNT_OF(refusals));
}

TEST(a_long_value_is_not_cut_into_a_good_one)
{
    char line[256];
    text_format(line, sizeof line, "--rank %0127d6", 1);
    words_assert_refused(line, "over 127 characters");
}

TEST(mistyped_words_get_the_nearest)
{
    static const struct refusal refusals[] = {
        {"--rnak 1", "did you mean '--rank'"},
        {"-r 1", "did you mean '--rank'"},
        {"--workload lyer", "did you mean 'layer'"},
        {"--impl opnblas", "did you mean 'openblas'"},
        {"--baseline fuesd", "did you mean 'fused'"},
        {"--stop precice", "did you mean 'precise'"},
        {"--rank 1, 2", "no spaces"},
        {"--rank --batch 2", "--rank needs a value"},
        {"--force=1", "takes no value"},
        {"--theme dark", "does not apply"},
        {"--baseline base,fused", "one name"},
    };
    assert_all_refused(refusals, COUNT_OF(refusals));
}

TEST(plans_end_at_the_limit)
{
    struct options options = words_parse("--dim 1..100000+1,1..100000+1");
    assert_int_equal(plan_count(&options.plan), MAX_PLAN_CASES);
    options_free(&options);
    words_assert_refused("--dim 1..100001+1", "a longer step");
    words_assert_refused("--dim 1..100000+1,1x2", "more than 100000 values");
    words_assert_refused("--dim 1..50001+1 --rank 1,2", "more than 100000 cases");
}

TEST(no_two_options_share_a_name)
{
    for (size_t i = 0; i < option_count; i++)
        for (size_t j = 0; j < i; j++)
            assert_string_not_equal(option_table[i].name, option_table[j].name);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_make_one_case),
        cmocka_unit_test(lists_hold_ranges_and_drop_repeats),
        cmocka_unit_test(sizes_are_written_in_several_ways),
        tree_test(a_model_gives_each_block_shape_once),
        cmocka_unit_test(times_and_fractions_take_units),
        cmocka_unit_test(only_a_typed_time_overrules_min_samples),
        cmocka_unit_test(numbers_out_of_range_are_refused),
        cmocka_unit_test(a_malformed_value_is_quoted_whole),
        cmocka_unit_test(a_long_value_is_not_cut_into_a_good_one),
        cmocka_unit_test(mistyped_words_get_the_nearest),
        cmocka_unit_test(plans_end_at_the_limit),

        cmocka_unit_test(no_two_options_share_a_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
