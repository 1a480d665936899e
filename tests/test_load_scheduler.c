/* The generator against our scheduler, on a simulated machine. */
#include "base/sizes.h"
#include "features/load/decoder_scheduler.h"
#include "features/load/generator.h"
#include "features/load/load_result.h"
#include "support/check.h"

#define MS ((double)NS_PER_MS)

enum { VOCABULARY = 1000, SLOTS = 4096 };

/* A step takes 10 ms and 1 ms a row, and a fifth more with adapters. It draws 10 W, busy or not. */
struct machine {
    struct generator generator;
    struct scheduler schedulers[2];
    struct arena arena;
    int64_t now_ns;
    double drift; /* by which each step is slower than the one before */
    size_t steps, largest_step, stopped_step;
    bool is_suspended;
    struct clock clock;
    size_t positions[2][SLOTS];
};

static int64_t read_clock(void *machine)
{
    return ((struct machine *)machine)->now_ns;
}

/* Each row must find all its request's earlier tokens, in order, along its chain of pages. */
static void check_pages(struct machine *machine, size_t side, const struct step *step)
{
    const struct kv_pool *const pool = &machine->schedulers[side].pool;
    for (const struct step_row *row = step->rows; row < step->rows + step->count; row++) {
        require(row->slot < size_min(SLOTS, pool->page_count * pool->page_tokens));
        machine->positions[side][row->slot] = (size_t)row->first_page * SLOTS + row->position;
        size_t page = row->first_page;
        for (size_t at = 0; at <= row->position; at++) {
            page = at > 0 && at % pool->page_tokens == 0 ? pool->next_page[page] : page;
            assert_int_equal(
                machine->positions[side][page * pool->page_tokens + at % pool->page_tokens],
                (size_t)row->first_page * SLOTS + at);
        }
    }
}

static bool run(void *context, size_t side, struct step *step, struct error *error)
{
    (void)error;
    struct machine *const machine = context;
    check_pages(machine, side, step);
    machine->now_ns += llround((double)(10 + step->count) * MS * (step->is_adapted ? 1.2 : 1) *
                               (1 + machine->drift * (double)machine->steps));
    machine->largest_step = size_max(machine->largest_step, step->count);
    if (++machine->steps == machine->stopped_step) {
        machine->now_ns += 60 * NS_PER_S;
        machine->is_suspended = true;
    }
    return true;
}

static void idle(void *machine, int64_t ns)
{
    assert_true(ns > 0);
    ((struct machine *)machine)->now_ns += ns;
}

static bool was_suspended(void *context)
{
    struct machine *const machine = context;
    const bool was = machine->is_suspended;
    machine->is_suspended = false;
    return was;
}

static void submit(void *context, size_t side, const struct request *request)
{
    struct machine *const machine = context;
    assert_true(machine->schedulers[side].count <
                traffic_most_in_flight(&machine->schedulers[side].traffic));
    scheduler_submit(&machine->schedulers[side], request);
}

static bool poll_side(void *context, struct target_poll *poll, struct error *error)
{
    struct machine *const machine = context;
    return scheduler_poll(&machine->schedulers[poll->side],
                          &(struct step_runner){&machine->clock, run, was_suspended, machine}, poll,
                          error);
}

static const struct load_target target = {.can_pause = true, .submit = submit, .poll = poll_side};

static double read_joules(void *machine)
{
    return 10e-9 * (double)read_clock(machine);
}

static struct machine machine;
static const struct load_side *const first = &machine.generator.sides[0];
static const struct load_side *const baseline = &machine.generator.sides[1];

static const struct scheduler *const scheduler = &machine.schedulers[0];
static struct error test_error;

static int reset(void **state)
{
    (void)state;
    generator_close(&machine.generator);
    arena_unmap(&machine.arena);
    memset(&machine, 0, sizeof machine);
    return 0;
}

/* The baseline has neither adapters nor a convoy. With no pool_pages, the pool is ample. */
static void begin(struct traffic traffic, struct scheduler_limits limits, int64_t least_turn_ns)
{
    struct traffic plain = traffic;
    plain.adapters = plain.convoy.count = 0;
    if (limits.pool_pages == 0)
        limits.pool_pages = traffic_pages(&traffic, limits.page_tokens);
    arena_unmap(&machine.arena);
    for (int pass = 0; pass < 2; pass++) {
        require(pass == 0 || arena_map(&machine.arena, &test_error));
        scheduler_lay_out(&machine.schedulers[0], &traffic, limits, VOCABULARY, &machine.arena);
        scheduler_lay_out(&machine.schedulers[1], &plain, limits, VOCABULARY, &machine.arena);
    }
    machine.clock = (struct clock){.now = read_clock, .context = &machine, .wait = idle};
    generator_close(&machine.generator);
    require(generator_open(&machine.generator, (struct traffic[]){traffic, plain}, 2,
                           (struct generator_setup){&target, &machine, &machine.clock, read_joules,
                                                    &machine, least_turn_ns},
                           &test_error));
}

