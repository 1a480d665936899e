#include "base/sizes.h"
#include "features/load/round_robin.h"
#include "support/check.h"

#define MS ((double)NS_PER_MS)

enum { VOCABULARY = 1000, SLOTS = 4096 };

/* A step takes 10 ms and 1 ms a row, and a fifth more with adapters. It draws 10 W, busy or not. */
struct machine {
    struct round_robin round_robin;
    struct arena arena;
    int64_t now_ns;
    double drift; /* by which each step is slower than the one before */
    size_t steps, largest_step, stopped_step;
    uint64_t suspensions;
    struct clock clock;
    size_t positions[2][SLOTS];
};

static int64_t read_clock(void *machine)
{
    return ((struct machine *)machine)->now_ns;
}

/* Each row must find all its request's earlier tokens, in order, along its chain of pages. */
static void check_pages(struct machine *machine, size_t server, const struct step *step)
{
    const struct kv_pool *const pool = &machine->round_robin.servers[server].scheduler.pool;
    for (const struct step_row *row = step->rows; row < step->rows + step->count; row++) {
        require(row->slot < size_min(SLOTS, pool->page_count * pool->page_tokens));
        machine->positions[server][row->slot] = (size_t)row->first_page * SLOTS + row->position;
        size_t page = row->first_page;
        for (size_t at = 0; at <= row->position; at++) {
            page = at > 0 && at % pool->page_tokens == 0 ? pool->next_page[page] : page;
            assert_int_equal(
                machine->positions[server][page * pool->page_tokens + at % pool->page_tokens],
                (size_t)row->first_page * SLOTS + at);
        }
    }
}

static bool run(void *context, size_t server, struct step *step)
{
    struct machine *const machine = context;
    check_pages(machine, server, step);
    machine->now_ns += llround((double)(10 + step->count) * MS * (step->is_adapted ? 1.2 : 1) *
                               (1 + machine->drift * (double)machine->steps));
    machine->largest_step = size_max(machine->largest_step, step->count);
    if (++machine->steps == machine->stopped_step) {
        machine->now_ns += 60 * NS_PER_S;
        machine->suspensions++;
    }
    return true;
}

static void idle(void *machine, int64_t ns)
{
    assert_true(ns > 0);
    ((struct machine *)machine)->now_ns += ns;
}

static uint64_t count_suspensions(void *machine)
{
    return ((struct machine *)machine)->suspensions;
}

static double read_joules(void *machine)
{
    return 10e-9 * (double)read_clock(machine);
}

static struct machine machine;
static const struct server *const first = &machine.round_robin.servers[0];
static const struct server *const baseline = &machine.round_robin.servers[1];

static int reset(void **state)
{
    (void)state;
    arena_unmap(&machine.arena);
    memset(&machine, 0, sizeof machine);
    return 0;
}

/* The baseline has neither adapters nor a convoy. With no pool_pages, the pool is ample. */
static void begin(struct traffic traffic, struct scheduler_rules rules, int64_t least_turn_ns)
{
    struct traffic plain = traffic;
    struct error error;
    plain.adapters = plain.convoy.count = 0;
    if (rules.pool_pages == 0)
        rules.pool_pages = traffic_pages(&traffic, rules.page_tokens);
    arena_unmap(&machine.arena);
    for (int pass = 0; pass < 2; pass++) {
        require(pass == 0 || arena_map(&machine.arena, &error));
        machine.round_robin = (struct round_robin){0};
        round_robin_lay_out(&machine.round_robin, &traffic, rules, VOCABULARY, &machine.arena);
        round_robin_lay_out(&machine.round_robin, &plain, rules, VOCABULARY, &machine.arena);
    }
    machine.clock = (struct clock){.now = read_clock, .context = &machine, .wait = idle};
    round_robin_start(&machine.round_robin,
                      (struct round_robin_host){&machine.clock, &machine, run, count_suspensions,
                                                read_joules, least_turn_ns});
}

static void finish(void)
{
    while (!round_robin_is_done(&machine.round_robin))
        require(round_robin_advance(&machine.round_robin));
    assert_near(round_robin_progress(&machine.round_robin), 1, 0);
    assert_int_equal(first->scheduler.pool.now.allocated, 0);
    assert_int_equal(first->scheduler.pool.promised_pages, 0);
}

