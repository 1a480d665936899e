#include "features/load/remarks.h"

#include <inttypes.h>
#include <string.h>

#include "report/wording.h"

#define UNLIKE_SHARE 0.1

/* Between sentences. */
static const char *space(const struct remark *remark)
{
    return remark->text[0] ? " " : "";
}

const char *load_caveat(const struct load_spec *spec)
{
#define TERMS                                                                                      \
    " TTFT is the time from a request's due time to its first token, and ITL the time between "    \
    "its tokens."
    return load_has_server(spec) ? "The times are the client's, so they include the network and "
                                   "the server's queue." TERMS
                                 : "This is loraprof's own decoder on random weights, not your "
                                   "runtime: --url measures that." TERMS;
}

static struct remark server_title(const struct load_result *result)
{
    const struct server_facts *const server = &result->server;
    struct remark title = {""};
    if (*server->model) {
        SAY(&title, "%s", server->model);
        if (*server->adapters)
            SAY(&title, " with adapter%s %s", strchr(server->adapters, ',') ? "s" : "",
                server->adapters);
        SAY(&title, " on %s at ", server->runtime);
    }
    SAY(&title, "%s", result->spec.server.url.base);
    return title;
}

struct remark load_types(const struct load_spec *spec)
{
    struct remark text = {""};
    unsigned used = 0;
    for (enum projection projection = 0; projection < PROJECTION_COUNT; projection++)
        for (size_t block = 0; block < decoder_spec_blocks(&spec->decoder, projection); block++)
            used |= 1u << spec->decoder.dtypes[projection][block];
    if (dtype_choice_is_mix(spec->dtype))
        used = 1u << spec->dtype;
    for (size_t i = 0; i < DTYPE_CHOICE_COUNT; i++)
        if (used & 1u << dtypes_by_size[i])
            SAY(&text, "%s%s", *text.text ? "+" : "", dtype_names[dtypes_by_size[i]]);
    return text;
}

struct remark load_title(const struct load_result *result)
{
    const struct load_spec *const spec = &result->spec;
    if (load_has_server(spec))
        return server_title(result);
    const size_t highest = decoder_spec_highest_rank(&spec->decoder);
    size_t modules = 0, at_highest = 0;
    for (enum projection projection = 0; projection < PROJECTION_COUNT; projection++) {
        for (size_t block = 0; block < decoder_spec_blocks(&spec->decoder, projection); block++) {
            modules += spec->decoder.ranks[projection][block] > 0;
            at_highest += spec->decoder.ranks[projection][block] == highest;
        }
    }
    struct remark title = {""};
    SAY(&title, "%s in %s", spec->model, load_types(spec).text);
    if (spec->decoder.adapter_dtype != ADAPTER_F32)
        SAY(&title, ", %s adapters", adapter_dtype_names[spec->decoder.adapter_dtype]);
    SAY(&title, ", random weights, rank %s%zu on %zu module%s, %zu thread%s, %s",
        at_highest < modules ? "up to " : "", highest, modules, plural(modules), spec->threads,
        plural(spec->threads), loraprof_isa_name(spec->isa));
    return title;
}

struct quantity load_row_name(const struct load_spec *spec, size_t row)
{
    struct quantity name = {"none"};
    if (load_has_convoy(spec))
        text_copy(name.text, sizeof name.text, row == 0 ? "convoy" : "alone");
    else if (spec->adapters[row] > 0)
        text_format(name.text, sizeof name.text, "%zu", spec->adapters[row]);
    return name;
}

