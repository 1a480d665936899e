#include "features/load/answer.h"

#include "base/sizes.h"
#include "features/load/checks.h"
#include "report/remarks.h"

/* Throughput that is this much worse than decoding shows that requests wait for each other. */
#define WAITING_SHARE 0.15

static const struct load_row *baseline_of(const struct load_result *result)
{
    return &result->rows[result->spec.side_count - 1];
}

static const char *runtime_of(const struct load_result *result)
{
    return load_has_server(&result->spec) ? result->server.runtime : "loraprof's own decoder";
}

static void say_overhead(const struct load_result *result, struct answer *answer)
{
    const enum load_measure measure = load_leading_measure(result);
    const struct load_row *const row = &result->rows[0];
    const struct estimate overhead = row->overheads[measure];
    if (result->server.is_against_itself)
        SAY(answer, "With no adapter on either side, one adds ");
    else if (row->adapters_used > 1)
        SAY(answer, "%zu adapters add ", row->adapters_used);
    else
        SAY(answer, "The adapter adds ");
    if (isnan(overhead.low))
        SAY(answer, "about %.1f%%", 100 * overhead.value);
    else
        SAY(answer, "%s", share_with_interval(overhead).text);
    SAY(answer, " to a token's time on %s: %s tokens/s", runtime_of(result),
        units_number(load_rate_in(row, measure)).text);
    if (measure == MEASURE_THROUGHPUT && result->spec.traffic.rate > 0)
        SAY(answer, " a request, waits included");
    else if (result->spec.traffic.concurrency > 1)
        SAY(answer, measure == MEASURE_THROUGHPUT ? " in all" : " a request");
    SAY(answer, ", against %s; ", units_number(load_rate_in(baseline_of(result), measure)).text);
}

static void say_trust(const struct load_result *result, struct answer *answer)
{
    const enum load_measure measure = load_leading_measure(result);
    const struct load_row *const row = &result->rows[0];
    const bool is_running = result->phase == LOAD_SERVING;
    if (result->server.is_no_pair)
        answer_end(answer, TRUST_DOUBTFUL,
                   "but these two are not one model with and without an adapter.");
    else if (result->server.text_check == TEXT_SAME && estimate_may_be(row->overheads[measure], 0))
        answer_end(answer, TRUST_DOUBTFUL,
                   "but the text is the same, so the adapter may not be applied.");
    else if (result->conditions.disturbances)
        answer_end(answer, TRUST_DOUBTFUL, "do not trust it: disturbed by %s.",
                   remark_on_causes(result->conditions.disturbances).text);
    else if (row->has_settled[measure] && (!is_running || load_is_open_ended(&result->spec)))
        answer_end(answer, TRUST_SETTLED, TRUST_WORDS);
    else if (is_running)
        answer_end(answer, TRUST_NOT_YET, NOT_YET_WORDS);
    else if (result->stop == LOAD_ERROR || result->stop == LOAD_INTERRUPTED ||
             result->has_restarted)
        answer_end(answer, TRUST_DOUBTFUL, "trust it only roughly: the load was cut short.");
    else
        answer_end(answer, TRUST_DOUBTFUL, "trust it only roughly, or raise %s.",
                   result->spec.longest_ns > 0 ? "--time" : "--requests");
}

static void say_convoy(const struct load_result *result, struct answer *answer)
{
    static const enum trust trusts[] = {[GRADE_NONE] = TRUST_NOT_YET,
                                        [GRADE_PASSED] = TRUST_SETTLED,
                                        [GRADE_UNMEASURABLE] = TRUST_DOUBTFUL,
                                        [GRADE_FAILED] = TRUST_FAILED};
    const enum grade grade = load_check_convoy(result).grade;
    SAY(answer, "On %s, a short request typically takes %s behind long ones, and %s alone; ",
        runtime_of(result), units_duration(result->rows[0].last_token.p50).text,
        units_duration(result->rows[1].last_token.p50).text);
    answer_end(answer, trusts[grade], "the convoy test %s%s.",
               grade == GRADE_UNMEASURABLE ? "is " : "",
               grade == GRADE_NONE ? "has not ended" : grade_name(grade));
}