static void serve(struct traffic traffic, struct scheduler_rules rules)
{
    begin(traffic, rules, 0);
    finish();
}

static struct traffic fixed(size_t count, size_t prompt, size_t output, size_t concurrency)
{
    return (struct traffic){
        {count, prompt, output}, .concurrency = concurrency, .fixed_lengths = true};
}

TEST(a_prompt_is_read_in_chunks_and_then_a_token_comes_each_step)
{
    serve(fixed(1, 20, 5, 1), (struct scheduler_rules){8, 16, 0});
    const struct latencies *const latencies = first->scheduler.latencies;
    assert_near(latencies->first_token.max, (18 + 18 + 14) * MS, 0);
    assert_int_equal(latencies->gaps.count, 4);
    assert_near(latencies->gaps.max, 11 * MS, 0);
    assert_near(latencies->last_token.max, 94 * MS, 0);
    assert_near(latencies->worst_wait, 0, 0);
    assert_int_equal(first->scheduler.pool.peak.allocated, 32);
    assert_int_equal(first->scheduler.pool.peak.used, 24);
}

TEST(a_request_joins_as_soon_as_another_leaves)
{
    const struct traffic traffic = {{41, 10, 30}, .concurrency = 4, .seed = 3};
    const struct scheduler_rules rules = {6, 4, 0};
    begin(traffic, rules, 0);
    while (first->scheduler.released < 41) {
        require(round_robin_advance(&machine.round_robin));
        assert_true(first->scheduler.running + first->scheduler.arrived ==
                    first->scheduler.admitted + 4);
    }
    finish();
    assert_int_equal(first->scheduler.peak_running, 4);
    assert_int_equal(first->scheduler.waits_for_pages, 0);
    assert_int_equal(first->scheduler.output_tokens, 41 * 30);
    assert_int_equal(first->scheduler.prompt_tokens, 41 * 10);
    assert_in_range(machine.largest_step, 7, scheduler_rows(&traffic, rules));
}

TEST(time_in_the_queue_counts)
{
    struct traffic traffic = fixed(11, 10, 1, 1);
    traffic.rate = 1000;
    serve(traffic, (struct scheduler_rules){16, 16, 0});
    assert_near(first->scheduler.latencies->first_token.max, (11 * 20 - 10) * MS, 0);
    assert_near(first->scheduler.latencies->worst_wait, (10 * 20 - 10) * MS, 0);
}

TEST(an_idle_server_really_waits_and_the_clocks_add_up_to_the_real_one)
{
    struct traffic traffic = fixed(21, 4, 3, 8);
    traffic.rate = 2;
    traffic.adapters = 2;
    serve(traffic, (struct scheduler_rules){16, 16, 0});
    assert_near(baseline->now_ns, 10030 * MS, 20 * MS);
    assert_true(baseline->busy_ns < NS_PER_S);
    assert_int_equal(first->now_ns + baseline->now_ns, machine.now_ns);
    assert_near(first->joules, 10e-9 * (double)first->now_ns, 1e-6);
    assert_near(1 / paired_speedup(first->versus_baseline, true).rounds.value, 1.2, 0.002);
}

TEST(requests_wait_while_the_pool_is_full)
{
    serve(fixed(6, 8, 9, 6), (struct scheduler_rules){64, 8, 5});
    assert_int_equal(first->scheduler.peak_running, 2);
    assert_int_equal(first->scheduler.waits_for_pages, 4);
    assert_int_equal(first->scheduler.pool.peak.allocated, 32);
    assert_near(first->scheduler.latencies->worst_wait, 2 * (26 + 8 * 12) * MS, 0);
}

TEST(pages_are_never_shared_whatever_their_size)
{
    for (size_t page_tokens = 1; page_tokens < 70; page_tokens += 4) {
        const struct traffic traffic = {{30, 12, 14}, .concurrency = 7, .seed = page_tokens};
        const size_t pages = size_divide_up(traffic_context(&traffic), page_tokens);
        serve(traffic, (struct scheduler_rules){5, page_tokens, pages * (1 + page_tokens % 3)});
        assert_true(page_tokens > 1 ||
                    first->scheduler.pool.peak.used == first->scheduler.pool.peak.allocated);
    }
}

