#include "base/text.h"
#include "support/check.h"
#include "support/screen.h"
#include "tui/views/live/live.h"

static void halve_times(struct stage *stage)
{
    stage_measure(stage);
    stage_fill(&stage->ui.shown->snapshot.result, 1e6);
}

TEST(the_previous_shape_is_compared_with)
{
    struct stage *const stage = stage_open("");
    stage_measure(stage);
    stage_type(stage, "++");
    assert_contains(stage_draw(stage, 120, 36, false),
                    "Previous shape (rank 16): fused 1.43 ms.  ");
    halve_times(stage);
    assert_contains(stage_draw(stage, 120, 36, false), "1.43 ms. Now -50.0%, unpaired.");
    stage_close(stage);
}

TEST(a_pinned_case_lies_behind_the_histograms_and_in_the_percentiles)
{
    struct stage *const stage = stage_open("");
    stage_type(stage, "b");
    assert_contains(stage->ui.notice.text, "too few");
    stage_measure(stage);
    stage_type(stage, "b\t+");
    halve_times(stage);
    stage_assert_shows(stage, "Pin A (batch 1): fused 1.43 ms. Now -50.0%");
    stage_type(stage, "p");
    stage_assert_shows(stage, "Latency by percentile");
    stage_assert_shows(stage, "p99");
    assert_contains(stage->text, "pin A");
    stage_close(stage);
}

TEST(any_kept_case_can_be_pinned_and_then_stays)
{
    struct stage *const stage = stage_open("");
    for (int rank = 1; rank <= 2 * MAX_KEPT_CASES; rank++) {
        char keys[16];
        text_format(keys, sizeof keys, "=%d\n", rank);
        stage_type(stage, keys);
        stage_measure(stage);
        if (rank == 5)
            stage_type(stage, "Bj\nj\nj\nkkk\n");
        if (rank == 5)
            stage_assert_shows(stage, "3 cases are pinned already");
        stage_type(stage, "\033");
    }
    stage_assert_shows(stage, "Pin C (rank 1)");
    assert_int_equal(live_of(stage->ui.shown)->kept_cases.count, MAX_KEPT_CASES);
    stage_close(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_previous_shape_is_compared_with),
        cmocka_unit_test(a_pinned_case_lies_behind_the_histograms_and_in_the_percentiles),
        cmocka_unit_test(any_kept_case_can_be_pinned_and_then_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
