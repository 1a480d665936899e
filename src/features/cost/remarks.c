#include "features/cost/remarks.h"

#include <string.h>

#include "report/wording.h"
#include "workloads/catalog.h"
#include "workloads/ops/linear.h"

struct quantity step_cost_overhead_text(const struct step_cost *step)
{
    struct quantity text;
    text_format(text.text, sizeof text.text, "%s%s", step->is_estimate ? "~" : "",
                change_text(step->overhead).text);
    return text;
}

struct quantity step_cost_arithmetic_text(const struct step_cost *step)
{
    struct quantity text;
    text_format(text.text, sizeof text.text, "%+.*f%%", percent_decimals(step->arithmetic, 2),
                100 * step->arithmetic);
    return text;
}

const char *model_cost_where(const struct model_cost *cost)
{
    return provider_where(model_cost_leader(cost));
}

static bool has_figures(const struct cost_summary *summary)
{
    return !isnan(
        summary->totals[summary->provider].adapted_ns +
        (summary->way == WAY_IMPOSSIBLE || summary->lacks_merge ? 0 : summary->merge_ns.value));
}

static bool merging_saves_little(const struct cost_summary *summary)
{
    const double overhead = summary->totals[summary->provider].overhead.value;
    return isfinite(summary->break_even_tokens.low) && overhead / (1 + overhead) < PRACTICAL_MARGIN;
}

static void say_cost(const struct cost_summary *summary, struct remark *remark)
{
    const struct step_cost *const own = &summary->totals[summary->provider];
    const struct estimate added = own->overhead;
    const int decimals = percent_decimals(added.value, 1);
    SAY(remark, "The adapter adds %s%.*f%% (%.*f to %.*f) to ",
        own->is_estimate ? "an estimated " : "", decimals, 100 * added.value, decimals,
        100 * added.low, decimals, 100 * added.high);
    if (!summary->is_whole_model) {
        SAY(remark, "the time of the layers that it adapts.");
        return;
    }
    SAY(remark, "a step");
    if (model_cost_leader(summary->cost)->is_runtime)
        SAY(remark, " on %s", model_cost_where(summary->cost));
    SAY(remark, ": %s tokens a second without it, %s with it",
        units_number(cost_summary_tokens_per_s(summary, own->base_ns)).text,
        units_number(cost_summary_tokens_per_s(summary, own->adapted_ns)).text);
    if (summary->group.batch > 1)
        SAY(remark, ", for the whole batch of %zu", summary->group.batch);
    SAY(remark, ".");
}

static void say_advice(const struct cost_summary *summary, struct remark *remark)
{
    const struct estimate tokens = summary->break_even_tokens;
    if (summary->way == WAY_IMPOSSIBLE) {
        SAY(remark, " Keep it separate: it cannot be merged.");
    } else if (summary->lacks_merge) {
        SAY(remark, " Merging is not judged, as loraprof has no kernel for some of these types.");
    } else if (summary->way == WAY_LOSSY) {
        SAY(remark, " Keep it separate: a merge would lose too much of it.");
    } else if (merging_saves_little(summary)) {
        SAY(remark, " Keep it separate: a merge would save under %.0f%%.", 100 * PRACTICAL_MARGIN);
    } else if (isinf(tokens.low)) {
        SAY(remark, " Keep it separate: a merge saves no time that can be measured.");
    } else if (isinf(tokens.high)) {
        SAY(remark, " Whether a merge pays is too close to call.");
    } else {
        SAY(remark, " Merge it if it serves more than about %s token%s",
            units_count(ceil(tokens.value)).text, tokens.value > 1 ? "s" : "");
        if (summary->way != WAY_DIRECT)
            SAY(remark, ": merge in %s, then quantise",
                summary->way == WAY_32_FIRST ? "f32" : "16 bits");
        SAY(remark, ".");
    }
}

struct remark cost_summary_finding(const struct cost_summary *summary)
{
    struct remark remark = {""};
    if (has_figures(summary)) {
        say_cost(summary, &remark);
        say_advice(summary, &remark);
    }
    return remark;
}

static void say_trust(const struct cost_summary *summary, struct remark *remark)
{
    const struct step_cost *const own = &summary->totals[summary->provider];
    if (summary->provenance.disturbances)
        SAY(remark,
            "Do not trust this yet: some layers were disturbed (%s). See `loraprof doctor`.",
            remark_on_causes(summary->provenance.disturbances).text);
    else if (!(own->overhead.low > 0))
        SAY(remark, "The overhead may be only noise: raise --time to settle it.");
    else if (own->is_estimate)
        SAY(remark, "The overhead is real, but its size is rough: raise --time.");
    else
        SAY(remark, "The overhead is clear of the noise.");
}