struct remark load_remark_on_traffic(const struct load_result *result)
{
    const struct load_spec *const spec = &result->spec;
    const uint64_t rounds = result->rows[0].rounds[load_leading_measure(result)];
    const struct traffic *const traffic = &spec->traffic;
    const struct request_group convoy = traffic->convoy, group = traffic->requests;
    struct remark remark = {""};
    if (convoy.count > 0)
        SAY(&remark, "On %zu adapter%s: %zu long request%s of %zu tokens in and %zu out, then ",
            spec->adapters[0], plural(spec->adapters[0]), convoy.count, plural(convoy.count),
            convoy.prompt_tokens, convoy.output_tokens);
    const size_t count =
        load_is_open_ended(spec) ? result->rows[0].requests + result->rows[0].failed : group.count;
    SAY(&remark, "%zu request%s of %zu token%s in and %zu out%s, ", count, plural(count),
        group.prompt_tokens, plural(group.prompt_tokens), group.output_tokens,
        traffic->fixed_lengths ? "" : " on average");
    if (traffic->rate > 0)
        SAY(&remark, "%g a second and at most ", traffic->rate);
    SAY(&remark, "%zu at once%s", traffic->concurrency,
        traffic->skewed ? ", skewed to the first adapters" : "");
    if (rounds > 0)
        SAY(&remark, ", in %" PRIu64 " paired round%s", rounds, plural(rounds));
    SAY(&remark, ".");
    if (!load_has_server(spec))
        SAY(&remark, " KV pages hold %zu token%s.", spec->batching.page_tokens,
            plural(spec->batching.page_tokens));
    /* Where lengths vary, the mean of those sent so far is only near the one asked for. */
    const double counted = result->rows[0].prompt_tokens, asked = (double)group.prompt_tokens;
    if (load_has_server(spec) && !load_has_convoy(spec) &&
        fabs(counted - asked) > (traffic->fixed_lengths ? 0.5 : UNLIKE_SHARE * asked))
        SAY(&remark, " The server's tokenizer makes %.0f tokens of a prompt.", counted);
    return remark;
}

struct remark load_remark_on_sides(const struct load_result *result)
{
    const struct server_facts *const server = &result->server;
    const struct load_row *const row = &result->rows[0];
    struct remark remark = {""};
    if (server->text_check == TEXT_DIFFERS)
        SAY(&remark, "The adapter is applied: it changes the server's text.");
    else if (server->text_check == TEXT_UNSTEADY)
        SAY(&remark, "Whether the adapter is applied is unknown: the server's text changes even "
                     "without it.");
    else if (server->text_check == TEXT_SAME)
        SAY(&remark,
            "The adapter shows no effect: %s gave the base model's text for every test prompt. %s",
            server->checked_adapter,
            row->overheads[MEASURE_DECODING].low > 0
                ? "It does take time, so it may be untrained or very weak."
                : "The server may be ignoring it, or applying it to both sides.");
    else if (load_has_server(&result->spec) && !server->is_against_itself &&
             load_result_has_tokens(result))
        SAY(&remark,
            "Whether the adapter is applied is unknown: the server failed on the test prompts.");
    if (server->has_other_settings)
        SAY(&remark, "%sThe two models also have other PARAMETERs, which may change their speed.",
            space(&remark));
    if (server->adapter_count > 1 && result->spec.side_count == 2 && row->adapters == 1)
        SAY(&remark,
            "%sThe server has %zu adapters: --served-adapters picks another, and --adapters 1,2 "
            "--concurrency 4 mixes them.",
            space(&remark), server->adapter_count);
    return remark;
}

struct remark load_remark_on_failures(const struct load_result *result)
{
    const size_t failed = load_result_failures(result);
    struct remark remark = {""};
    if (failed > 0)
        SAY(&remark, "The figures leave out %zu failed request%s.", failed, plural(failed));
    if (failed > 0 && *result->server.first_failure.message)
        SAY(&remark, " The first: %s.", result->server.first_failure.message);
    return remark;
}

