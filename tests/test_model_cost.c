#include "features/cost/remarks.h"
#include "support/check.h"
#include "support/words.h"

static struct options options;
static struct model_cost cost;
static size_t cases, most_weights;

/* A weight takes 1 ns a row, a parameter 3 ns, and merging a weight 10 ns. */
static void make_up(struct case_result *result)
{
    const struct problem *const problem = &result->problem;
    const double base = (double)(problem->in * problem->out * problem->batch);
    const double adapter = 3 * (double)(problem_parameters(problem) * problem->batch);
    most_weights =
        most_weights > problem->in * problem->out ? most_weights : problem->in * problem->out;
    for (size_t i = 0; i < result->variant_count; i++) {
        struct variant_result *const row = &result->variants[i];
        const char *const name = row->variant.implementation->name;
        double ns = strstr(name, "adapter") ? adapter : base;
        ns *= strcmp(name, "merge") == 0 ? 10 : 1;
        row->samples = 100;
        row->ns.round = row->ns.repeats = (struct estimate){ns, ns, ns};
        row->overhead = estimate_times((struct estimate){1, 0.9, 1.1}, adapter / base);
        row->facts.pack_ns = 1;
    }
}

static struct cost_summary study(const char *words, size_t group)
{
    static struct case_result result;
    model_cost_free(&cost);
    options_free(&options);
    options = words_parse(words);
    assert_true(model_cost_open(&cost, &options.plan, &options.model, &options.adapter,
                                options_cost_ranks(&options), &(struct error){""}));
    assert_true(isnan(cost_summarise(&cost, group, &options.budgets).totals[COST_OURS].adapted_ns));
    const struct case_source source = model_cost_cases(&cost);
    most_weights = 0;
    for (cases = 0; cases < source.count(source.context); cases++) {
        struct case_spec spec;
        case_source_get(&source, cases, &spec);
        result_init(&result, &spec);
        make_up(&result);
        source.take(source.context, &result);
    }
    assert_int_equal(cost.finished_groups, cost.group_count);
    return cost_summarise(&cost, group, &options.budgets);
}

TEST(each_shape_is_timed_once_and_the_totals_are_the_whole_models)
{
    const struct cost_summary summary =
        study("--model Qwen2.5-0.5B --targets all-linear --batch 1,4", 1);
    const double weights = model_weights(&options.model), parameters = 8798208,
                 head = 896 * 151936.0;
    const struct step_cost ours = summary.totals[COST_OURS];
    assert_int_equal(cases, 4 + 2 * 5);
    assert_true(most_weights < 20000000);
    assert_near(ours.base_ns, 4 * weights, 1);
    assert_near(ours.adapted_ns, 4 * (weights + 3 * parameters), 1);
    assert_near(ours.arithmetic, parameters / weights, 1e-12);
    assert_near(ours.overhead.value, 3 * ours.arithmetic, 1e-12);
    assert_false(ours.is_estimate);
    assert_near(summary.adapter_bytes, 4 * parameters, 0);
    assert_near(summary.merge_ns.value, 10 * (weights - head), 1);
    assert_near(summary.break_even_tokens.value, 10 * (weights - head) / (3 * parameters), 1e-6);
    assert_near(summary.largest_rank, floor(0.05 * weights / (3 * parameters / 16)), 0);
    assert_contains(model_cost_caveats(&cost).text, "Attention");
}

TEST(an_adapter_is_as_large_as_its_file_at_its_own_rank)
{
    static const char words[] =
        "--adapter " SOURCE_DIR "/tests/data/models/written/all-linear-bf16 --rank 4,8";
    struct cost_summary summary = study(words, 0);
    assert_near(summary.adapter_bytes, 26880, 0);
    assert_contains(cost_summary_say(&summary, TOPIC_MEMORY).text, "KiB in bf16, for");
    summary = study(words, 1);
    assert_near(summary.adapter_bytes, 2 * 26880, 0);
    summary = study("--adapter " SOURCE_DIR
                    "/tests/data/models/written/all-linear-bf16 --rank 8 --adapter-dtype f32",
                    0);
    assert_near(summary.adapter_bytes, 4 * 26880, 0);
    assert_contains(cost_summary_say(&summary, TOPIC_MEMORY).text, "KiB in f32, for");
}

TEST(layers_without_an_adapter_borrow_the_time_of_their_shape)
{
    const struct cost_summary summary =
        study("--model Qwen2.5-0.5B --targets q_proj --rank 8,32 --budget overhead<0.5%", 1);
    struct check checks[MAX_CHECKS];
    assert_int_equal(cases, 2 * (1 + 5));
    assert_near(summary.parameters, 24 * 32 * 2 * 896, 0);
    assert_near(summary.totals[COST_OPENBLAS].base_ns, model_weights(&options.model), 1);
    assert_int_equal(cost_summary_check(&summary, &options.budgets, checks), 1);
    assert_int_equal(checks[0].grade, GRADE_FAILED);
    assert_near(summary.largest_rank, 19, 0);
}

