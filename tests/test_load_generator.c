/* The load generator against a scripted target that, like a server, cannot pause. */
#include "features/load/answer.h"
#include "features/load/checks.h"
#include "features/load/generator.h"
#include "features/load/remarks.h"
#include "support/check.h"

#define MS ((double)NS_PER_MS)

enum { ADAPTED, BASELINE, MOST_STREAMS = 8, NONE = -1 };

/* However many requests are in flight, each takes its side's times. The machine draws 10 W. */
static const int64_t first_token_ns[] = {120 * NS_PER_MS, 100 * NS_PER_MS};
static const int64_t gap_ns[] = {25 * NS_PER_MS, 20 * NS_PER_MS};

static struct mock {
    int64_t now_ns;
    int failing_request,
        short_request; /* on the adapted side; the short one stops after 2 tokens */
    size_t refusing_poll, suspended_poll, polls;
    size_t count, most_count;
    bool is_chunked, are_all_short;
    struct stream {
        size_t side;
        struct request request;
        int64_t sent_ns;
    } streams[MOST_STREAMS];
} mock;

static struct generator generator;
static struct load_result result;
static const struct load_row *const adapted = &result.rows[ADAPTED];
static const struct load_row *const baseline = &result.rows[BASELINE];

static int64_t read_clock(void *context)
{
    (void)context;
    return mock.now_ns;
}

static double read_joules(void *context)
{
    return 10e-9 * (double)read_clock(context);
}

static void submit(void *state, size_t side, const struct request *request)
{
    (void)state;
    require(mock.count < MOST_STREAMS);
    mock.streams[mock.count++] = (struct stream){side, *request, mock.now_ns};
    mock.most_count = mock.count > mock.most_count ? mock.count : mock.most_count;
}

static bool is_request(const struct stream *stream, int id)
{
    return stream->side == ADAPTED && (int)stream->request.id == id;
}

static int64_t tokens_of(const struct stream *stream)
{
    return is_request(stream, mock.short_request) || (mock.are_all_short && stream->side == ADAPTED)
               ? 2
               : stream->request.output_tokens;
}

static int64_t token_time(const struct stream *stream, int64_t token)
{
    return stream->sent_ns + first_token_ns[stream->side] + token * gap_ns[stream->side];
}

static int64_t end_time(const struct stream *stream)
{
    return token_time(stream, tokens_of(stream) - 1);
}

/* The tokens are held back until now, since the request might have failed. */
static void end_stream(const struct stream *stream, const struct target_poll *poll)
{
    const bool fails = is_request(stream, mock.failing_request) || poll->was_suspended;
    const uint32_t id = stream->request.id;
    const enum event_kind failure = poll->was_suspended ? EVENT_DROPPED : EVENT_FAILED;
    if (!fails)
        poll->emit(poll->listener, (struct target_event){EVENT_PREFILL, id, stream->sent_ns,
                                                         stream->request.prompt_tokens});
    for (int64_t token = 0; !fails && token < tokens_of(stream); token++) {
        /* The first token comes alone, and the others in twos if they are chunked. */
        const size_t count = mock.is_chunked && token > 0 ? 2 : 1;
        token += (int64_t)count - 1;
        poll->emit(poll->listener,
                   (struct target_event){EVENT_TOKEN, id, token_time(stream, token), count});
    }
    poll->emit(poll->listener,
               (struct target_event){fails ? failure : EVENT_DONE, id, .time_ns = mock.now_ns});
}

static bool poll_mock(void *state, struct target_poll *poll, struct error *error)
{
    (void)state;
    if (++mock.polls == mock.refusing_poll)
        return FAIL(error, "connection refused");
    assert_true(poll->timeout_ns > 0);
    poll->was_suspended = mock.polls == mock.suspended_poll;
    mock.now_ns += poll->was_suspended ? 60 * NS_PER_S : 0;
    poll->end_ns = mock.now_ns + poll->timeout_ns;
    for (size_t i = 0; i < mock.count; i++) {
        assert_int_equal(mock.streams[i].side, poll->side);
        if (end_time(&mock.streams[i]) < poll->end_ns)
            poll->end_ns = end_time(&mock.streams[i]);
    }
    mock.now_ns = poll->end_ns > mock.now_ns ? poll->end_ns : mock.now_ns;
    poll->end_ns = mock.now_ns;
    for (size_t i = mock.count; i-- > 0;) {
        if (end_time(&mock.streams[i]) <= mock.now_ns) {
            end_stream(&mock.streams[i], poll);
            mock.streams[i] = mock.streams[--mock.count];
        }
    }
    return true;
}