static void say_why_none(const struct load_result *result, struct answer *answer)
{
    if (result->stop == LOAD_ERROR)
        answer_end(answer, TRUST_FAILED, "The load failed before it had an answer.");
    else if (result->phase == LOAD_WAITING)
        answer_end(answer, TRUST_DOUBTFUL, "Waiting for the server: %s.",
                   result->waits_for.message);
    else if (result->phase == LOAD_CHECKING)
        answer_end(answer, TRUST_NOT_YET,
                   "There is no answer yet: first, a check that %s applies the adapter.",
                   result->server.runtime);
    else if (result->phase != LOAD_ENDED)
        answer_end(answer, TRUST_NOT_YET,
                   "There is no answer yet: one takes %d rounds on each side.", PAIRED_MIN_ROUNDS);
    else
        answer_end(answer, TRUST_DOUBTFUL,
                   "There is no overhead to give: in no round did both sides stream like replies.");
}

struct answer load_answer(const struct load_result *result)
{
    struct answer answer = {.text = ""};
    const struct estimate overhead = result->rows[0].overheads[load_leading_measure(result)];
    if (load_has_convoy(&result->spec) && result->rows[0].last_token.samples > 0 &&
        result->rows[1].last_token.samples > 0) {
        say_convoy(result, &answer);
    } else if (!isnan(result->phase == LOAD_SERVING ? overhead.low : overhead.value)) {
        say_overhead(result, &answer);
        say_trust(result, &answer);
    } else {
        say_why_none(result, &answer);
    }
    return answer;
}

struct remark load_remark_on_expected(const struct load_result *result)
{
    const struct expected_cost *const expected = &result->expected;
    struct remark remark = {""};
    if (*expected->lack.message)
        SAY(&remark,
            "To see how much of the loss is the adapter's own, give the files as --model and "
            "--adapter (%s).",
            expected->lack.message);
    if (isnan(expected->bytes))
        return remark;
    SAY(&remark,
        "The adapter (rank %s%zu, %s) adds %s to a token's arithmetic, and %s to the bytes that it "
        "reads%s.",
        expected->ranks_differ ? "up to " : "", expected->rank, expected->type_name,
        percent_visible(expected->arithmetic).text, percent_visible(expected->bytes).text,
        expected->assumes_16_bits ? " if the weights have 16 bits (see --dtype)" : "");
    if (!isnan(expected->decoder_overhead.low))
        SAY(&remark,
            " For scale, it adds %s to loraprof's own decoder on this CPU, with %zu thread%s, "
            "random %s weights and a random adapter of its sizes and type.",
            share_with_interval(expected->decoder_overhead).text, result->spec.threads,
            plural(result->spec.threads), expected->decoder_types);
    else if (*expected->decoder_lack.message)
        SAY(&remark, " loraprof's own decoder gives no figure: %s.",
            expected->decoder_lack.message);
    return remark;
}

/* A step is bound by arithmetic or by reading, and it reads each adapter that is in its batch. */
static double least_overhead(const struct load_result *result)
{
    const size_t in_batch =
        size_min(result->rows[0].adapters_used, result->spec.traffic.concurrency);
    return fmax(result->expected.arithmetic, result->expected.bytes * (double)in_batch);
}

static void say_merge(const struct load_result *result, struct remark *remark)
{
    const enum server_kind kind = result->server.kind;
    const double base_rate = load_rate_in(baseline_of(result), load_leading_measure(result));
    if (result->expected.cannot_merge) {
        SAY(remark, "The adapter cannot be merged: %s.", result->expected.cannot_merge);
        return;
    }
    SAY(remark,
        "Merging the adapter into the 16-bit weights, before any quantising, should bring back the "
        "full %s tokens/s%s%s.",
        units_number(base_rate).text,
        kind == SERVER_VLLM || kind == SERVER_SGLANG
            ? ", or more once the server has LoRA turned off"
            : "",
        result->rows[0].adapters_used > 1 ? ", but with a copy of the model for each adapter" : "");
}