TEST(a_tiny_adapter_is_not_rounded_to_nothing)
{
    const struct cost_summary summary =
        study("--model Qwen2.5-0.5B --targets k_proj --rank 1 --budget overhead<0.01%", 0);
    struct check checks[MAX_CHECKS];
    assert_contains(cost_summary_answer(&summary).text, "adds 0.015% (0.013 to 0.016) to a step");
    assert_contains(cost_summary_answer(&summary).text,
                    "Keep it separate: a merge would save under 1%");
    assert_contains(cost_summary_say(&summary, TOPIC_OVERHEAD).text,
                    "is 0.0050% more arithmetic. On OpenBLAS it adds 0.015%.");
    assert_contains(cost_summary_say(&summary, TOPIC_BREAKDOWN).text,
                    "0.0050 percentage points are arithmetic, and 0.0100 from");
    assert_string_equal(step_cost_overhead_text(&summary.totals[COST_OURS]).text, "+0.015%");
    assert_string_equal(step_cost_arithmetic_text(&summary.totals[COST_OURS]).text, "+0.0050%");
    cost_summary_check(&summary, &options.budgets, checks);
    assert_string_equal(check_describe(checks).text, "overhead < 0.010%: failed, at 0.015%");
}

TEST(an_estimate_passes_no_budget)
{
    struct cost_summary summary =
        study("--model Qwen2.5-0.5B --targets q_proj --budget overhead<5%", 0);
    struct check checks[MAX_CHECKS];
    summary.totals[COST_OURS].is_estimate = true;
    cost_summary_check(&summary, &options.budgets, checks);
    assert_int_equal(checks[0].grade, GRADE_PASSED);
    summary.totals[COST_OURS].paired_overhead.high = 0.06;
    cost_summary_check(&summary, &options.budgets, checks);
    assert_int_equal(checks[0].grade, GRADE_UNMEASURABLE);
}

static double memory_of(const char *words)
{
    const struct cost_summary summary = study(words, 0);
    struct check checks[MAX_CHECKS];
    cost_summary_check(&summary, &options.budgets, checks);
    return checks[0].value - summary.adapter_bytes;
}

/* The published parameter counts, which also have the norms. */
TEST(a_memory_budget_counts_the_embedding_once)
{
    assert_near(memory_of("--model Llama-3-8B --targets q_proj --budget memory<1GiB") / 4,
                8030261248, 3e5);
    assert_near(memory_of("--model Llama-3.2-1B --targets q_proj --budget memory<1GiB") / 4,
                1235814400, 1e5);
}

TEST(a_slice_of_the_head_is_never_timed_warm)
{
    study("--model Qwen2.5-0.5B --targets q_proj --cache warm", 0);
    EACH_COST_LINE (line, &cost, 0)
        assert_int_equal(model_cost_case(&cost, 0, line).problem.cache,
                         line->role == ROLE_HEAD ? CACHE_COLD : CACHE_WARM);
}

TEST(experts_share_a_batch)
{
    const struct cost_line experts = {.role = ROLE_EXPERT, .count = 256, .per_token = 64};
    size_t rows;
    assert_near(model_cost_calls(&experts, 1, &rows), 64, 1e-9);
    assert_int_equal(rows, 1);
    assert_near(model_cost_calls(&experts, 64, &rows), 256, 1e-3);
    assert_int_equal(rows, 16);
}

TEST(the_answer_gives_the_rates_of_the_whole_batch_and_says_what_was_timed)
{
    struct cost_summary summary =
        study("--model Qwen2.5-0.5B --targets all-linear --batch 4 --dtype q4_0", 0);
    const struct step_cost *const ours = &summary.totals[COST_OURS];
    assert_near(cost_summary_tokens_per_s(&summary, ours->base_ns),
                1e9 / model_weights(&options.model), 1e-9);
    assert_string_equal(cost_summary_answer(&summary).text,
                        "The adapter adds 5.3% (4.8 to 5.9) to a step: 2.02 tokens a second "
                        "without it, 1.92 with it, for the whole batch of 4. "
                        "Merge it if it serves more than about 136 tokens: merge in 16 bits, then "
                        "quantise. The overhead is clear of the noise. "
                        "These are loraprof's own kernels, not your runtime. Only the linear "
                        "layers count, so the rates are upper bounds.");
    summary.way = WAY_LOSSY;
    assert_contains(cost_summary_finding(&summary).text, "Keep it separate: a merge would lose");
    summary.totals[COST_OURS].overhead.low = -0.01;
    assert_contains(cost_summary_basis(&summary).text, "may be only noise");
    summary.provenance.disturbances = 1;
    assert_contains(cost_summary_basis(&summary).text, "Do not trust this yet");
    summary.totals[COST_OURS].adapted_ns = NAN;
    assert_string_equal(cost_summary_answer(&summary).text, "");
}

TEST(without_a_model_there_is_no_rate_of_tokens)
{
    struct cost_summary summary = study("--model GPT2 --targets all-linear", 0);
    summary.is_whole_model = false;
    assert_true(isnan(cost_summary_tokens_per_s(&summary, summary.totals[COST_OURS].adapted_ns)));
    assert_null(strstr(cost_summary_finding(&summary).text, "a second"));
    assert_contains(cost_summary_basis(&summary).text, "Add --model");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_shape_is_timed_once_and_the_totals_are_the_whole_models),
        cmocka_unit_test(an_adapter_is_as_large_as_its_file_at_its_own_rank),
        cmocka_unit_test(layers_without_an_adapter_borrow_the_time_of_their_shape),
        cmocka_unit_test(a_tiny_adapter_is_not_rounded_to_nothing),
        cmocka_unit_test(an_estimate_passes_no_budget),
        cmocka_unit_test(a_memory_budget_counts_the_embedding_once),
        cmocka_unit_test(a_slice_of_the_head_is_never_timed_warm),
        cmocka_unit_test(experts_share_a_batch),
        cmocka_unit_test(the_answer_gives_the_rates_of_the_whole_batch_and_says_what_was_timed),
        cmocka_unit_test(without_a_model_there_is_no_rate_of_tokens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
