#include "base/text.h"
#include "support/check.h"
#include "support/words.h"

static struct case_spec case_at(const char *line, size_t index, size_t count)
{
    struct options options = words_parse(line);
    struct case_spec spec;
    assert_int_equal(plan_count(&options.plan), count);
    plan_case(&options.plan, index, &spec);
    options_free(&options);
    return spec;
}

static void assert_title(struct case_spec spec, const char *expected)
{
    assert_string_equal(case_title(spec.workload, &spec.problem).text, expected);
}

static void assert_variants(struct case_spec spec, const char *expected)
{
    char names[256] = "";
    for (size_t i = 0; i < spec.variant_count; i++)
        text_append(names, sizeof names, "%s ", spec.variants[i].name);
    assert_string_equal(text_trim(names), expected);
}

static void assert_selection(const char *line, const char *expected)
{
    assert_variants(case_at(line, 0, 1), expected);
}

TEST(lists_cross_with_the_batch_fastest)
{
    const char *const line = "--cache warm,cold --dim 8,4x6 --rank 1,2 --batch 3,5,7 --seed 9";
    assert_title(case_at(line, 0, 24), "layer 8x8, rank 1, batch 3, f32, warm");
    assert_title(case_at(line, 1, 24), "layer 8x8, rank 1, batch 5, f32, warm");
    assert_title(case_at(line, 3, 24), "layer 8x8, rank 2, batch 3, f32, warm");
    assert_title(case_at(line, 6, 24), "layer 4x6, rank 1, batch 3, f32, warm");
    assert_title(case_at(line, 23, 24), "layer 4x6, rank 2, batch 7, f32, cold");
    assert_int_equal(case_at(line, 23, 24).problem.seed, 9);
}

TEST(a_workload_skips_the_axes_that_it_ignores)
{
    const char *const line = "--workload null,merge,forward --dim 8 --rank 1,2 --batch 4,8";
    assert_title(case_at(line, 0, 7), "null");
    assert_title(case_at(line, 2, 7), "merge 8x8, rank 2, f32, warm");
    assert_int_equal(case_at(line, 2, 7).problem.batch, 1);
    assert_title(case_at(line, 3, 7), "forward 8x8, rank 1, batch 4, f32, warm");
    words_assert_refused("--workload null --threads 2", "drop --threads");
}

TEST(the_baseline_is_measured_first)
{
    assert_selection("--impl fused", "openblas fused");
    assert_selection("--impl Separate,openblas", "openblas separate");
    assert_selection("--impl openblas", "openblas");
    assert_selection("--impl fused,openblas --baseline base", "base fused openblas");
    assert_selection("--impl tuned", "openblas fused");
}

TEST(a_name_twice_is_measured_against_itself)
{
    assert_selection("--impl openblas,openblas", "openblas openblas#2");
    assert_selection("--workload forward --impl tuned,tuned,tuned", "tuned tuned#2 tuned#3");
    assert_selection("--impl fused,base,tuned", "openblas fused base fused#2");
    assert_selection("--impl fused,fused --baseline openblas", "openblas fused fused#2");
}

TEST(each_workload_takes_the_names_that_it_has)
{
    const char *const line = "--workload forward,layer,null --impl separate,scalar --baseline base";
    assert_variants(case_at(line, 0, 3), "openblas scalar");
    assert_variants(case_at(line, 1, 3), "base separate scalar");
    assert_variants(case_at(line, 2, 3), "null");
    words_assert_refused("--workload forward --impl separate", "unknown forward implementation");
}

static size_t count_kind(const struct case_spec *spec, enum implementation_kind kind)
{
    size_t count = 0;
    for (size_t i = 0; i < spec->variant_count; i++)
        count += spec->variants[i].implementation->kind == kind;
    return count;
}

TEST(every_workload_has_its_defaults_and_no_more)
{
    for (size_t i = 0; i < catalog_count(DEVICE_CPU); i++) {
        struct case_spec spec = {.workload = catalog_at(DEVICE_CPU, i)};
        size_t defaults = 0;
        const struct workload_rows rows = workload_rows(spec.workload);
        for (size_t j = 0; j < rows.count; j++)
            defaults += rows.at[j]->kind == IMPL_DEFAULT;
        selection_apply(&(struct variant_selection){0}, &spec);
        assert_ptr_equal(spec.variants[0].implementation, rows.at[0]);
        assert_int_equal(count_kind(&spec, IMPL_DEFAULT), defaults);
        assert_int_equal(spec.variant_count, defaults + (rows.at[0]->kind != IMPL_DEFAULT));
    }
}

