#include "base/sizes.h"
#include "base/text.h"
#include "report/merge_loss.h"
#include "support/check.h"
#include "support/words.h"

#define WRITTEN SOURCE_DIR "/tests/data/models/written/"

/* Of the first case of these options. */
static struct merge_loss lose(const char *line, enum loss_scope scope)
{
    struct options options = words_parse(line);
    struct case_spec spec;
    struct merge_loss loss;
    struct error error;
    plan_case(&options.plan, 0, &spec);
    options_free(&options);
    if (!merge_loss_measure(&spec.problem, &spec.real, scope, &loss, &error))
        fail_msg("%s", error.message);
    return loss;
}

static struct merge_loss lose_random(enum dtype dtype, double size)
{
    const struct problem problem = {1024, 1024, 16, .dtype = dtype, .details.adapter_size = size};
    struct merge_loss loss;
    require(merge_loss_measure(&problem, &(struct real_module){0}, LOSS_OF_SHAPE, &loss,
                               &(struct error){""}));
    return loss;
}

/* From gguf's quantisers and PyTorch's bf16, on 4096 x 4096 normal weights of deviation 0.02. */
TEST(both_ways_keep_what_they_keep_in_gguf)
{
    static const struct {
        enum dtype dtype;
        enum merge_way way;
        double size, in_place, merge_first;
    } answers[] = {
        {DTYPE_Q4_0, WAY_32_FIRST, 0.0002, 0.0004, 0.1132},
        {DTYPE_Q4_0, WAY_16_FIRST, 0.005, 0.0311, 0.9873},
        {DTYPE_Q4_0, WAY_16_FIRST, 0.05, 0.1910, 0.9974},
        {DTYPE_Q8_0, WAY_32_FIRST, 0.0002, 0.0004, 0.1178},
        {DTYPE_Q8_0, WAY_16_FIRST, 0.005, 0.6278, 0.9905},
        {DTYPE_Q8_0, WAY_16_FIRST, 0.05, 1, 1},
    };
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        const struct merge_loss loss = lose_random(answers[i].dtype, answers[i].size);
        assert_near(loss.worst.survival, answers[i].in_place, 0.01);
        assert_near(loss.worst.survival_merge_first, answers[i].merge_first, 0.01);
        assert_int_equal(loss_best_way(&loss, answers[i].dtype), answers[i].way);
    }
}

TEST(a_small_adapter_is_rounded_away_and_a_large_one_survives)
{
    const struct merge_loss fine = lose_random(DTYPE_BF16, 0), tiny = lose_random(DTYPE_Q4_0, 0.01),
                            large = lose_random(DTYPE_Q4_0, 0.5),
                            speck = lose_random(DTYPE_BF16, 0.0002);
    assert_near(fine.worst.survival, 1, 0.005);
    assert_true(fine.worst.size == ASSUMED_ADAPTER_SIZE &&
                loss_best_way(&fine, DTYPE_BF16) == WAY_DIRECT);
    assert_int_equal(loss_best_way(&speck, DTYPE_BF16), WAY_LOSSY);

    /* What is lost is the adapter itself, and logits that err by e differ by e² / 2 nats. */
    assert_true(tiny.worst.survival < 0.1 && !loss_allows_in_place(&tiny, DTYPE_Q4_0));
    assert_near(log(tiny.worst.kl / (0.01 * 0.01 / 2)), 0, log(2));
    assert_contains(loss_say(&tiny, DTYPE_Q4_0, LOSS_OTHER_WAY).text,
                    "Do not merge into weights that are already q4_0");
    assert_contains(loss_say(&tiny, DTYPE_Q4_0, LOSS_ADVICE).text,
                    "use the 16-bit weights, then quantise");
    assert_contains(loss_say(&tiny, DTYPE_Q4_0, LOSS_ASSUMPTIONS).text, "a random adapter 1.0%");

    /* Q4_0's step is about 0.3 deviations, so rounding errs by 0.3 / √12 of the merged weights. */
    assert_near(large.worst.survival, 1, 0.02);
    assert_near(large.worst.noise, 0.087 * hypot(1, 0.5) / 0.5, 0.03);
    assert_true(loss_allows_in_place(&large, DTYPE_Q4_0));
    assert_false(loss_allows_in_place(&(struct merge_loss){.worst = {1, .kl = 0.011}}, DTYPE_Q8_0));
}

