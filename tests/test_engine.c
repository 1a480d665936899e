#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/sizes.h"
#include "engine/engine.h"
#include "engine/variant_selection.h"
#include "support/check.h"

static struct snapshot snapshot;
static cpu_set_t allowed_cpus;
static struct engine *engine;

static void call_crash(void *operands, const struct variant *variant)
{
    (void)operands, (void)variant;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    raise(SIGSEGV);
}

static void call_hang(void *operands, const struct variant *variant)
{
    (void)operands, (void)variant;
    for (;;)
        pause();
}

static struct case_spec spec_of(const struct workload *workload, size_t dimension, bool isolated)
{
    struct case_spec spec = {
        .workload = workload,
        .problem = {dimension, dimension, .rank = 4, .batch = 2, .threads = 1},
        .rules = {.max_ns = 10 * NS_PER_MS, .min_samples = 1, .cv = {100, 50, 3, 0.05, 10000}},
        .isolated = isolated,
    };
    selection_apply(&(struct variant_selection){.isa = loraprof_isa_best()}, &spec);
    return spec;
}

static void run_unruly(const struct implementation *implementation)
{
    struct case_spec spec = spec_of(&null_workload, 1, true);
    spec.variants[spec.variant_count++] = (struct variant){implementation, .name = "unruly"};
    engine_run(engine, 0, &spec);
}

static const struct case_result *await_phase(size_t worker, enum phase phase)
{
    for (;;) {
        engine_acknowledge(engine);
        if (engine_read(engine, worker, &snapshot) && snapshot.result.phase == phase)
            return &snapshot.result;
        require(poll(&(struct pollfd){engine_descriptor(engine), POLLIN, 0}, 1, PATIENCE_MS) == 1);
    }
}

static int open_engine(void **state)
{
    (void)state;
    struct error error;
    const size_t workers = size_min(2, (size_t)CPU_COUNT(&allowed_cpus));
    engine = engine_open(&(struct engine_config){.workers = workers, .threads = 1, .sysroot = ""},
                         &error);
    return !engine;
}

static int close_engine(void **state)
{
    (void)state;
    engine_close(engine);
    return sched_setaffinity(0, sizeof allowed_cpus, &allowed_cpus);
}

TEST(workers_measure_at_once_on_cpus_of_their_own)
{
    const size_t workers = engine_workers(engine);
    for (size_t i = 0; i < workers; i++) {
        const struct case_spec spec = spec_of(&layer_workload, 40 + i, false);
        engine_run(engine, i, &spec);
    }
    int last_cpu = -1;
    for (size_t i = 0; i < workers; i++) {
        const struct case_result *const result = await_phase(i, PHASE_DONE);
        assert_int_equal(result->problem.in, 40 + i);
        assert_true(result->rounds >= PAIRED_MIN_ROUNDS);
        assert_true(result->cpu >= 0 && result->cpu != last_cpu);
        assert_int_equal(result->shared_cache, workers > 1);
        last_cpu = result->cpu;
    }
}

TEST(an_isolated_case_sends_its_results_and_plots)
{
    const struct case_spec spec = spec_of(&forward_workload, 40, true);
    engine_run(engine, 0, &spec);
    const struct case_result *const result = await_phase(0, PHASE_DONE);
    assert_true(result->variants[1].versus[VERSUS_BASELINE].speedup.low > 0);
    assert_true(snapshot.plots[1].histogram.count > 0);
}

TEST(a_crash_is_an_error_that_names_the_variant)
{
    static const struct implementation crash = {"unruly", "", &our_provider, .call = call_crash};
    run_unruly(&crash);
    const struct case_result *const result = await_phase(0, PHASE_DONE);
    assert_int_equal(result->stop, STOP_ERROR);
    assert_contains(result->error.message, "unruly crashed");
}

TEST(a_new_case_replaces_one_that_hangs)
{
    static const struct implementation hang = {"unruly", "", &our_provider, .call = call_hang};
    run_unruly(&hang);
    await_phase(0, PHASE_WARMING);
    const struct case_spec spec = spec_of(&merge_workload, 40, true);
    engine_run(engine, 0, &spec);
    assert_ptr_equal(await_phase(0, PHASE_DONE)->workload, &merge_workload);
}

TEST(pause_and_watch_reach_the_worker)
{
    for (int isolated = 0; isolated < 2; isolated++) {
        const struct case_spec spec = spec_of(&null_workload, 1, isolated);
        engine_watch(engine, true);
        engine_run(engine, 0, &spec);
        while (await_phase(0, PHASE_SAMPLING)->sampled_ns < 5 * spec.rules.max_ns)
            continue;
        engine_pause(engine, true);
        const uint64_t rounds = await_phase(0, PHASE_PAUSED)->rounds;
        engine_watch(engine, false);
        engine_pause(engine, false);
        assert_int_equal(await_phase(0, PHASE_DONE)->rounds, rounds + 1);
    }
}

TEST(a_case_too_large_is_refused_with_the_amount)
{
    const struct case_spec spec = spec_of(&layer_workload, MAX_DIMENSION, false);
    engine_run(engine, 0, &spec);
    const struct case_result *const result = await_phase(0, PHASE_DONE);
    assert_contains(result->error.message, "needs 12.0 TiB of memory");
    assert_true(result->variants[0].failed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
#define WITH_ENGINE(test) cmocka_unit_test_setup_teardown(test, open_engine, close_engine)
        WITH_ENGINE(workers_measure_at_once_on_cpus_of_their_own),
        WITH_ENGINE(an_isolated_case_sends_its_results_and_plots),
        WITH_ENGINE(a_crash_is_an_error_that_names_the_variant),
        WITH_ENGINE(a_new_case_replaces_one_that_hangs),
        WITH_ENGINE(pause_and_watch_reach_the_worker),
        WITH_ENGINE(a_case_too_large_is_refused_with_the_amount),
    };
    sched_getaffinity(0, sizeof allowed_cpus, &allowed_cpus);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