TEST(probes_come_last_and_cannot_be_named)
{
    struct case_spec spec = {.workload = &layer_workload};
    selection_apply(&(struct variant_selection){{"fused"}, 1, .with_probes = true}, &spec);
    assert_variants(spec, "openblas fused adapter merge");
    words_assert_refused("--impl adapter", "unknown layer implementation");
}

TEST(the_instruction_set_is_a_cap)
{
    assert_int_equal(case_at("--impl fused", 0, 1).variants[1].settings.isa, loraprof_isa_best());
    assert_int_equal(case_at("--impl fused --isa scalar", 0, 1).variants[1].settings.isa,
                     LORAPROF_ISA_SCALAR);
    assert_int_equal(case_at("--impl scalar", 0, 1).variants[1].settings.isa, LORAPROF_ISA_SCALAR);
    if (loraprof_isa_supported(LORAPROF_ISA_AVX2))
        words_assert_refused("--impl avx2 --isa scalar", "above --isa scalar");
}

TEST(a_workload_with_only_f32_runs_once_whatever_the_types)
{
    const char *const line = "--workload forward,layer --dim 8 --dtype q8_0,bf16";
    assert_title(case_at(line, 0, 3), "forward 8x8, rank 16, batch 1, f32, warm");
    assert_title(case_at(line, 2, 3), "layer 8x8, rank 16, batch 1, bf16, warm");
    words_assert_refused("--workload forward --dtype q8_0", "has no q8_0 kernel");
}

TEST(skewed_and_dx_reach_only_the_workloads_that_they_change)
{
    const char *const line = "--workload mixed,backward --dim 8 --skewed --dx";
    assert_title(case_at(line, 0, 2),
                 "mixed 8x8, rank 16, batch 1, 8 adapters (skewed), f32, warm");
    assert_title(case_at(line, 1, 2), "backward 8x8, rank 16, batch 1, with dx, f32, warm");
    assert_false(case_at(line, 1, 2).problem.details.skewed);
    words_assert_refused("--workload layer,backward --skewed", "--workload mixed");
    words_assert_refused("--workload mixed,apply --dx", "--workload backward");
}

TEST(calls_bring_the_probes)
{
    assert_selection("--impl fused --calls 5", "openblas fused adapter merge");
}

TEST(a_case_keeps_its_module_once_the_options_are_gone)
{
    const struct case_spec spec = case_at("--model Llama-3.2-1B --targets k_proj --rank 4", 0, 1);
    assert_contains(spec.real.module.module, "k_proj");
    assert_int_equal(spec.real.module.out, 512);
    assert_false(spec.real.has_tensors);
    assert_int_equal(case_at("--dim 8", 0, 1).real.module.rank, 0);
}

#define UNEVEN "--adapter " SOURCE_DIR "/tests/data/models/written/uneven"

TEST(a_dim_chooses_among_an_adapters_shapes)
{
    assert_true(case_at(UNEVEN " --dim 256", 0, 1).real.has_tensors);
    const struct case_spec other_rank = case_at(UNEVEN " --dim 256 --rank 3", 0, 1);
    assert_true(other_rank.real.is_named && !other_rank.real.has_tensors);
    words_assert_refused(UNEVEN " --dim 256,64", "no module of --dim 64");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_cross_with_the_batch_fastest),
        cmocka_unit_test(a_workload_skips_the_axes_that_it_ignores),
        cmocka_unit_test(the_baseline_is_measured_first),
        cmocka_unit_test(a_dim_chooses_among_an_adapters_shapes),
        cmocka_unit_test(a_name_twice_is_measured_against_itself),
        cmocka_unit_test(each_workload_takes_the_names_that_it_has),
        cmocka_unit_test(every_workload_has_its_defaults_and_no_more),
        cmocka_unit_test(probes_come_last_and_cannot_be_named),
        cmocka_unit_test(the_instruction_set_is_a_cap),
        cmocka_unit_test(a_workload_with_only_f32_runs_once_whatever_the_types),
        cmocka_unit_test(skewed_and_dx_reach_only_the_workloads_that_they_change),
        cmocka_unit_test(calls_bring_the_probes),
        cmocka_unit_test(a_case_keeps_its_module_once_the_options_are_gone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
