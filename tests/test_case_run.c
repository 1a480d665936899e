#include "engine/case_run.h"
#include "engine/roofline.h"
#include "engine/variant_selection.h"
#include "support/tree.h"

static struct snapshot snapshot;
static struct control control;

static void cancel_second_try(void *context, const struct snapshot *update)
{
    if (*(const bool *)context && update->result.first_disturbances)
        atomic_store(&control.cancelled, true);
}

static const struct case_result *measure_while_hot(const struct tree *tree, bool interrupts)
{
    tree_write(tree, "sys/class/hwmon/hwmon0/name", "k10temp");
    tree_write(tree, "sys/class/hwmon/hwmon0/temp1_input", "95000");
    struct case_spec spec = {
        .workload = &forward_workload,
        .problem = {40, 40, .rank = 4, .batch = 2, .threads = 1},
        .rules = {.max_ns = 10 * NS_PER_MS,
                  .min_samples = 1,
                  .cv = {100, 50, 3, 0.05, 10000},
                  .remeasures = true},
    };
    selection_apply(&(struct variant_selection){.isa = loraprof_isa_best()}, &spec);
    const struct engine_config config = {.workers = 1, .threads = 1, .sysroot = tree->root.text};
    struct host host = {.blas = NULL};
    struct suspensions suspensions;
    struct error error;
    suspensions_init(&suspensions);
    require(host_open(&host, &config, NULL, NULL, &error));
    snapshot_init(&snapshot, &spec);
    case_run(&spec,
             &(struct worker_link){&host, 0, &control, &suspensions, cancel_second_try,
                                   .context = &interrupts},
             &snapshot);
    host_close(&host);
    return &snapshot.result;
}

TREE_TEST(a_disturbed_case_is_measured_once_more)
{
    const struct case_result *const result = measure_while_hot(tree, false);
    assert_true(result->first_disturbances & DISTURBED_BY_HEAT);
    assert_true(result->rounds >= PAIRED_MIN_ROUNDS);
}

TREE_TEST(an_interrupted_second_try_leaves_the_first)
{
    const struct case_result *const result = measure_while_hot(tree, true);
    assert_true(atomic_load(&control.cancelled));
    assert_int_not_equal(result->stop, STOP_INTERRUPTED);
    assert_true(result->conditions.disturbances & DISTURBED_BY_HEAT);
    assert_true(result->rounds >= PAIRED_MIN_ROUNDS);
}

TEST(ceilings_that_a_disturbed_case_beats_are_dropped)
{
    struct case_result *const result = &snapshot.result;
    *result = (struct case_result){.row_count = 2};
    result->variants[0].roof.share = 0.5;
    result->variants[1].roof.share = 1.3;
    roofline_drop_if_disturbed(result);
    assert_true(result->variants[1].roof.share > 1);
    result->conditions.disturbances = DISTURBED_BY_HEAT;
    roofline_drop_if_disturbed(result);
    assert_true(isnan(result->variants[0].roof.share) && isnan(result->variants[1].roof.share));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(a_disturbed_case_is_measured_once_more),
        tree_test(an_interrupted_second_try_leaves_the_first),
        cmocka_unit_test(ceilings_that_a_disturbed_case_beats_are_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