static void say_server_limits(const struct load_result *result, struct remark *remark)
{
    const struct server_facts *const server = &result->server;
    const struct load_row *const row = &result->rows[0];
    const double rate = load_rate_in(row, MEASURE_DECODING);
    if (server->whole_replies > 0)
        SAY(remark,
            "%s%zu of the replies came in one piece, and give no ITL: turn off any proxy's "
            "buffering.",
            space(remark), server->whole_replies);
    if (fabs(rate / row->said_decode_per_s - 1) > UNLIKE_SHARE)
        SAY(remark,
            "%sThe server's own timings give %s tokens/s for decoding, not %s: they leave out "
            "sampling and sending.",
            space(remark), units_number(row->said_decode_per_s).text, units_number(rate).text);
    if (server->guesses_counts)
        SAY(remark,
            "%sThe server does not count the tokens in each chunk, so the rates are estimates.",
            space(remark));
    if (server->short_replies > 0)
        SAY(remark, "%s%zu of the replies ended early, and count with the tokens that they had.",
            space(remark), server->short_replies);
    if (server->slots > 0 && server->slots < result->spec.traffic.concurrency &&
        result->spec.traffic.rate == 0)
        SAY(remark, "%sThe server has %zu slot%s, so the other requests wait.", space(remark),
            server->slots, plural(server->slots));
    if (result->spec.traffic.concurrency > 1)
        SAY(remark, "%sA prompt's time includes its wait for the others.", space(remark));
}

struct remark load_remark_on_limits(const struct load_result *result)
{
    const struct load_row *const row = &result->rows[0];
    const struct traffic *const traffic = &result->spec.traffic;
    const double served = (double)row->requests * NS_PER_S / row->duration_ns;
    struct remark remark = {""};
    if (isnan(row->first_token.p99) || isnan(row->inter_token.p999))
        SAY(&remark,
            "A p99 needs 100 samples, and a p99.9 needs 1,000; there are %" PRIu64
            " of TTFT and %" PRIu64 " of ITL.",
            row->first_token.samples, row->inter_token.samples);
    if (traffic->rate == 0 && traffic->requests.count < traffic->concurrency)
        SAY(&remark, "%sThere are too few requests for a concurrency of %zu: raise --requests.",
            space(&remark), traffic->concurrency);
    if (result->stop == LOAD_DONE && traffic->convoy.count == 0 && served < 0.8 * traffic->rate)
        SAY(&remark, "%sOnly %s requests a second were served.", space(&remark),
            units_number(served).text);
    if (row->kv_waits > 0)
        SAY(&remark, "%s%.0f request%s waited for the KV pool: raise --kv-tokens.", space(&remark),
            row->kv_waits, plural((size_t)row->kv_waits));
    if (load_has_server(&result->spec))
        say_server_limits(result, &remark);
    return remark;
}

struct remark load_remark_on_dora(const struct adapter *adapter)
{
    struct remark remark = {""};
    if (adapter_totals(adapter).has_dora)
        SAY(&remark, "DoRA's magnitudes are left out: the adapter runs as plain LoRA.");
    return remark;
}

struct remark load_remark_on_memory(const struct load_result *result)
{
    struct remark remark = {""};
    if (load_has_server(&result->spec))
        return remark;
    SAY(&remark, "Weights take %s, an adapter in %s %s (%s of that), and the KV pool %s. ",
        units_bytes(result->weight_bytes).text,
        adapter_dtype_names[result->spec.decoder.adapter_dtype],
        units_bytes(result->adapter_bytes).text,
        percent_visible(result->adapter_bytes / result->weight_bytes).text,
        units_bytes(result->kv_pool_bytes).text);
    SAY(&remark, "Peak memory was %s, and start-up took %s.",
        units_bytes(result->conditions.peak_resident_bytes).text,
        units_duration(result->startup_ns).text);
    if (!isnan(result->peak_gbps))
        SAY(&remark, " At the %s GB/s measured, a step with no adapter takes at least %s.",
            units_number(result->peak_gbps).text,
            units_duration(result->weight_bytes / result->peak_gbps).text);
    return remark;
}