static void finish(void)
{
    while (!generator_is_done(&machine.generator))
        require(generator_advance(&machine.generator, &test_error));
    assert_near(generator_progress(&machine.generator), 1, 0);
    assert_int_equal(scheduler->pool.now.allocated, 0);
    assert_int_equal(scheduler->pool.reserved_pages, 0);
}

static void serve(struct traffic traffic, struct scheduler_limits limits)
{
    begin(traffic, limits, 0);
    finish();
}

static struct traffic fixed(size_t count, size_t prompt, size_t output, size_t concurrency)
{
    return (struct traffic){
        {count, prompt, output}, .concurrency = concurrency, .fixed_lengths = true};
}

TEST(a_prompt_is_read_in_chunks_and_then_a_token_comes_each_step)
{
    serve(fixed(1, 20, 5, 1), (struct scheduler_limits){8, 16, 0});
    const struct latencies *const latencies = first->latencies;
    assert_near(latencies->first_token.max, (18 + 18 + 14) * MS, 0);
    assert_int_equal(latencies->gaps.count, 4);
    assert_near(latencies->gaps.max, 11 * MS, 0);
    assert_near(latencies->last_token.max, 94 * MS, 0);
    assert_near(latencies->worst_wait, 0, 0);
    assert_int_equal(scheduler->pool.peak.allocated, 32);
    assert_int_equal(scheduler->pool.peak.used, 24);
}

TEST(a_request_joins_as_soon_as_another_leaves)
{
    const struct traffic traffic = {{41, 10, 30}, .concurrency = 4, .seed = 3};
    const struct scheduler_limits limits = {6, 4, 0};
    begin(traffic, limits, 0);
    while (first->sent < 41) {
        const size_t finished = first->finished, steps = machine.steps;
        const int64_t now_ns = first->now_ns;
        require(generator_advance(&machine.generator, &test_error));
        assert_int_equal(machine.steps, steps + 1);
        assert_true(first->now_ns == now_ns || first->sent == size_min(finished + 4, 41));
        assert_int_equal(scheduler->running, first->in_flight);
    }
    finish();
    assert_int_equal(scheduler->peak_running, 4);
    assert_int_equal(scheduler->kv_waits, 0);
    assert_int_equal(first->tokens, 41 * 30);
    assert_int_equal(first->progress, 41 * (10 + 30));
    assert_in_range(machine.largest_step, 7, scheduler_most_rows(&traffic, limits));
}

TEST(time_in_the_queue_counts)
{
    struct traffic traffic = fixed(11, 10, 1, 1);
    traffic.rate = 1000;
    serve(traffic, (struct scheduler_limits){16, 16, 0});
    assert_near(first->latencies->first_token.max, (11 * 20 - 10) * MS, 0);
    assert_near(first->latencies->worst_wait, (10 * 20 - 10) * MS, 0);
}

TEST(an_idle_side_really_waits_and_the_clocks_add_up_to_the_real_one)
{
    struct traffic traffic = fixed(21, 4, 3, 8);
    traffic.rate = 2;
    traffic.adapters = 2;
    serve(traffic, (struct scheduler_limits){16, 16, 0});
    assert_near(baseline->now_ns, 10030 * MS, 20 * MS);
    assert_true(machine.schedulers[1].busy_ns < NS_PER_S);
    assert_int_equal(first->now_ns + baseline->now_ns, machine.now_ns);
    assert_near(first->whole.joules, 10e-9 * (double)first->now_ns, 1e-6);
    assert_near(
        1 / paired_speedup(&first->latencies->versus_baseline[MEASURE_DECODING], true).rounds.value,
        1.2, 0.002);
}

TEST(requests_wait_while_the_pool_is_full)
{
    serve(fixed(6, 8, 9, 6), (struct scheduler_limits){64, 8, 5});
    assert_int_equal(scheduler->peak_running, 2);
    assert_int_equal(scheduler->kv_waits, 4);
    assert_int_equal(scheduler->pool.peak.allocated, 32);
    assert_near(first->latencies->worst_wait, 2 * (26 + 8 * 12) * MS, 0);
}

TEST(pages_are_never_shared_whatever_their_size)
{
    for (size_t page_tokens = 1; page_tokens < 70; page_tokens += 4) {
        const struct traffic traffic = {{30, 12, 14}, .concurrency = 7, .seed = page_tokens};
        const size_t pages = size_divide_up(traffic_context(&traffic), page_tokens);
        serve(traffic, (struct scheduler_limits){5, page_tokens, pages * (1 + page_tokens % 3)});
        assert_true(page_tokens > 1 || scheduler->pool.peak.used == scheduler->pool.peak.allocated);
    }
}