static int reset(void **state)
{
    (void)state;
    mock = (struct mock){7 * NS_PER_S, NONE, .short_request = NONE};
    return 0;
}

/* `busy_ns` passes between polls, as it does while a result is published. */
static bool run(struct traffic traffic, int64_t busy_ns, struct error *error)
{
    static const struct load_target target = {.submit = submit, .poll = poll_mock};
    static const struct clock clock = {.now = read_clock};
    const struct load_spec spec = {&target, .traffic = traffic, .side_count = 2,
                                   .adapters = {2, 0}};
    load_result_init(&result, &spec);
    bool ok = generator_open(
        &generator, (struct traffic[]){load_traffic(&spec, 0), load_traffic(&spec, 1)}, 2,
        (struct generator_setup){&target, NULL, &clock, .read_joules = read_joules}, error);
    for (; ok && !generator_is_done(&generator); mock.now_ns += busy_ns)
        ok = generator_advance(&generator, error);
    load_result_update(&result, &generator);
    load_result_end(&result, ok ? LOAD_DONE : LOAD_ERROR);
    generator_close(&generator);
    return ok;
}

static void run_to_end(struct traffic traffic, int64_t busy_ns)
{
    struct error error;
    require(run(traffic, busy_ns, &error));
    assert_near(result.fraction, 1, 0);
}

/* Each request gives 5 tokens: in 220 ms with adapters, and in 180 ms without. */
static struct traffic requests(size_t count, size_t concurrency)
{
    return (struct traffic){{count, 16, 5}, .concurrency = concurrency, .fixed_lengths = true};
}

TEST(latencies_throughput_and_overhead_are_exact)
{
    run_to_end(requests(40, 4), 0);
    assert_int_equal(mock.most_count, 4);
    for (size_t side = 0; side < 2; side++) {
        const struct load_row *const row = &result.rows[side];
        const double request_ns = side == ADAPTED ? 220 * MS : 180 * MS;
        assert_true(row->requests == 40 && row->tokens == 200 && row->inter_token.samples == 160);
        assert_near(row->first_token.p50, first_token_ns[side], 0);
        assert_near(row->inter_token.p50, gap_ns[side], 0);
        assert_near(row->inter_token.p99, gap_ns[side], 0);
        assert_near(row->inter_token_stddev_ns, 0, 0);
        assert_near(row->last_token.max, request_ns, 0);
        assert_near(row->duration_ns, 10 * request_ns, 0);
        assert_near(row->tokens_per_s, 20e9 / request_ns, 1e-9);
        assert_near(row->watts, 10, 1e-9);
    }
    assert_int_equal(adapted->rounds[MEASURE_DECODING], 10);
    assert_near(adapted->overheads[MEASURE_DECODING].value, 0.25, 1e-6);
    assert_near(adapted->overheads[MEASURE_PROMPT].value, 0.2, 1e-6);
    assert_near(adapted->overheads[MEASURE_FIRST_TOKEN].value, 0.2, 1e-6);
    assert_near(adapted->overheads[MEASURE_THROUGHPUT].value, 220.0 / 180 - 1, 1e-6);
    assert_near(load_rate_in(baseline, MEASURE_PROMPT), 160, 1e-6);
    assert_near(load_rate_in(baseline, MEASURE_DECODING), 50, 1e-6);
    const struct answer answer = load_answer(&result);
    assert_contains(answer.text, "2 adapters add 22.2% (");
    assert_contains(answer.text, "90.9 tokens/s in all, against 111; you can trust this figure.");
}

TEST(tokens_that_come_together_count_one_by_one)
{
    mock.is_chunked = true;
    run_to_end(requests(8, 1), 0);
    assert_true(adapted->tokens == 40 && adapted->inter_token.samples == 32);
    assert_near(adapted->inter_token.max, 25 * MS, 0);
    assert_near(load_rate_in(adapted, MEASURE_DECODING), 40, 1e-6);
}

TEST(shorter_replies_are_not_taken_for_a_loss_of_throughput)
{
    mock.are_all_short = true;
    run_to_end(requests(32, 4), 0);
    assert_true(isnan(adapted->overheads[MEASURE_THROUGHPUT].value));
    assert_int_equal(load_leading_measure(&result), MEASURE_DECODING);
}