struct remark cost_summary_basis(const struct cost_summary *summary)
{
    struct remark remark = {""};
    if (!has_figures(summary))
        return remark;
    say_trust(summary, &remark);
    const struct model_cost *const cost = summary->cost;
    const bool is_runtime = model_cost_leader(cost)->is_runtime;
    if (summary->provenance.weakness)
        SAY(&remark, " %s", remark_on_weakness(summary->provenance).text);
    SAY(&remark, " %s%s", is_runtime ? "" : "These are loraprof's own kernels, not your runtime. ",
        summary->is_whole_model ? "Only the linear layers count, so the rates are upper bounds."
                                : "Add --model for tokens a second.");
    return remark;
}

struct remark cost_summary_answer(const struct cost_summary *summary)
{
    struct remark remark = cost_summary_finding(summary);
    if (*remark.text)
        SAY(&remark, " %s", cost_summary_basis(summary).text);
    return remark;
}

static void say_overhead(const struct cost_summary *summary, struct remark *remark)
{
    const struct step_cost *const own = &summary->totals[summary->provider];
    SAY(remark, "The adapter is %.*f%% more arithmetic.", percent_decimals(own->arithmetic, 2),
        100 * own->arithmetic);
    for (size_t i = 0; i < summary->cost->provider_count; i++) {
        const struct step_cost *const other = &summary->totals[i];
        const struct provider *const provider = summary->cost->providers[i];
        if (i != summary->provider && !isnan(other->overhead.value))
            SAY(remark, " On %s%s it adds %s%s%s.", provider->title,
                provider_has_dtype(provider, summary->group.dtype) ? "" : " in f32",
                other->is_estimate ? "an estimated " : "",
                percent_visible(other->overhead.value).text,
                estimate_may_be(other->overhead, 0) ? ", which may be noise" : "");
    }
    if (summary->is_whole_model)
        SAY(remark, " On %s, a step is in the latency class \"%s\".",
            model_cost_where(summary->cost), latency_class_name(own->adapted_ns));
}

static const char *other_causes(const struct model_cost *cost)
{
    if (!model_cost_leader(cost)->is_runtime)
        return "";
    return adapter_totals(cost->adapter).has_dora
               ? ", but mostly because DoRA there works out the norms of W + s B A in every call"
               : ", and from the runtime's fixed cost for each operation";
}

static void say_breakdown(const struct cost_summary *summary, struct remark *remark)
{
    const struct step_cost *const own = &summary->totals[summary->provider];
    const double bytes =
        summary->group.dtype == DTYPE_F32 ? 0 : fmax(0, own->expected - own->arithmetic);
    const double expected = own->arithmetic + bytes, rest = 100 * (own->overhead.value - expected);
    const int decimals = percent_decimals(fmin(fabs(own->overhead.value), own->arithmetic), 1);
    SAY(remark, "Of the overhead on %s, an estimated %.*f percentage points are arithmetic",
        model_cost_where(summary->cost), decimals, 100 * own->arithmetic);
    if (100 * bytes * pow(10, decimals) >= 0.5)
        SAY(remark, ", %.*f more come from reading the adapter, whose weights are wider than W's",
            decimals, 100 * bytes);
    if (own->overhead.low > expected)
        SAY(remark, ", and %.*f from its low-rank matmuls, which are less efficient than W's%s.",
            decimals, rest, other_causes(summary->cost));
    else if (own->overhead.high < expected)
        SAY(remark, "; but its matmuls are more efficient than W's, which takes off %.*f.",
            decimals, -rest);
    else
        SAY(remark, ", and the other %+.*f is within the noise.", decimals, rest);
}

static void say_merge(const struct cost_summary *summary, struct remark *remark)
{
    const struct estimate tokens = summary->break_even_tokens;
    if (summary->way == WAY_IMPOSSIBLE)
        return;
    SAY(remark, "A merge in memory takes an estimated %s%s, and ",
        units_duration(summary->merge_ns.value).text,
        workload_row(&layer_workload, model_cost_leader(summary->cost), RUNS_MERGE)
            ? ""
            : " on loraprof's kernels");
    if (merging_saves_little(summary))
        SAY(remark, "makes no practical difference: it saves under %.0f%% of a step.",
            100 * PRACTICAL_MARGIN);
    else if (isinf(tokens.low))
        SAY(remark, "saves no time that can be measured.");
    else if (isinf(tokens.high))
        SAY(remark, "needs at least %s token%s to pay off, if it ever does.",
            units_count(fmax(1, floor(tokens.low))).text, tokens.low >= 2 ? "s" : "");
    else
        SAY(remark, "pays off%s after about %s token%s (%s to %s).",
            summary->way == WAY_LOSSY ? " in time" : "", units_count(ceil(tokens.value)).text,
            tokens.value > 1 ? "s" : "", units_count(floor(tokens.low)).text,
            units_count(ceil(tokens.high)).text);
}

