#include <math.h>

#include "engine/case_queue.h"
#include "support/check.h"

enum { CASES = 4 };

static size_t taken;

static size_t count(const void *context)
{
    (void)context;
    return CASES;
}

static void give(void *context, size_t index, struct case_spec *spec)
{
    (void)context, (void)index, (void)spec;
}

static void take(void *context, const struct case_result *result)
{
    (void)context, (void)result;
    taken++;
}

static struct case_queue fresh_queue(void)
{
    taken = 0;
    return (struct case_queue){.cases = {NULL, count, give, take}};
}

static size_t begin(struct case_queue *queue)
{
    struct case_spec spec;
    return case_queue_begin(queue, &spec) ? spec.index : CASES;
}

static void end(struct case_queue *queue, size_t index)
{
    case_queue_end(queue, &(struct case_result){.index = index});
}

TEST(abandoned_and_repeated_cases_go_before_new_ones)
{
    struct case_queue queue = fresh_queue();
    assert_int_equal(begin(&queue), 0);
    assert_int_equal(begin(&queue), 1);
    end(&queue, 1);
    assert_false(case_queue_repeat(&queue, 0) || case_queue_repeat(&queue, 2));
    assert_true(case_queue_repeat(&queue, 1));
    case_queue_abandon(&queue);
    end(&queue, 0);
    assert_int_equal(taken, 1);
    for (size_t index = 0; index < CASES; index++) {
        assert_int_equal(begin(&queue), index);
        assert_true(case_queue_is_running(&queue, index) && case_queue_has_work(&queue));
        end(&queue, index);
    }
    assert_int_equal(begin(&queue), CASES);
    assert_false(case_queue_has_work(&queue));
    assert_int_equal(taken, CASES + 1);
}

TEST(the_time_left_follows_the_pace_so_far)
{
    struct case_queue queue = fresh_queue();
    begin(&queue);
    assert_true(isnan(case_queue_progress(&queue).left_ns));
    queue.spent_ns = 100;
    end(&queue, 0);
    begin(&queue);
    queue.spent_ns = 150;
    queue.running_done = 0.5;
    assert_near(case_queue_progress(&queue).fraction, 1.5 / CASES, 1e-12);
    assert_near(case_queue_progress(&queue).left_ns, 250, 1e-9);
    case_queue_abandon(&queue);
    assert_near(case_queue_progress(&queue).left_ns, 300, 1e-9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(abandoned_and_repeated_cases_go_before_new_ones),
        cmocka_unit_test(the_time_left_follows_the_pace_so_far),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
