#include "features/load/remarks.h"

#include <inttypes.h>

#include "base/sizes.h"
#include "report/merge_loss.h"
#include "report/wording.h"

/* Between sentences. */
static const char *space(const struct remark *remark)
{
    return remark->text[0] ? " " : "";
}

struct remark load_title(const struct load_spec *spec)
{
    const size_t highest = network_spec_highest_rank(&spec->network);
    size_t modules = 0, at_highest = 0;
    for (enum projection projection = 0; projection < PROJECTION_COUNT; projection++) {
        for (size_t block = 0; block < network_spec_count(&spec->network, projection); block++) {
            modules += spec->network.ranks[projection][block] > 0;
            at_highest += spec->network.ranks[projection][block] == highest;
        }
    }
    struct remark title = {""};
    SAY(&title, "%s in %s, random weights, rank %s%zu on %zu layer%s, %zu thread%s, %s",
        spec->model, dtype_name(spec->network.dtype), at_highest < modules ? "up to " : "", highest,
        modules, plural(modules), spec->threads, plural(spec->threads),
        loraprof_isa_name(spec->isa));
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

struct remark load_remark_on_traffic(const struct load_spec *spec)
{
    const struct traffic *const traffic = &spec->traffic;
    const struct request_group convoy = traffic->convoy, group = traffic->requests;
    struct remark remark = {""};
    if (convoy.count > 0)
        SAY(&remark, "On %zu adapter%s: %zu long request%s of %zu tokens in and %zu out, then ",
            spec->adapters[0], plural(spec->adapters[0]), convoy.count, plural(convoy.count),
            convoy.prompt_tokens, convoy.output_tokens);
    SAY(&remark, "%zu request%s of %zu token%s in and %zu out%s, ", group.count,
        plural(group.count), group.prompt_tokens, plural(group.prompt_tokens), group.output_tokens,
        traffic->fixed_lengths ? "" : " on average");
    if (traffic->rate > 0)
        SAY(&remark, "%g a second and at most ", traffic->rate);
    SAY(&remark, "%zu at once%s. KV pages hold %zu token%s.", traffic->concurrency,
        traffic->skewed ? ", skewed to the first adapters" : "", spec->rules.page_tokens,
        plural(spec->rules.page_tokens));
    return remark;
}

struct remark load_remark_on_cost(const struct load_result *result, size_t row)
{
    const struct load_row *const own = &result->rows[row];
    const struct estimate cost = own->overhead;
    struct remark remark = {""};
    if (isnan(cost.value))
        return remark;
    SAY(&remark, "With %zu adapter%s", own->adapters, plural(own->adapters));
    if (own->adapters_used < own->adapters)
        SAY(&remark, ", of which the requests use %zu", own->adapters_used);
    SAY(&remark, ", the typical ITL is %+.1f%% over that with none", 100 * cost.value);
    if (isnan(cost.low))
        SAY(&remark, "; too few rounds for an interval: raise --output-tokens.");
    else
        SAY(&remark, " (95%% interval %+.1f to %+.1f, from %" PRIu64 " paired rounds)%s.",
            100 * cost.low, 100 * cost.high, own->rounds,
            cost.low <= 0 && cost.high >= 0 ? ", which may be noise" : "");
    return remark;
}

struct remark load_remark_on_limits(const struct load_result *result)
{
    const struct load_row *const row = &result->rows[0];
    const struct traffic *const traffic = &result->spec.traffic;
    const double served = (double)row->requests * NS_PER_S / row->duration_ns;
    struct remark remark = {""};
    if (isnan(row->first_token.p99) || isnan(row->inter_token.p999))
        SAY(&remark,
            "A p99 takes 100 samples and a p99.9 1,000; there are %" PRIu64 " of TTFT and %" PRIu64
            " of ITL.",
            row->first_token.samples, row->inter_token.samples);
    if (traffic->rate == 0 && traffic->requests.count < traffic->concurrency)
        SAY(&remark, "%sThe requests are too few to keep %zu busy.", space(&remark),
            traffic->concurrency);
    if (result->stop == LOAD_DONE && traffic->convoy.count == 0 && served < 0.8 * traffic->rate)
        SAY(&remark, "%sOnly %s requests a second were served.", space(&remark),
            units_number(served).text);
    if (row->waits_for_pages > 0)
        SAY(&remark, "%s%zu request%s waited for the KV pool: raise --kv-tokens.", space(&remark),
            row->waits_for_pages, plural(row->waits_for_pages));
    return remark;
}

struct remark load_remark_on_memory(const struct load_result *result)
{
    struct remark remark = {""};
    SAY(&remark, "Weights take %s, an adapter in f32 %s (%s of that), and the KV pool %s. ",
        units_bytes(result->weight_bytes).text, units_bytes(result->adapter_bytes).text,
        percent_visible(result->adapter_bytes / result->weight_bytes).text,
        units_bytes(result->kv_pool_bytes).text);
    SAY(&remark, "Peak memory was %s, and start-up took %s.",
        units_bytes(result->conditions.peak_resident_bytes).text,
        units_duration(result->startup_ns).text);
    if (!isnan(result->peak_gbps))
        SAY(&remark, " At the %s GB/s measured, a step with no adapter takes %s at least.",
            units_number(result->peak_gbps).text,
            units_duration(result->weight_bytes / result->peak_gbps).text);
    return remark;
}

struct remark load_remark_on_machine(const struct load_result *result)
{
    struct remark remark = {""};
    char disturbances[256];
    conditions_describe(&result->conditions, disturbances, sizeof disturbances);
    if (result->energy_source == ENERGY_NONE)
        SAY(&remark, "Joules per token are unknown: no meter can be read.");
    else if (isnan(result->rows[0].joules_per_token))
        SAY(&remark, "Joules per token are unknown: the load was too short for the meter.");
    else
        SAY(&remark, "Energy is from %s, idle power included.",
            energy_source_name(result->energy_source));
    if (disturbances[0])
        SAY(&remark, " Disturbed: %s.", disturbances);
    return remark;
}

struct remark load_remark_on_quality(const struct load_result *result)
{
    const struct network_spec *const net = &result->spec.network;
    struct remark remark = {""};
    if (isnan(result->quality.merged))
        return remark;
    SAY(&remark, "Quality, only indicative since the weights are random: the KL divergence is ");
    if (net->dtype != DTYPE_F32)
        SAY(&remark, "%.2g nats for %s against f32, and ", result->quality.rounded,
            dtype_name(net->dtype));
    SAY(&remark,
        "%.2g nats for a merge into the %s weights against none, with a random adapter %s of "
        "W's size. The "
        "limit for %s is %g.",
        result->quality.merged, dtype_name(net->dtype), percent_visible(net->adapter_size).text,
        dtype_name(net->dtype), dtype_traits[net->dtype].merge_kl_limit);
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
        {"The rise in the short requests' p99, from due to done,", units_percent,
         "A smaller --chunk lets less of a long prompt into each step."},
        {"Their worst wait", units_duration, "Lower --chunk or --concurrency, or add --threads."},
        {"KV fragmentation", units_percent, "Lower --page-size."},
    };
    const struct convoy_check check = load_check_convoy(result).checks[limit];
    struct remark remark = {""};
    if (check.grade == GRADE_UNMEASURABLE)
        SAY(&remark, "%s is not measurable: it takes --requests 100.", kinds[limit].subject);
    else if (check.grade != GRADE_NONE)
        SAY(&remark, "%s is %s, against a limit of %s: %s.", kinds[limit].subject,
            kinds[limit].format(check.value).text, kinds[limit].format(check.limit).text,
            grade_name(check.grade));
    if (check.grade == GRADE_FAILED)
        SAY(&remark, " %s",
            limit != CONVOY_FRAGMENTATION && result->rows[0].waits_for_pages > 0
                ? "Raise --kv-tokens."
                : kinds[limit].fix);
    return remark;
}
