#include "features/run/report.h"
#include "report/case_table.h"
#include "report/print.h"
#include "support/check.h"
#include "support/screen.h"

static char text[8192];

/* With a width, only the rows. */
static const char *printed(const struct stage *stage, int width)
{
    FILE *const stream = fmemopen(text, sizeof text, "w");
    require(stream);
    const struct table table = case_table(&stage->ui.shown->snapshot.result);
    struct printer printer = {stream, .width = width > 0 ? width : INT_MAX};
    if (width > 0)
        print_table(&printer, &table);
    else
        case_report_print(&printer, &stage->ui.shown->snapshot.result, stage->options.calls,
                          &stage->options.model, &stage->options.adapter);
    fclose(stream);
    return text;
}

TEST(the_widest_rows_fit_80_columns_with_their_roofline)
{
    struct stage *const stage = stage_open("--impl openblas,openblas");
    stage_measure(stage);
    struct variant_result *const row = &stage->ui.shown->snapshot.result.variants[1];
    /* Without `dense`, neither row has an overhead. */
    row[-1].versus[VERSUS_BASE].exists = row->versus[VERSUS_BASE].exists = false;
    row->roof = (struct roof){BOUND_COMPUTE, .share = 1};
    row->versus[VERSUS_BASELINE] =
        (struct comparison){true, 0, {1.025, 1.001, 1.049}, .verdict = VERDICT_INCONCLUSIVE};
    assert_contains(printed(stage, 80), "100% compute  1.025x 1.001-1.049 inconclusive");
    assert_contains(text, "87% RAM");
    for (const char *line = text; *line; line = strchr(line, '\n') + 1)
        assert_in_range(strcspn(line, "\n"), 1, 80);
    assert_contains(printed(stage, 160), "560 avx2 4x16");
    stage_close(stage);
}

TEST(remarks_give_rounding_and_sizes_but_no_cost_of_merged_weights)
{
    struct stage *const stage = stage_open("--dtype q8_0");
    stage_measure(stage);
    assert_contains(printed(stage, 0), "openblas ran in f32, so the speedups are against an f32 "
                                       "baseline. q8_0 error\n  is up to 0.400%");
    assert_contains(text, "2.00 ms    +4.3% 2.03 ms");
    assert_contains(text, "1x            baseline");
    assert_contains(text, "131k parameters; weights 512 KiB.");
    assert_contains(text, "fused costs +4.3%");
    assert_null(strstr(text, "merged costs"));
    stage_close(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_widest_rows_fit_80_columns_with_their_roofline),
        cmocka_unit_test(remarks_give_rounding_and_sizes_but_no_cost_of_merged_weights),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