static void say_loss_topics(const struct cost_summary *summary, enum loss_topic first,
                            enum loss_topic second, struct remark *remark)
{
    const struct remark one = loss_say(&summary->loss, summary->group.dtype, first),
                        other = loss_say(&summary->loss, summary->group.dtype, second);
    SAY(remark, "%s%s%s", one.text, *one.text && *other.text ? " " : "", other.text);
}

static void say_loss(const struct cost_summary *summary, struct remark *remark)
{
    SAY(remark, "%s", summary->way == WAY_LOSSY ? "Do not merge. " : "");
    say_loss_topics(summary, LOSS_ADVICE, LOSS_OTHER_WAY, remark);
}

static void say_loss_basis(const struct cost_summary *summary, struct remark *remark)
{
    say_loss_topics(summary, LOSS_MODULES, LOSS_ASSUMPTIONS, remark);
}

static void say_switch(const struct cost_summary *summary, struct remark *remark)
{
    SAY(remark, "Switching between loaded adapters moves no weights");
    if (!isnan(summary->pack_ns))
        SAY(remark, "; packing a new one takes about %s", units_duration(summary->pack_ns).text);
    SAY(remark, ".");
    if (summary->way == WAY_DIRECT)
        SAY(remark, " Once merged, a switch is two merges: %s.",
            units_duration(2 * summary->merge_ns.value).text);
    else if (dtype_is_quantised(summary->group.dtype) && summary->way != WAY_IMPOSSIBLE)
        SAY(remark, " Once merged, each adapter needs its own copy of the weights.");
}

static void say_memory(const struct cost_summary *summary, struct remark *remark)
{
    SAY(remark, "Each adapter takes %s", units_bytes(summary->adapter_bytes).text);
    if (summary->untimed_bytes > 0)
        SAY(remark, ": %s of tensors that are not timed, and %s",
            units_bytes(summary->untimed_bytes).text,
            units_bytes(summary->adapter_bytes - summary->untimed_bytes).text);
    SAY(remark, " in %s, for %s parameters, beside %s of these layers' weights.",
        adapter_dtype_names[summary->group.adapter_dtype], units_count(summary->parameters).text,
        units_bytes(summary->base_bytes).text);
    if (summary->group.adapter_dtype != ADAPTER_F32 &&
        !summary->cost->providers[summary->provider]->linear->has_16_bit_adapters)
        SAY(remark, " %s is timed on a copy in f32, as PEFT makes one.",
            model_cost_where(summary->cost));
}

static void say_rank(const struct cost_summary *summary, struct remark *remark)
{
    if (summary->largest_rank >= 1)
        SAY(remark, "The largest rank under %g%% overhead is an estimated %.0f.",
            100 * summary->overhead_limit, summary->largest_rank);
    else if (!isnan(summary->largest_rank))
        SAY(remark, "No rank is likely to stay under %g%% overhead.",
            100 * summary->overhead_limit);
    if (isnan(summary->probed_overheads[0]))
        return;
    SAY(remark, " In short trials on %s, adapters added", model_cost_where(summary->cost));
    for (size_t i = 0; i < PROBED_RANKS; i++)
        SAY(remark, "%s %.0f%% at%s %zu",
            i == 0                 ? ""
            : i + 1 < PROBED_RANKS ? ","
                                   : " and",
            100 * summary->probed_overheads[i], i == 0 ? " rank" : "", cost_probed_rank(i));
    SAY(remark, ".");
}

struct remark cost_summary_say(const struct cost_summary *summary, enum model_topic topic)
{
    static void (*const writers[TOPIC_COUNT])(const struct cost_summary *, struct remark *) = {
        say_overhead,   say_breakdown, say_merge,  say_loss,
        say_loss_basis, say_switch,    say_memory, say_rank};
    struct remark remark = {""};
    const bool is_on_merging = topic >= TOPIC_MERGE && topic <= TOPIC_SWITCH;
    if (topic == TOPIC_MEMORY || (has_figures(summary) && !(is_on_merging && summary->lacks_merge)))
        writers[topic](summary, &remark);
    return remark;
}

