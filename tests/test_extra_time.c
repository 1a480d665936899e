/* Cases take the samples that their budgets need, and no more. */
#include "features/cost/extra_time.h"
#include "support/check.h"
#include "support/simulation.h"
#include "support/words.h"

static struct simulation machine;
static double base_ns, noise;

/* The second row costs 10% over the first. */
static double call_ns(struct simulation *simulation, size_t variant)
{
    return base_ns * (variant == 1 ? 1.1 : 1) * simulation_noise(simulation, noise);
}

static void prepare(double ns, double spread)
{
    base_ns = ns;
    noise = spread;
    simulation_init(&machine, 1, call_ns);
    machine.spec.variants[0].is_subject = false;
    machine.spec.variants[1].is_subject = true;
}

static const struct case_result *const result = &machine.snapshot.result;

static struct check judge(enum metric metric, double limit)
{
    const struct budgets budgets = {1, .list = {{metric, limit}}};
    machine.spec.rules.limits = budgets_row_limits(&budgets);
    return budget_check_row(budgets.list[0], simulation_run(&machine), 1);
}

TEST(a_p99_takes_its_samples_past_the_time_cap)
{
    prepare(100e6, 0.01);
    assert_int_equal(judge(METRIC_P99, 1e9).grade, GRADE_PASSED);
    assert_in_range(result->variants[1].samples, 100, 103);
}

TEST(a_certain_failure_takes_no_more_samples)
{
    prepare(100e6, 0.01);
    const struct check check = judge(METRIC_P99, 1e3);
    assert_true(check.grade == GRADE_FAILED && check.is_at_least);
    assert_int_equal(result->rounds, PAIRED_MIN_ROUNDS);
}

TEST(groups_fail_early_too)
{
    prepare(10, 0.01);
    machine.spec.rules.max_samples = 20;
    assert_int_equal(judge(METRIC_P99, 1).grade, GRADE_FAILED);
    assert_true(result->variants[1].calls_per_sample > 1);
}

TEST(the_sample_cap_outranks_a_budget)
{
    prepare(100e6, 0.01);
    machine.spec.rules.max_samples = 40;
    const struct check check = judge(METRIC_P99, 1e9);
    assert_true(check.grade == GRADE_UNMEASURABLE && result->variants[1].samples == 40);
    assert_contains(check.note, "--max-samples");
}

TEST(an_overhead_goes_on_until_it_is_clear_of_its_limit)
{
    prepare(50e6, 0.3);
    assert_int_equal(judge(METRIC_OVERHEAD, 0.35).grade, GRADE_PASSED);
    assert_true(result->sampled_ns > 5 * NS_PER_S / 2 && result->sampled_ns < 10 * NS_PER_S);
}

TEST(an_overhead_at_its_limit_is_given_up)
{
    prepare(1e6, 0.1);
    assert_int_equal(judge(METRIC_OVERHEAD, 0.1).grade, GRADE_UNMEASURABLE);
    assert_near((double)result->sampled_ns / NS_PER_S, 10, 0.1);
}

TEST(a_case_that_is_cut_short_passes_nothing)
{
    static struct case_result cut;
    prepare(1e6, 0.01);
    cut = *simulation_run(&machine);
    cut.stop = STOP_INTERRUPTED;
    cut.rounds = 2;
    assert_int_equal(budget_check_row((struct budget){METRIC_MEDIAN, 1e9}, &cut, 1).grade,
                     GRADE_UNMEASURABLE);
    assert_int_equal(budget_check_row((struct budget){METRIC_MEDIAN, 1e3}, &cut, 1).grade,
                     GRADE_FAILED);
}

/* Every adapter adds 10%, give or take 8 points at the usual time. Returns the cases measured. */
static size_t study_model(const char *words, enum grade grade)
{
    static struct case_result made_up;
    struct options options = words_parse(words);
    struct model_cost cost;
    require(model_cost_open(&cost, &options.plan, &options.model, &options.adapter,
                            RANKS_OF_ADAPTER, &(struct error){""}));
    struct extra_time extra = {&cost, .budgets = &options.budgets};
    const struct case_source source = extra_time_cases(&extra);
    size_t cases = 0;
    for (; cases < source.count(source.context); cases++) {
        struct case_spec spec;
        case_source_get(&source, cases, &spec);
        result_init(&made_up, &spec);
        const double spread = 0.08 * (double)options.plan.rules.max_ns / (double)spec.rules.max_ns;
        for (size_t i = 0; i < made_up.variant_count; i++) {
            const double ns = (double)(spec.problem.in * spec.problem.out);
            made_up.variants[i].samples = 100;
            made_up.variants[i].ns.round = (struct estimate){ns, ns, ns};
            made_up.variants[i].overhead = (struct estimate){0.1, 0.1 - spread, 0.1 + spread};
        }
        source.take(source.context, &made_up);

        /* An interruption during a repeat keeps the group's first figures. */
        struct model_cost interrupted = cost;
        struct extra_time cut = extra;
        cut.cost = &interrupted;
        extra_time_cut_short(&cut);
        assert_int_equal(interrupted.finished_groups,
                         cost.finished_groups + (cost.time_factor > 1));
    }
    assert_int_equal(cost.finished_groups, 2);
    for (size_t group = 0; group < 2; group++) {
        const struct cost_summary summary = cost_summarise(&cost, group, &options.budgets);
        struct check checks[MAX_CHECKS];
        assert_int_equal(
            checks_grade(checks, cost_summary_check(&summary, &options.budgets, checks)), grade);
    }
    model_cost_free(&cost);
    options_free(&options);
    return cases;
}

#define MODEL "--model Qwen2.5-0.5B --targets all-linear --batch 1,2 --budget "

TEST(a_model_is_measured_once_more_while_its_overhead_is_open)
{
    const size_t once = study_model(MODEL "overhead<50%", GRADE_PASSED);
    assert_int_equal(study_model(MODEL "overhead<10%", GRADE_PASSED), 2 * once);
    assert_int_equal(study_model(MODEL "overhead<7%", GRADE_UNMEASURABLE), 2 * once);
    assert_int_equal(study_model(MODEL "overhead<7%,memory<1B", GRADE_FAILED), once);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_p99_takes_its_samples_past_the_time_cap),
        cmocka_unit_test(a_certain_failure_takes_no_more_samples),
        cmocka_unit_test(groups_fail_early_too),
        cmocka_unit_test(the_sample_cap_outranks_a_budget),
        cmocka_unit_test(an_overhead_goes_on_until_it_is_clear_of_its_limit),
        cmocka_unit_test(an_overhead_at_its_limit_is_given_up),
        cmocka_unit_test(a_case_that_is_cut_short_passes_nothing),
        cmocka_unit_test(a_model_is_measured_once_more_while_its_overhead_is_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