struct remark load_remark_on_machine(const struct load_result *result)
{
    struct remark remark = {""};
    char disturbances[256];
    conditions_describe(&result->conditions, disturbances, sizeof disturbances);
    if (!load_is_local(&result->spec))
        return remark;
    if (result->energy_source == ENERGY_NONE)
        SAY(&remark, "Joules per token are unknown: no energy meter can be read.");
    else if (isnan(result->rows[0].joules_per_token))
        SAY(&remark, "Joules per token are unknown: the load was too short for the energy meter.");
    else
        SAY(&remark, "Energy is this machine's, from %s, idle power included.",
            energy_source_name(result->energy_source));
    if (disturbances[0])
        SAY(&remark, " Disturbed: %s.", disturbances);
    return remark;
}

static struct remark say_real_quality(const struct load_result *result)
{
    const struct remark types = load_types(&result->spec);
    const char *const type = types.text;
    struct remark remark = {""};
    SAY(&remark,
        "Quality, with the real weights on text that the model sampled: rounding them to %s gives "
        "a KL divergence of %.2g nats. ",
        type, result->quality.quantised);
    if (isnan(result->quality.merged))
        SAY(&remark, "For that of a merge, give a trained --adapter at its own rank.");
    else
        SAY(&remark,
            "Merging the adapter into the %s weights gives %.2g nats against the unmerged one. "
            "`loraprof check` shows what each way to merge keeps.",
            type, result->quality.merged);
    return remark;
}

struct remark load_remark_on_quality(const struct load_result *result)
{
    const enum dtype dtype = dtype_of_choice(result->spec.dtype);
    const struct remark types = load_types(&result->spec);
    struct remark remark = {""};
    if (isnan(result->quality.quantised))
        return remark;
    if (load_has_real_quality(&result->spec))
        return say_real_quality(result);
    SAY(&remark, "Quality, only indicative since the weights are random: the KL divergence is ");
    if (dtype != DTYPE_F32)
        SAY(&remark, "%.2g nats for %s against f32, and ", result->quality.quantised, types.text);
    SAY(&remark,
        "%.2g nats for the adapter merged into the %s weights against the unmerged one, with a "
        "random adapter %s of W's size. The limit for %s is %g.",
        result->quality.merged, types.text, percent_visible(result->spec.adapter_size).text,
        dtype_name(dtype), dtype_traits[dtype].merge_kl_limit);
    SAY(&remark, " `loraprof model` says whether, and how, to merge your own.");
    return remark;
}

struct remark load_remark_on_convoy(const struct load_result *result, enum convoy_limit limit)
{
    static const struct {
        const char *subject;
        struct quantity (*format)(double value);
        const char *fix;
    } kinds[CONVOY_LIMITS] = {
        {"The rise in the short requests' p99 end-to-end latency", units_percent,
         "A smaller --chunk lets less of a long prompt into each step."},
        {"Their worst wait", units_duration, "Lower --chunk or --concurrency, or add --threads."},
        {"KV fragmentation", units_percent, "Lower --page-size."},
    };
    const struct convoy_check check = load_check_convoy(result).checks[limit];
    struct remark remark = {""};
    if (check.grade == GRADE_UNMEASURABLE)
        SAY(&remark, "%s is not measurable: %s.", kinds[limit].subject,
            load_result_failures(result) > 0 ? "some requests failed" : "it needs --requests 100");
    else if (check.grade != GRADE_NONE)
        SAY(&remark, "%s is %s, against a limit of %s: %s.", kinds[limit].subject,
            kinds[limit].format(check.value).text, kinds[limit].format(check.limit).text,
            grade_name(check.grade));
    if (check.grade == GRADE_FAILED && load_has_server(&result->spec))
        SAY(&remark,
            " Give the server more slots, or have it read long prompts in smaller pieces.");
    else if (check.grade == GRADE_FAILED)
        SAY(&remark, " %s",
            limit != CONVOY_FRAGMENTATION && result->rows[0].kv_waits > 0 ? "Raise --kv-tokens."
                                                                          : kinds[limit].fix);
    return remark;
}