TEST(drift_does_not_pass_for_the_cost_of_adapters)
{
    struct traffic traffic = {{12, 8, 40}, .concurrency = 3, .adapters = 4};
    for (int64_t least_turn_ns = 0; least_turn_ns <= 50 * NS_PER_MS;
         least_turn_ns += 50 * NS_PER_MS) {
        machine.drift = 0.005;
        begin(traffic, (struct scheduler_limits){8, 16, 0}, least_turn_ns);
        finish();
        const struct estimate speedup =
            paired_speedup(&first->latencies->versus_baseline[MEASURE_DECODING], true).rounds;
        assert_true(1 / speedup.high <= 1.2 && 1 / speedup.low >= 1.2);
        assert_true(estimate_spread(speedup) < 0.02);
        assert_near((double)first->now_ns / (double)baseline->now_ns, 1.2, 0.005);
    }
}

TEST(a_step_that_spans_a_suspension_is_run_again)
{
    machine.stopped_step = 4;
    serve(fixed(1, 1, 5, 1), (struct scheduler_limits){8, 16, 0});
    assert_int_equal(machine.steps, 11);
    assert_near(first->now_ns + baseline->now_ns, 110 * MS, 0);
    assert_near(first->whole.joules + baseline->whole.joules, 1.1, 1e-9);
}

TEST(energy_is_unknown_for_a_side_that_ran_under_100_ms)
{
    static struct load_result result;
    struct load_spec spec = {.traffic = fixed(1, 1, 9, 1), .side_count = 2};
    spec.traffic.adapters = 1;
    serve(spec.traffic, (struct scheduler_limits){8, 16, 0});
    load_result_init(&result, &spec);
    load_result_update(&result, &machine.generator);
    assert_near(result.rows[0].watts, 10, 1e-9);
    assert_near(result.rows[1].duration_ns, 99 * MS, 0);
    assert_true(isnan(result.rows[1].watts));
}

TEST(short_prompts_pass_a_convoy_and_only_they_are_timed)
{
    struct traffic traffic = fixed(4, 4, 3, 2);
    traffic.convoy = (struct request_group){2, 256, 24};
    serve(traffic, (struct scheduler_limits){16, 16, 0});
    assert_int_equal(first->tokens, 4 * 3 + 2 * 24);
    assert_int_equal(first->latencies->last_token.count, 4);
    assert_near(first->latencies->last_token.max, (26 + 2 * 28) * MS, 0);
    assert_near(baseline->latencies->last_token.max, (18 + 2 * 12) * MS, 0);
}

TEST(requests_follow_the_seed_and_skew_favours_the_first_adapters)
{
    struct traffic traffic = {{110, 20, 8}, .concurrency = 1, .adapters = 3, .skewed = true};
    struct request earlier[110];
    size_t taken[3] = {0}, shortest = SIZE_MAX, longest = 0;
    begin(traffic, (struct scheduler_limits){8, 16, 0}, 0);
    for (size_t i = 0; i < 110; i++) {
        earlier[i] = first->requests.all[i];
        assert_int_equal(earlier[i].output_tokens, baseline->requests.all[i].output_tokens);
        taken[earlier[i].adapter]++;
        shortest = size_min(shortest, earlier[i].prompt_tokens);
        longest = size_max(longest, earlier[i].prompt_tokens);
    }
    assert_memory_equal(taken, ((size_t[]){60, 30, 20}), sizeof taken);
    assert_true(shortest == 10 && longest == 30);

    traffic.seed++;
    begin(traffic, (struct scheduler_limits){8, 16, 0}, 0);
    size_t changed = 0;
    for (size_t i = 0; i < 110; i++)
        changed += earlier[i].prompt_tokens != first->requests.all[i].prompt_tokens;
    assert_true(changed > 80);
}

#define FRESH(test) cmocka_unit_test_teardown(test, reset)

int main(void)
{
    const struct CMUnitTest tests[] = {
        FRESH(a_prompt_is_read_in_chunks_and_then_a_token_comes_each_step),
        FRESH(a_request_joins_as_soon_as_another_leaves),
        FRESH(time_in_the_queue_counts),
        FRESH(an_idle_side_really_waits_and_the_clocks_add_up_to_the_real_one),
        FRESH(requests_wait_while_the_pool_is_full),
        FRESH(pages_are_never_shared_whatever_their_size),
        FRESH(drift_does_not_pass_for_the_cost_of_adapters),
        FRESH(a_step_that_spans_a_suspension_is_run_again),
        FRESH(energy_is_unknown_for_a_side_that_ran_under_100_ms),
        FRESH(short_prompts_pass_a_convoy_and_only_they_are_timed),
        FRESH(requests_follow_the_seed_and_skew_favours_the_first_adapters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