/* Its first module is large, and the other seven are small. */
TEST(every_module_of_a_real_adapter_is_judged)
{
    const struct merge_loss loss = lose("--dtype q4_0 --adapter " WRITTEN "uneven", LOSS_OF_SHAPE);
    assert_true(loss.modules == 8 && loss.lossy_modules == 7 && !loss.is_size_assumed);
    assert_near(loss.worst.survival, 0.03, 0.005);
    assert_near(loss.worst.survival_merge_first, 0.99, 0.01);
    assert_contains(loss_say(&loss, DTYPE_Q4_0, LOSS_MODULES).text, "7 of them keep under half");

    const struct merge_loss scaled =
        lose("--dtype q4_0 --alpha 10000 --adapter " WRITTEN "uneven", LOSS_OF_SHAPE);
    assert_true(scaled.lossy_modules == 0 && scaled.worst.size > 100 * loss.worst.size);
}

TEST(each_format_of_one_adapter_has_the_same_modules)
{
    static const char *const files[] = {"all-linear-bf16", "all-linear-bf16.gguf",
                                        "all-linear-bf16-kohya.safetensors"};
    double first_size = NAN;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char line[512];
        text_format(line, sizeof line, "--dtype q8_0 --adapter " WRITTEN "%s", files[i]);
        const struct merge_loss whole = lose(line, LOSS_OF_ADAPTER);
        assert_int_equal(whole.modules, 21);
        assert_true(lose(line, LOSS_OF_SHAPE).modules < whole.modules);
        first_size = i == 0 ? whole.worst.size : first_size;
        assert_near(whole.worst.size / first_size, 1, 0.2);
    }
}

TEST(no_random_adapter_speaks_for_the_users)
{
    const struct merge_loss other_rank =
        lose("--dtype q4_0 --rank 3 --adapter " WRITTEN "uneven", LOSS_OF_SHAPE);
    assert_true(isnan(other_rank.worst.survival) && isnan(other_rank.worst.survival_merge_first));
    assert_contains(loss_say(&other_rank, DTYPE_Q4_0, LOSS_ASSUMPTIONS).text, "is unknown");
    const struct merge_loss asked =
        lose("--dtype q4_0 --rank 3 --adapter-size 5% --adapter " WRITTEN "uneven", LOSS_OF_SHAPE);
    assert_contains(loss_say(&asked, DTYPE_Q4_0, LOSS_ASSUMPTIONS).text, "a random adapter");
    assert_true(lose("--dtype q4_0 --model GPT2 --targets c_attn", LOSS_OF_SHAPE).worst.survival >
                0);
}

TEST(an_adapter_that_cannot_be_merged_has_no_way_in_any_type)
{
    const struct merge_loss loss = lose("--adapter " WRITTEN "alora", LOSS_OF_SHAPE);
    for (enum dtype dtype = 0; dtype < DTYPE_COUNT; dtype++)
        assert_int_equal(loss_best_way(&loss, dtype), WAY_IMPOSSIBLE);
    assert_contains(loss_say(&loss, DTYPE_F32, LOSS_ADVICE).text, "invocation tokens");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_ways_keep_what_they_keep_in_gguf),
        cmocka_unit_test(a_small_adapter_is_rounded_away_and_a_large_one_survives),
        cmocka_unit_test(every_module_of_a_real_adapter_is_judged),
        cmocka_unit_test(each_format_of_one_adapter_has_the_same_modules),
        cmocka_unit_test(no_random_adapter_speaks_for_the_users),
        cmocka_unit_test(an_adapter_that_cannot_be_merged_has_no_way_in_any_type),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