TEST(at_a_rate_the_answer_is_about_each_requests_whole_time)
{
    struct traffic traffic = requests(24, 3);
    traffic.rate = 1;
    run_to_end(traffic, 0);
    assert_int_equal(load_leading_measure(&result), MEASURE_THROUGHPUT);
    assert_near(adapted->typical_ns[MEASURE_THROUGHPUT], 220 * MS / 5, 1);
}

TEST(a_convoy_test_does_not_pass_without_its_long_requests)
{
    struct traffic traffic = requests(100, 2);
    traffic.convoy = (struct request_group){1, 64, 41};
    mock.failing_request = 0;
    run_to_end(traffic, 0);
    assert_int_equal(load_check_convoy(&result).checks[CONVOY_P99_RISE].grade, GRADE_UNMEASURABLE);
}

TEST(the_blame_is_split_at_what_the_adapter_must_cost)
{
    run_to_end(requests(8, 1), 0);
    result.spec.server.url = (struct url){"http://host", .is_loopback = false};
    result.expected.arithmetic = 0.02;
    result.expected.bytes = 0.1;
    assert_contains(
        load_remark_on_blame(&result).text,
        "This loss is mostly the runtime's: it is 2.5 times the least possible cost. Of its 25.0 "
        "percentage points, an estimated 10.0 are the adapter's own, and 15.0 the runtime's.");
    assert_contains(load_remark_on_blame(&result).text, "bring back the full 50.0 tokens/s");
    assert_contains(load_remark_on_prompts(&result).text, "the adapters add 20.0% (17.8 to 22.2)");
    assert_contains(load_remark_on_prompts(&result).text, "133 tokens/s, against 160.");
    result.expected.bytes = 0.15;
    assert_contains(load_remark_on_blame(&result).text, "This loss is normal: it is 1.7 times");
    result.expected.bytes = 0.12;
    assert_contains(load_remark_on_blame(&result).text, "is probably mostly the runtime's");
    result.rows[ADAPTED].overheads[MEASURE_DECODING].low = 0.05;
    assert_contains(load_remark_on_blame(&result).text, "too noisy to call normal or not");
    result.expected.bytes = 0.24;
    result.expected.cannot_merge = "it is aLoRA";
    assert_contains(load_remark_on_blame(&result).text, "This loss is normal: the least possible");
    assert_contains(load_remark_on_blame(&result).text, "cannot be merged: it is aLoRA");
}

TEST(a_load_of_fixed_length_is_trusted_only_at_its_end)
{
    run_to_end(requests(8, 1), 0);
    result.phase = LOAD_SERVING;
    assert_int_equal(load_answer(&result).trust, TRUST_NOT_YET);
    result.spec.server.watches = true;
    assert_int_equal(load_answer(&result).trust, TRUST_SETTLED);
    result.spec.server.watches = false;
    load_result_end(&result, LOAD_DONE);
    assert_int_equal(load_answer(&result).trust, TRUST_SETTLED);
}

TEST(a_load_ends_early_only_when_it_has_settled_and_can_judge_its_budgets)
{
    run_to_end(requests(7, 1), 0);
    result.spec.longest_ns = NS_PER_S;
    assert_false(load_may_end(&result, 9 * NS_PER_S));
    run_to_end(requests(8, 1), 0);
    result.spec.longest_ns = NS_PER_S;
    assert_true(load_may_end(&result, 0));
    result.rows[ADAPTED].has_settled[MEASURE_DECODING] = false;
    assert_true(!load_may_end(&result, 0) && load_may_end(&result, NS_PER_S));
    result.spec.limits.overhead = 0.25;
    assert_true(!load_may_end(&result, NS_PER_S) && load_may_end(&result, 5 * NS_PER_S));
}

TEST(what_only_a_target_could_tell_is_unknown)
{
    run_to_end(requests(2, 2), 0);
    assert_true(isnan(adapted->step_rows));
    assert_true(isnan(adapted->peak_kv.allocated_bytes) && isnan(adapted->kv_waits));
    assert_true(isnan(adapted->memory_bytes) && isnan(result.weight_bytes));
}

TEST(the_clock_runs_on_between_the_polls_of_a_turn)
{
    run_to_end(requests(8, 4), 3 * NS_PER_MS);
    assert_near(adapted->first_token.max, 120 * MS, 0);
    assert_near(adapted->inter_token.max, 25 * MS, 0);
    assert_near(adapted->duration_ns, 2 * 220 * MS, 2 * 3 * MS);
}