struct remark adapter_subject(const struct model *model, const struct adapter *adapter)
{
    struct remark subject = {""};
    const size_t modules = adapter_totals(adapter).modules;
    if (model->layer_count > 0)
        SAY(&subject, "%s (%s), with ", model->name, model->type);
    SAY(&subject, "the %s adapter %s on %zu module%s", adapter->format, adapter->name, modules,
        plural(modules));
    return subject;
}

struct remark model_cost_types(const struct model_cost *cost, size_t group)
{
    struct remark types = {""};
    EACH_COST_LINE (line, cost, group) {
        const char *const name = layer_type_name(line->type);
        const struct cost_line *first = model_cost_layout(cost, group)->lines;
        while (strcmp(layer_type_name(first->type), name) != 0)
            first++;
        if (first == line)
            SAY(&types, "%s%s", *types.text ? "+" : "", name);
    }
    return types;
}

struct remark model_cost_type_name(const struct model_cost *cost, size_t group)
{
    const size_t choice = model_cost_layout(cost, group)->choice;
    struct remark name = {""};
    SAY(&name, "%s",
        choice == TYPES_AS_STORED ? model_cost_types(cost, group).text : dtype_names[choice]);
    return name;
}

struct remark model_cost_title(const struct model_cost *cost, size_t group)
{
    struct remark title = {""};
    const struct cost_group values = model_cost_group(cost, group);
    const size_t choice = model_cost_layout(cost, group)->choice;
    SAY(&title, "batch %zu, %s", values.batch,
        dtype_choice_is_mix(choice) ? dtype_names[choice] : model_cost_types(cost, group).text);
    if (values.adapter_dtype != ADAPTER_F32 || cost->plan->axes[AXIS_ADAPTER_DTYPE].count > 1)
        SAY(&title, ", %s adapter", adapter_dtype_names[values.adapter_dtype]);
    SAY(&title, ", %s", cache_mode_names[model_cost_cache(cost)]);
    if (values.threads > 1)
        SAY(&title, ", %zu threads", values.threads);
    if (values.rank > 0)
        SAY(&title, ", rank %zu", values.rank);
    return title;
}

static bool names_another(const struct model_cost *cost, const struct cost_line *line,
                          const char *end)
{
    EACH_COST_LINE (other, cost, 0) {
        const size_t length = strlen(other->module);
        if (length >= strlen(end) && strcmp(other->module + length - strlen(end), end) == 0 &&
            strcmp(other->module, line->module) != 0)
            return true;
    }
    return false;
}

const char *model_cost_short_name(const struct model_cost *cost, const struct cost_line *line)
{
    for (const char *end = line->module + strlen(line->module); end > line->module; end--)
        if (*end == '.' && end[1] > '9' && !names_another(cost, line, end))
            return end + 1;
    return line->module;
}

struct remark model_cost_caveats(const struct model_cost *cost)
{
    struct remark caveats = {
        "Attention, norms and sampling are left out, and the weights that are timed are random."};
    bool is_sliced = false, has_experts = false;
    struct provenance all = {.disturbances = 0};
    for (size_t group = 0; group < cost->group_count; group++) {
        EACH_COST_LINE (line, cost, group) {
            is_sliced |=
                model_cost_layout(cost, group)->shapes[line->shape].timed_outputs < line->out;
            has_experts |= line->role == ROLE_EXPERT;
            provenance_add(&all, model_cost_of(cost, group, line)->provenance);
        }
    }
    const char *const kernel = cost->layouts->costs->by_provider[cost->leading].kernel;
    if (model_cost_leader(cost)->is_runtime && cost->finished_groups > 0 && *kernel)
        SAY(&caveats, " The first layer ran on %s.", kernel);
    if (all.has_real_adapter)
        SAY(&caveats, " Each shape ran on the adapter's own tensors for one of its modules.");
    if (all.is_tuned)
        SAY(&caveats, " loraprof's kernels ran on tuned settings (see --untuned).");
    if (cost->model->layer_count == 0)
        SAY(&caveats,
            " Without --model only the adapted layers count, which overstates the overhead.");
    if (is_sliced)
        SAY(&caveats, " The head is timed on a slice, read from memory, and scaled.");
    if (has_experts)
        SAY(&caveats, " Tokens are taken to choose their experts evenly.");
    return caveats;
}