/* A loss is normal while at least half of it is the adapter's own cost. */
static void say_verdict(struct estimate overhead, double least, struct remark *remark)
{
    const bool is_normal = overhead.value <= 2 * least;
    if (overhead.low <= least) {
        SAY(remark,
            is_normal ? "This loss is normal: the least possible cost is an estimated %s, and the "
                        "runtime adds nothing measurable to it. "
                      : "This loss is too noisy to call normal or not: its interval reaches down "
                        "to the least possible cost, an estimated %s. ",
            percent_visible(least).text);
        return;
    }
    /* Rounded first, so that the parts add up as they are shown. */
    const double whole = round(1000 * overhead.value) / 10, own = round(1000 * least) / 10;
    SAY(remark,
        "This loss is %s%s: it is %.1f times the least possible cost. Of its %.1f percentage "
        "points, an estimated %.1f are the adapter's own, and %.1f the runtime's. ",
        estimate_may_be(overhead, 2 * least) ? "probably " : "",
        is_normal ? "normal" : "mostly the runtime's", overhead.value / least, whole, own,
        whole - own);
}

struct remark load_remark_on_blame(const struct load_result *result)
{
    const struct estimate overhead = result->rows[0].overheads[load_leading_measure(result)];
    /* A queue magnifies any cost, the adapter's own too, so at a rate there is no split. */
    const double least = result->spec.traffic.rate > 0 ? (double)NAN : least_overhead(result);
    struct remark remark = {""};
    if (!load_has_server(&result->spec) || result->server.is_against_itself ||
        result->server.is_no_pair || !(overhead.low > 0))
        return remark;
    if (least > 0)
        say_verdict(overhead, least, &remark);
    say_merge(result, &remark);
    return remark;
}

struct remark load_remark_on_prompts(const struct load_result *result)
{
    const struct estimate overhead = result->rows[0].overheads[MEASURE_PROMPT];
    struct remark remark = {""};
    if (isnan(overhead.low) || result->server.is_against_itself || result->server.is_no_pair)
        return remark;
    SAY(&remark, "To the time for reading a prompt, %s %s: %s tokens/s, against %s.",
        result->rows[0].adapters_used > 1 ? "the adapters add" : "the adapter adds",
        share_with_interval(overhead).text,
        units_number(load_rate_in(&result->rows[0], MEASURE_PROMPT)).text,
        units_number(load_rate_in(baseline_of(result), MEASURE_PROMPT)).text);
    return remark;
}

struct remark load_remark_on_batching(const struct load_result *result, size_t side)
{
    static const char *const causes[] = {
        [SERVER_OTHER] = "requests for different adapters seem to wait for each other",
        [SERVER_LLAMA] = "llama-server does not batch requests for different adapters",
        [SERVER_VLLM] = "requests may be waiting for room under --max-loras",
        [SERVER_SGLANG] = "requests may be waiting for room under --max-loras-per-batch",
        [SERVER_OLLAMA] = "Ollama loads the model again for each adapter",
    };
    const struct load_row *const row = &result->rows[side];
    const struct estimate decoding = row->overheads[MEASURE_DECODING];
    struct remark remark = {""};
    if (row->adapters_used > 1 && result->spec.traffic.concurrency > 1 &&
        row->overheads[MEASURE_THROUGHPUT].low > decoding.high + WAITING_SHARE)
        SAY(&remark, "With %zu adapters at once, %s %s tokens/s, against %s with none: %s.",
            row->adapters_used,
            result->spec.traffic.rate > 0 ? "a request with its wait gets"
                                          : "all requests together get",
            units_number(load_rate_in(row, MEASURE_THROUGHPUT)).text,
            units_number(load_rate_in(baseline_of(result), MEASURE_THROUGHPUT)).text,
            causes[result->server.kind]);
    return remark;
}