TEST(drift_does_not_pass_for_the_cost_of_adapters)
{
    struct traffic traffic = {{12, 8, 40}, .concurrency = 3, .adapters = 4};
    for (int64_t least_turn_ns = 0; least_turn_ns <= 50 * NS_PER_MS;
         least_turn_ns += 50 * NS_PER_MS) {
        machine.drift = 0.005;
        begin(traffic, (struct scheduler_rules){8, 16, 0}, least_turn_ns);
        finish();
        const struct estimate speedup = paired_speedup(first->versus_baseline, true).rounds;
        assert_true(1 / speedup.high <= 1.2 && 1 / speedup.low >= 1.2);
        assert_true(estimate_spread(speedup) < 0.02);
        assert_near((double)first->now_ns / (double)baseline->now_ns, 1.2, 0.005);
    }
}

TEST(a_step_that_spans_a_suspension_is_run_again)
{
    machine.stopped_step = 4;
    serve(fixed(1, 1, 5, 1), (struct scheduler_rules){8, 16, 0});
    assert_int_equal(machine.steps, 11);
    assert_near(first->now_ns + baseline->now_ns, 110 * MS, 0);
    assert_near(first->joules + baseline->joules, 1.1, 1e-9);
}

TEST(short_prompts_pass_a_convoy_and_only_they_are_timed)
{
    struct traffic traffic = fixed(4, 4, 3, 2);
    traffic.convoy = (struct request_group){2, 256, 24};
    serve(traffic, (struct scheduler_rules){16, 16, 0});
    assert_int_equal(first->scheduler.output_tokens, 4 * 3 + 2 * 24);
    assert_int_equal(first->scheduler.latencies->last_token.count, 4);
    assert_near(first->scheduler.latencies->last_token.max, (26 + 2 * 28) * MS, 0);
    assert_near(baseline->scheduler.latencies->last_token.max, (18 + 2 * 12) * MS, 0);
}

TEST(requests_follow_the_seed_and_skew_favours_the_first_adapters)
{
    struct traffic traffic = {{110, 20, 8}, .concurrency = 1, .adapters = 3, .skewed = true};
    struct request earlier[110];
    size_t taken[3] = {0}, shortest = SIZE_MAX, longest = 0;
    begin(traffic, (struct scheduler_rules){8, 16, 0}, 0);
    for (size_t i = 0; i < 110; i++) {
        earlier[i] = first->scheduler.requests.all[i];
        assert_int_equal(earlier[i].output_tokens,
                         baseline->scheduler.requests.all[i].output_tokens);
        taken[earlier[i].adapter]++;
        shortest = size_min(shortest, earlier[i].prompt_tokens);
        longest = size_max(longest, earlier[i].prompt_tokens);
    }
    assert_memory_equal(taken, ((size_t[]){60, 30, 20}), sizeof taken);
    assert_true(shortest == 10 && longest == 30);

    traffic.seed++;
    begin(traffic, (struct scheduler_rules){8, 16, 0}, 0);
    size_t changed = 0;
    for (size_t i = 0; i < 110; i++)
        changed += earlier[i].prompt_tokens != first->scheduler.requests.all[i].prompt_tokens;
    assert_true(changed > 80);
}

#define FRESH(test) cmocka_unit_test_teardown(test, reset)

int main(void)
{
    const struct CMUnitTest tests[] = {
        FRESH(a_prompt_is_read_in_chunks_and_then_a_token_comes_each_step),
        FRESH(a_request_joins_as_soon_as_another_leaves),
        FRESH(time_in_the_queue_counts),
        FRESH(an_idle_server_really_waits_and_the_clocks_add_up_to_the_real_one),
        FRESH(requests_wait_while_the_pool_is_full),
        FRESH(pages_are_never_shared_whatever_their_size),
        FRESH(drift_does_not_pass_for_the_cost_of_adapters),
        FRESH(a_step_that_spans_a_suspension_is_run_again),
        FRESH(short_prompts_pass_a_convoy_and_only_they_are_timed),
        FRESH(requests_follow_the_seed_and_skew_favours_the_first_adapters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
