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
    const size_t highest = decoder_spec_highest_rank(&spec->decoder);
    size_t modules = 0, at_highest = 0;
    for (enum projection projection = 0; projection < PROJECTION_COUNT; projection++) {
        for (size_t block = 0; block < decoder_spec_blocks(&spec->decoder, projection); block++) {
            modules += spec->decoder.ranks[projection][block] > 0;
            at_highest += spec->decoder.ranks[projection][block] == highest;
        }
    }
    struct remark title = {""};
    SAY(&title, "%s in %s, random weights, rank %s%zu on %zu layer%s, %zu thread%s, %s",
        spec->model, dtype_name(spec->dtype), at_highest < modules ? "up to " : "", highest,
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
        traffic->skewed ? ", skewed to the first adapters" : "", spec->batching.page_tokens,
        plural(spec->batching.page_tokens));
    return remark;
}

struct remark load_remark_on_overhead(const struct load_result *result, size_t row)
{
    const struct load_row *const own = &result->rows[row];
    struct remark remark = {""};
    if (isnan(own->overhead.value))
        return remark;
    SAY(&remark, "With %zu adapter%s", own->adapters, plural(own->adapters));
    if (own->adapters_used < own->adapters)
        SAY(&remark, ", of which the requests use %zu", own->adapters_used);
    if (isnan(own->overhead.low))
        SAY(&remark,
            ", the typical ITL is %+.1f%% against no adapter. There are too few rounds for an "
            "interval: raise --output-tokens.",
            100 * own->overhead.value);
    else
        SAY(&remark,
            ", the typical ITL is %s against no adapter. That is a 95%% interval, from %" PRIu64
            " paired rounds.",
            change_with_interval(own->overhead).text, own->rounds);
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
    size_t failed = 0;
    for (size_t i = 0; i < result->spec.side_count; i++)
        failed += result->rows[i].failed;
    if (failed > 0)
        SAY(&remark, "%sThe figures leave out %zu failed request%s.", space(&remark), failed,
            plural(failed));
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
    SAY(&remark, "Weights take %s, an adapter in f32 %s (%s of that), and the KV pool %s. ",
        units_bytes(result->weight_bytes).text, units_bytes(result->adapter_bytes).text,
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
    if (result->energy_source == ENERGY_NONE)
        SAY(&remark, "Joules per token are unknown: no energy meter can be read.");
    else if (isnan(result->rows[0].joules_per_token))
        SAY(&remark, "Joules per token are unknown: the load was too short for the energy meter.");
    else
        SAY(&remark, "Energy is from %s, idle power included.",
            energy_source_name(result->energy_source));
    if (disturbances[0])
        SAY(&remark, " Disturbed: %s.", disturbances);
    return remark;
}

struct remark load_remark_on_quality(const struct load_result *result)
{
    const enum dtype dtype = result->spec.dtype;
    struct remark remark = {""};
    if (isnan(result->quality.merged))
        return remark;
    SAY(&remark, "Quality, only indicative since the weights are random: the KL divergence is ");
    if (dtype != DTYPE_F32)
        SAY(&remark, "%.2g nats for %s against f32, and ", result->quality.quantised,
            dtype_name(dtype));
    SAY(&remark,
        "%.2g nats for the adapter merged into the %s weights against the unmerged one, with a "
        "random adapter %s of W's size. The limit for %s is %g.",
        result->quality.merged, dtype_name(dtype), percent_visible(result->spec.adapter_size).text,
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
        SAY(&remark, "%s is not measurable: it needs --requests 100.", kinds[limit].subject);
    else if (check.grade != GRADE_NONE)
        SAY(&remark, "%s is %s, against a limit of %s: %s.", kinds[limit].subject,
            kinds[limit].format(check.value).text, kinds[limit].format(check.limit).text,
            grade_name(check.grade));
    if (check.grade == GRADE_FAILED)
        SAY(&remark, " %s",
            limit != CONVOY_FRAGMENTATION && result->rows[0].kv_waits > 0 ? "Raise --kv-tokens."
                                                                          : kinds[limit].fix);
    return remark;
}
