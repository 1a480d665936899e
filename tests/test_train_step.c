/* The answers in data/training/ are PEFT's own, from interop/peft_step.py. */
#include <stdio.h>
#include <unistd.h>

#include "features/train/report.h"
#include "options/options.h"
#include "resolve/resolve.h"
#include "support/check.h"

static struct options options;
static struct train_step step;
static struct error error;

static bool open_step(const char *words)
{
    static struct words gathered;
    static char text[256];
    char *argv[24] = {(char[]){"--train"}};
    int argc = 1;
    text_copy(text, sizeof text, words);
    for (char *word = strtok(text, " "); word; word = strtok(NULL, " "))
        argv[argc++] = word;
    options_free(&options);
    require(chdir(SOURCE_DIR "/tests/data/training") == 0);
    return words_gather(FOR_MODEL, argc, argv, &gathered, &error) &&
           options_from_words(FOR_MODEL, &gathered, NULL, &options, &error) &&
           train_step_open(&step, &options.plan, &options.model, &options.adapter,
                           &options.training, &error);
}

static void hold_to_peft(const char *path, double (*figure)(void), double tolerance)
{
    FILE *const file = fopen(path, "r");
    char line[256];
    size_t count = 0;
    require(file);
    for (; fgets(line, sizeof line, file); count++) {
        char *const tab = strchr(line, '\t');
        require(tab);
        *tab = '\0';
        if (!open_step(line))
            fail_msg("%s: %s", line, error.message);
        const double ratio = figure() / strtod(tab + 1, NULL);
        if (!(fabs(ratio - 1) <= tolerance))
            fail_msg("%s: %.4f times PEFT's", line, ratio);
    }
    fclose(file);
    assert_true(count > 10);
}

static double peak_bytes(void)
{
    return train_memory_of(&step).peak;
}

TEST(the_peak_memory_is_near_what_peft_took)
{
    hold_to_peft(SOURCE_DIR "/tests/data/training/peak_bytes.tsv", peak_bytes, 0.10);
}

static void count_flops(void *sum, const struct train_work *work)
{
    const struct problem *const slice = &work->problem;
    const double forward = work->slices[PASS_FORWARD] + work->recomputed;
    const double backward = work->slices[PASS_BACKWARD];
    const double a = (double)(slice->rank * slice->in), b = (double)(slice->rank * slice->out);
    double each = 0;
    if (work->op == &frozen_op)
        each = (forward + backward) * (double)(slice->in * slice->out);
    if (work->op == &adapter_op)
        each = forward * (a + b) + backward * (2 * b + (slice->details.with_dx ? 2 * a : a));
    *(double *)sum += 2 * (double)slice->batch * each;
}

static double linear_flops(void)
{
    double sum = 0;
    train_step_visit(&step, count_flops, &sum);
    return sum;
}

TEST(the_matmuls_are_those_that_pytorch_counts)
{
    hold_to_peft(SOURCE_DIR "/tests/data/training/linear_flops.tsv", linear_flops, 3e-3);
}

static void check_slice(void *pairs, const struct train_work *work)
{
    const struct problem *const slice = &work->problem;
    assert_true(slice->batch * (slice->in + slice->out) < 20 * MIB);
    assert_true(work->op != &frozen_op || slice->batch * slice->in * slice->out <= 2000000000);
    if (work->op == &attention_op)
        *(double *)pairs +=
            work->slices[PASS_FORWARD] * (double)(slice->batch * slice->batch * slice->out);
}

TEST(a_large_step_is_cut_into_small_slices_that_add_up_to_it)
{
    double pairs = 0;
    require(open_step("--model Llama-3.1-8B --tokens 8192 --batch 3 --targets lm_head,q_proj"));
    train_step_visit(&step, check_slice, &pairs);
    assert_near(pairs / (32.0 * 3 * 8192 * 8192 * 4096), 1, 1e-9);
    const double whole = linear_flops();
    require(open_step("--model Llama-3.1-8B --tokens 1 --targets lm_head,q_proj"));
    assert_near(whole / linear_flops(), 3 * 8192, 1e-6);
}

TEST(it_says_whether_the_step_fits)
{
    require(open_step("--model qwen2 --tokens 1024"));
    assert_contains(train_memory_answer(&step, 8 * GIB).text, "It fits in 8.00 GiB.");
    assert_contains(train_memory_answer(&step, 6.2 * GIB).text,
                    "less than the estimate may be off");
    assert_contains(train_memory_answer(&step, 5 * GIB).text, "only with --checkpointing.");
    assert_contains(train_memory_answer(&step, 3 * GIB).text,
                    "does not fit in 3.00 GiB: it does with --dtype bf16 and --checkpointing.");
    assert_contains(train_memory_answer(&step, GIB).text, "lower --batch or --tokens");
    assert_contains(train_memory_answer(&step, MIB).text, "the weights alone");
}

TEST(a_type_of_llama_cpp_is_trained_in_bf16)
{
    require(open_step("--model qwen2 --dtype bf16"));
    const double in_bf16 = peak_bytes();
    require(open_step("--model qwen2 --dtype q4_k_m"));
    assert_near(peak_bytes(), in_bf16, 0);
    assert_contains(train_memory_answer(&step, 0).text, "In bf16, PEFT needs");
}

TEST(what_is_not_known_is_refused)
{
    assert_false(open_step("--adapter ../models/written/all-linear-bf16-kohya.safetensors"));
    assert_contains(error.message, "add --model");
    assert_false(open_step("--model qwen2 --adapter-dtype f16"));
    assert_contains(error.message, "in f32");
    assert_false(open_step("--model GPT2 --tokens 1025"));
    assert_contains(error.message, "1024 positions");
    assert_false(open_step("--model qwen2 --tokens 0"));
    options_free(&options);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_peak_memory_is_near_what_peft_took),
        cmocka_unit_test(the_matmuls_are_those_that_pytorch_counts),
        cmocka_unit_test(a_large_step_is_cut_into_small_slices_that_add_up_to_it),
        cmocka_unit_test(it_says_whether_the_step_fits),
        cmocka_unit_test(a_type_of_llama_cpp_is_trained_in_bf16),
        cmocka_unit_test(what_is_not_known_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