TEST(a_failed_request_is_counted_and_not_timed_and_a_short_one_is_timed)
{
    mock.failing_request = 1;
    mock.short_request = 6;
    run_to_end(requests(8, 4), 0);
    assert_true(adapted->requests == 7 && adapted->failed == 1 && adapted->tokens == 6 * 5 + 2);
    assert_true(adapted->first_token.samples == 7 && adapted->last_token.samples == 7);
    assert_true(baseline->requests == 8 && baseline->failed == 0);
    assert_near(adapted->inter_token_mean_ns, 25 * MS, 0);
    assert_near(adapted->tokens_per_s, (3 * 5 + 2) / 0.22, 1e-9);
    assert_contains(load_remark_on_failures(&result).text, "leave out 1 failed request.");
}

TEST(time_in_which_the_process_was_stopped_does_not_count)
{
    mock.suspended_poll = 3;
    run_to_end(requests(8, 4), 0);
    assert_true(adapted->failed == 0 && adapted->requests == 4);
    assert_near(adapted->duration_ns, (2 * 20 + 220) * MS, 0);
    assert_near(adapted->watts, 10, 1e-6);
}

TEST(the_end_of_a_turn_makes_no_arrival_late)
{
    struct traffic traffic = requests(21, 3);
    traffic.rate = 50;
    run_to_end(traffic, 0);
    assert_near(adapted->first_token.max, 120 * MS, 0);
    assert_near(baseline->first_token.max, 100 * MS, 0);
    assert_int_equal(adapted->rounds[MEASURE_DECODING], 7);
}

TEST(a_convoy_test_is_one_turn_and_only_its_short_requests_are_timed)
{
    struct traffic traffic = requests(6, 2);
    traffic.convoy = (struct request_group){1, 64, 41};
    run_to_end(traffic, 0);
    assert_int_equal(mock.most_count, 3);
    assert_near(adapted->duration_ns, (120 + 40 * 25) * MS, 0);
    assert_true(adapted->tokens == 41 + 6 * 5 && adapted->last_token.samples == 6);
    assert_near(baseline->duration_ns, 3 * 180 * MS, 0);
}

TEST(what_was_measured_is_kept_when_the_target_fails)
{
    struct error error;
    mock.refusing_poll = 15;
    assert_false(run(requests(8, 4), 0, &error));
    assert_string_equal(error.message, "connection refused");
    assert_true(adapted->requests == 4 && baseline->requests == 0);
    assert_near(adapted->inter_token.p50, 25 * MS, 0);
}

TEST(budgets_apply_to_the_adapted_side)
{
    const struct budgets budgets = {
        3, {{METRIC_WATTS, 11}, {METRIC_CALLS_PER_JOULE, 3}, {METRIC_P99, 1e9}}, false};
    struct check checks[MAX_CHECKS];
    run_to_end(requests(2, 1), 0);
    assert_near(adapted->joules_per_token, 10 * 0.22 / 5, 1e-9);
    assert_int_equal(load_check_budgets(&budgets, &result, BASELINE, checks), 0);
    assert_int_equal(load_check_budgets(&budgets, &result, ADAPTED, checks), 3);
    assert_int_equal(checks[0].grade, GRADE_PASSED);
    assert_int_equal(checks[1].grade, GRADE_FAILED);
    assert_int_equal(checks[2].grade, GRADE_UNMEASURABLE);
}

#define FRESH(test) cmocka_unit_test_setup(test, reset)

int main(void)
{
    const struct CMUnitTest tests[] = {
        FRESH(latencies_throughput_and_overhead_are_exact),
        FRESH(tokens_that_come_together_count_one_by_one),
        FRESH(shorter_replies_are_not_taken_for_a_loss_of_throughput),
        FRESH(at_a_rate_the_answer_is_about_each_requests_whole_time),
        FRESH(a_convoy_test_does_not_pass_without_its_long_requests),
        FRESH(the_blame_is_split_at_what_the_adapter_must_cost),
        FRESH(a_load_of_fixed_length_is_trusted_only_at_its_end),
        FRESH(a_load_ends_early_only_when_it_has_settled_and_can_judge_its_budgets),
        FRESH(what_only_a_target_could_tell_is_unknown),
        FRESH(the_clock_runs_on_between_the_polls_of_a_turn),
        FRESH(a_failed_request_is_counted_and_not_timed_and_a_short_one_is_timed),
        FRESH(time_in_which_the_process_was_stopped_does_not_count),
        FRESH(the_end_of_a_turn_makes_no_arrival_late),
        FRESH(a_convoy_test_is_one_turn_and_only_its_short_requests_are_timed),
        FRESH(what_was_measured_is_kept_when_the_target_fails),
        FRESH(budgets_apply_to_the_adapted_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
