#include <wordexp.h>

#include "base/sizes.h"
#include "resolve/form.h"
#include "support/check.h"
#include "support/words.h"

static struct form form_of(const char *arguments)
{
    struct options options = words_parse(arguments);
    const struct option_line line = options.words.line;
    struct form form;
    struct error error;
    require(form_derive(&(struct form){FOR_RUN, .implied = "--calls"}, &line, NULL, &form, &error));
    options_free(&options);
    return form;
}

static bool change(struct form *form, const char *name, const char *text, struct error *error)
{
    const struct option_line line = form_line_with(form, name, text);
    struct form changed;
    if (!form_derive(form, &line, name, &changed, error))
        return false;
    form_free(form);
    *form = changed;
    return true;
}

static const char *command_of(const struct form *form)
{
    static char text[512];
    const struct option_line line = form->options.words.line;
    char *const command = line_command(&line, "run");
    require(command && strlen(command) < sizeof text);
    memcpy(text, command, strlen(command) + 1);
    free(command);
    return text;
}

static void assert_same_plan(const struct plan *plan, const struct plan *other)
{
    assert_int_equal(plan_count(plan), plan_count(other));
    for (size_t i = 0; i < plan_count(plan); i++) {
        struct case_spec a, b;
        plan_case(plan, i, &a);
        plan_case(other, i, &b);
        assert_string_equal(case_title(a.workload, &a.problem).text,
                            case_title(b.workload, &b.problem).text);
        assert_int_equal(a.problem.seed, b.problem.seed);
        assert_near(problem_scale(&a.problem), problem_scale(&b.problem), 0);
        assert_memory_equal(&a.rules.cv, &b.rules.cv, sizeof a.rules.cv);
        assert_true(a.rules.max_ns == b.rules.max_ns && a.rules.stop == b.rules.stop &&
                    a.rules.min_samples_outrank_time == b.rules.min_samples_outrank_time);
        assert_int_equal(a.variant_count, b.variant_count);
        for (size_t row = 0; row < a.variant_count; row++)
            assert_string_equal(a.variants[row].name, b.variants[row].name);
    }
}

/* wordexp() splits and unquotes as a shell does. */
static void assert_parses_back(const struct form *form)
{
    wordexp_t words;
    struct options options;
    struct error error;
    require(wordexp(command_of(form), &words, WRDE_NOCMD) == 0);
    require(
        options_from_argv(FOR_RUN, (int)words.we_wordc - 2, words.we_wordv + 2, &options, &error));
    assert_same_plan(&options.plan, &form->options.plan);
    assert_string_equal(options.engine.sysroot, form->options.engine.sysroot);
    options_free(&options);
    wordfree(&words);
}

TEST(a_command_parses_back_to_the_same_plan)
{
    static const char *const lines[] = {
        "",
        "--rank=1..64 --batch 8..64+8 --dim 512*256,768×64 --seed 7 --calls 64",
        "--workload forward,mixed --rank 1,~2 --skewed --adapters 2,4 --impl tuned,tuned",
        "--dtype bf16,q4_0 --cache cold --alpha 3 --rslora --isa scalar --baseline fused",
        "--time 50ms --stop cv --cv-target 2% --cv-window 9 --rank 2 --rank 3",
        "--min-samples 500 --sysroot it's~a~$HOME;(x)",
        "--sysroot=--odd",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        struct form form = form_of(lines[i]);
        assert_parses_back(&form);
        form_free(&form);
    }
}

TEST(a_command_has_only_what_was_given_and_what_is_implied)
{
    struct form form = form_of("--batch 1..8 --rslora");
    assert_string_equal(command_of(&form), "loraprof run --batch 1..8 --rslora --calls 1000");
    assert_null(line_get(&form.line, "--calls"));
    form_free(&form);
}

TEST(what_a_workload_ignores_waits_for_one_that_takes_it)
{
    struct form form = form_of("--dtype q8_0 --impl fused --threads 2");
    struct error error;
    require(change(&form, "--workload", "forward", &error));
    assert_string_equal(command_of(&form),
                        "loraprof run --workload forward --threads 2 --calls 1000");
    assert_parses_back(&form);
    assert_false(change(&form, "--dtype", "bf16", &error));
    assert_contains(error.message, "no bf16 kernel");
    require(change(&form, "--workload", NULL, &error));
    assert_contains(command_of(&form), "--dtype q8_0 --threads 2 --impl fused");
    form_free(&form);
}

TEST(one_case_of_a_plan_gets_a_line_of_its_own)
{
    struct form form = form_of("--workload merge,mixed --rank 8,16 --batch 2,4 --dim 64,32x96");
    const struct plan *const plan = &form.options.plan;
    for (size_t i = 0; i < plan_count(plan); i++) {
        struct case_spec spec, only;
        struct case_texts texts;
        struct option_line line = form.line;
        struct form narrow;
        struct error error;
        plan_case(plan, i, &spec);
        line_narrow(&line, plan, spec.workload, &spec.problem, &texts);
        require(form_derive(&form, &line, NULL, &narrow, &error));
        assert_int_equal(plan_count(&narrow.options.plan), 1);
        plan_case(&narrow.options.plan, 0, &only);
        assert_string_equal(case_title(only.workload, &only.problem).text,
                            case_title(spec.workload, &spec.problem).text);
        form_free(&narrow);
    }
    form_free(&form);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_command_parses_back_to_the_same_plan),
        cmocka_unit_test(a_command_has_only_what_was_given_and_what_is_implied),
        cmocka_unit_test(what_a_workload_ignores_waits_for_one_that_takes_it),
        cmocka_unit_test(one_case_of_a_plan_gets_a_line_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
