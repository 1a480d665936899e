/* The number type that a model's weights choose, in a plan and in the screen's forms. */
#include "resolve/form.h"
#include "support/check.h"
#include "support/sources.h"

static struct error error;

/* With the tiny GGUF as the model, and at most one option more. */
static struct form form_with(const char *name, const char *text)
{
    struct option_line line = {{0}};
    struct form form;
    line_set(&line, "--model", MODEL_DATA "/written/mixed-types.gguf");
    if (name)
        line_set(&line, name, text);
    if (!form_derive(&(struct form){.command = FOR_RUN}, &line, name, &form, &error))
        fail_msg("%s", error.message);
    return form;
}

static struct problem first_problem(const struct form *form)
{
    struct case_spec spec;
    plan_case(&form->options.plan, 0, &spec);
    return spec.problem;
}

TEST(the_timed_layers_choose_the_type_unless_the_user_or_the_workload_does)
{
    static const struct {
        const char *name, *text;
        enum dtype dtype;
    } cases[] = {
        {NULL, NULL, DTYPE_Q5_0},
        {"--targets", "lm_head", DTYPE_F16},
        {"--targets", ".*1.self_attn.v_proj", DTYPE_Q4_0},
        {"--dtype", "f32", DTYPE_F32},
        {"--workload", "forward", DTYPE_F32},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct form form = form_with(cases[i].name, cases[i].text);
        const struct problem problem = first_problem(&form);
        assert_int_equal(problem.dtype, cases[i].dtype);
        form_free(&form);
    }
}

/* The Live view narrows its line to one case, and the other views inherit that line. */
static struct form narrowed(struct form *whole)
{
    struct option_line line = whole->line;
    struct case_texts texts;
    struct case_spec spec;
    struct form form;
    plan_case(&whole->options.plan, 0, &spec);
    line_narrow(&line, &whole->options.plan, spec.workload, &spec.problem, &texts);
    require(form_derive(whole, &line, NULL, &form, &error));
    form_free(whole);
    return form;
}

TEST(one_case_of_a_model_keeps_its_type_and_who_chose_it)
{
    struct form whole = form_with(NULL, NULL), form = narrowed(&whole);
    assert_int_equal(plan_count(&form.options.plan), 1);
    assert_int_equal(first_problem(&form).dtype, DTYPE_Q5_0);
    assert_null(line_get(&form.line, "--dtype"));
    form_free(&form);

    whole = form_with("--dtype", "f32");
    form = narrowed(&whole);
    assert_int_equal(first_problem(&form).dtype, DTYPE_F32);
    form_free(&form);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_timed_layers_choose_the_type_unless_the_user_or_the_workload_does),
        cmocka_unit_test(one_case_of_a_model_keeps_its_type_and_who_chose_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
