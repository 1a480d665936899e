#include "features/load/load_plan.h"

#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "features/load/decoder_target.h"
#include "features/load/server/target.h"
#include "workloads/merge_loss.h"

enum {
    DEFAULT_CONCURRENCY = 8,
    REQUESTS_PER_CLIENT = 2,
    RATE_CONCURRENCY = 64,
    RATE_REQUESTS = 16,
    CONVOY_SHORT_REQUESTS = 100,
    SHORT_PER_LONG_REQUEST = 10,
    LONG_PROMPT_FACTOR = 64,
    LONG_OUTPUT_FACTOR = 8,
    RETRY_REQUESTS_FACTOR = 4,

    /* For a server. */
    LEAST_RATE_TURN = 8,
    RATE_TURN_SECONDS = 2,
    MOST_ROUNDS = 2000,
    MOST_WATCHED_ROUNDS = 100000,
};

/* In the order of nesting: the last one varies fastest. */
enum sweep_axis {
    BY_DTYPE,
    BY_ADAPTER_DTYPE,
    BY_RANK,
    BY_THREADS,
    BY_ADAPTERS,
    BY_PAGE,
    BY_CONCURRENCY,
    SWEEP_AXES,
};

void load_choices_free(struct load_choices *choices)
{
    free(choices->concurrency.values);
    free(choices->page_tokens.values);
    *choices = (struct load_choices){0};
}

static bool has_server(const struct load_plan *plan)
{
    return plan->choices->url.base[0] != '\0';
}

static size_t or_else(size_t chosen, size_t otherwise)
{
    return chosen > 0 ? chosen : otherwise;
}

/* The counts of --adapters are sides of one load; with --convoy, each is a load of its own. */
static struct axis axis_of(const struct load_plan *plan, enum sweep_axis name)
{
    const struct load_choices *const choices = plan->choices;
    const struct axis *const axes = plan->cases->axes, none = {NULL, 0};
    const bool has_own_ranks = plan->adapter->module_count > 0 && !choices->rank_given;
    const struct axis all[SWEEP_AXES] = {
        [BY_DTYPE] = axes[AXIS_DTYPE],
        [BY_ADAPTER_DTYPE] = axes[AXIS_ADAPTER_DTYPE],
        [BY_RANK] = has_own_ranks ? none : axes[AXIS_RANK],
        [BY_THREADS] = axes[AXIS_THREADS],
        [BY_ADAPTERS] = choices->convoy ? axes[AXIS_ADAPTERS] : none,
        [BY_PAGE] = choices->page_tokens,
        [BY_CONCURRENCY] = choices->concurrency,
    };
    return all[name];
}

static size_t combinations_from(const struct load_plan *plan, enum sweep_axis first)
{
    size_t count = 1;
    for (enum sweep_axis name = first; name < SWEEP_AXES; name++)
        count = size_multiply(count, or_else(axis_of(plan, name).count, 1));
    return count;
}

size_t load_plan_count(const struct load_plan *plan)
{
    return combinations_from(plan, BY_DTYPE);
}

/* 0 on an axis with no values. */
static size_t value_at(const struct load_plan *plan, enum sweep_axis name, size_t index)
{
    const struct axis axis = axis_of(plan, name);
    return axis.count > 0 ? axis.values[index / combinations_from(plan, name + 1) % axis.count] : 0;
}

/* PROJECTION_COUNT for a module that the decoder does not have. */
static enum projection projection_of(const struct adapter_module *module)
{
    return module->layer == ADAPTER_NO_LAYER ? PROJECTION_COUNT : projection_named(module->module);
}

static void adapt(const struct adapter *adapter, size_t rank, struct decoder_spec *decoder)
{
    for (enum projection projection = 0; adapter->module_count == 0 && projection < PROJECT_HEAD;
         projection++)
        decoder_spec_adapt(decoder, projection, rank, decoder->blocks);
    for (size_t i = 0; i < adapter->module_count; i++) {
        const struct adapter_module *const module = &adapter->modules[i];
        if (projection_of(module) < PROJECTION_COUNT)
            decoder_spec_adapt(decoder, projection_of(module), or_else(rank, module->rank),
                               module->count);
    }
}

static struct request_group convoy_before(struct request_group shorts, struct request_group chosen)
{
    return (struct request_group){
        or_else(chosen.count, size_divide_up(shorts.count, SHORT_PER_LONG_REQUEST)),
        or_else(chosen.prompt_tokens,
                size_min(LONG_PROMPT_FACTOR * shorts.prompt_tokens, MAX_TOKENS)),
        or_else(chosen.output_tokens,
                size_min(LONG_OUTPUT_FACTOR * shorts.output_tokens, MAX_TOKENS)),
    };
}

/* Each token but a request's first is a sample of the inter-token latency. */
static size_t requests_for_p99(const struct load_plan *plan)
{
    const size_t gaps = plan->choices->requests.output_tokens - 1;
    return plan->cases->rules.limits.p99_ns > 0 && gaps > 0 ? size_divide_up(P99_SAMPLES, gaps) : 0;
}

static struct traffic traffic_of(const struct load_plan *plan, size_t concurrency)
{
    const struct load_choices *const choices = plan->choices;
    const bool has_rate = choices->rate > 0;
    struct traffic traffic = {
        choices->requests,
        .concurrency = or_else(concurrency, has_rate ? RATE_CONCURRENCY : DEFAULT_CONCURRENCY),
        .rate = choices->rate,
        .fixed_lengths = choices->fixed_lengths || choices->convoy,
        .skewed = plan->cases->details.skewed,
        .seed = plan->cases->seed,
    };
    const size_t default_count =
        size_max(has_rate ? RATE_REQUESTS : REQUESTS_PER_CLIENT * traffic.concurrency,
                 requests_for_p99(plan));
    traffic.requests.count =
        or_else(traffic.requests.count, choices->convoy ? CONVOY_SHORT_REQUESTS : default_count);
    if (choices->convoy)
        traffic.convoy = convoy_before(traffic.requests, choices->long_requests);
    return traffic;
}

static void add_sides(const struct load_plan *plan, size_t index, struct load_spec *spec)
{
    const struct axis *const counts = &plan->cases->axes[AXIS_ADAPTERS];
    const size_t with_convoy = value_at(plan, BY_ADAPTERS, index);
    spec->side_count = with_convoy > 0 ? 2 : counts->count + 1;
    for (size_t i = 0; i < spec->side_count; i++) {
        spec->adapters[i] = or_else(with_convoy, i < counts->count ? counts->values[i] : 0);
        spec->decoder.adapters = size_max(spec->decoder.adapters, spec->adapters[i]);
    }
}

/* Requests of one length make every round the same, so that a load can end after any. */
static void supply_rounds(const struct load_plan *plan, struct load_spec *spec)
{
    struct traffic *const traffic = &spec->traffic;
    const size_t rounds = spec->server.watches ? MOST_WATCHED_ROUNDS : MOST_ROUNDS;
    traffic->requests.count =
        traffic->turn_requests * size_min(rounds, MAX_REQUESTS / traffic->turn_requests);
    traffic->fixed_lengths = true;
    spec->longest_ns = spec->server.watches ? 0 : plan->cases->rules.max_ns;
    spec->limits = plan->cases->rules.limits;
}

static void copy_word(struct path *copy, const char *word)
{
    text_copy(copy->text, sizeof copy->text, word ? word : "");
}

static void aim_at_server(const struct load_plan *plan, size_t index, struct load_spec *spec)
{
    const struct load_choices *const choices = plan->choices;
    struct traffic *const traffic = &spec->traffic;
    spec->target = &server_target;
    spec->server = (struct server_spec){choices->url, .timeout_ns = choices->timeout_ns,
                                        .watches = choices->watches};
    text_copy(spec->server.model, sizeof spec->server.model,
              choices->served_model ? choices->served_model : "");
    text_copy(spec->server.adapters, sizeof spec->server.adapters,
              choices->served_adapters ? choices->served_adapters : "");
    copy_word(&spec->names.model, plan->words->model);
    copy_word(&spec->names.adapter, plan->words->adapter);
    copy_word(&spec->names.targets, plan->words->targets);
    spec->names.rank = plan->words->rank;
    spec->names.has_dtype = choices->dtype_given;
    spec->compares_with_decoder = index == 0 && !choices->convoy && !choices->watches;

    traffic->rotates_adapters = !traffic->skewed;
    traffic->turn_requests =
        traffic->rate > 0
            ? size_min(size_max(LEAST_RATE_TURN, (size_t)(RATE_TURN_SECONDS * traffic->rate)),
                       MAX_CONCURRENCY)
            : traffic->concurrency;
    if (choices->requests.count == 0 && !choices->convoy)
        supply_rounds(plan, spec);
}

void load_plan_spec(const struct load_plan *plan, size_t index, struct load_spec *spec)
{
    const struct load_choices *const choices = plan->choices;
    const size_t page_tokens = value_at(plan, BY_PAGE, index);
    const double adapter_size = plan->cases->details.adapter_size;
    struct error checked_before;
    *spec = (struct load_spec){
        .target = &decoder_target,
        .decoder.adapter_dtype = (enum adapter_dtype)value_at(plan, BY_ADAPTER_DTYPE, index),
        .dtype = value_at(plan, BY_DTYPE, index),
        .has_stored_types = plan->cases->has_stored_types,
        .adapter_size = adapter_size > 0 ? adapter_size : ASSUMED_ADAPTER_SIZE,
        .traffic = traffic_of(plan, value_at(plan, BY_CONCURRENCY, index)),
        .threads = value_at(plan, BY_THREADS, index),
        .isa = plan->cases->selection.isa,
        .with_quality = choices->quality && index % combinations_from(plan, BY_THREADS) == 0,
    };
    add_sides(plan, index, spec);
    if (has_server(plan)) {
        aim_at_server(plan, index, spec);
        return;
    }
    text_copy(spec->model, sizeof spec->model, plan->model->name);
    decoder_spec_set_model(&spec->decoder, plan->model, &checked_before);
    decoder_spec_set_types(&spec->decoder, plan_type_choice(plan->cases, spec->dtype), plan->model);
    if (spec->with_quality && *plan->model->weights.text)
        spec->names = (struct model_names){
            plan->model->weights,
            plan->adapter->has_tensors && !choices->rank_given ? plan->adapter->file
                                                               : (struct path){""},
            .alpha = plan->words->alpha, .rslora = plan->words->rslora};
    adapt(plan->adapter, value_at(plan, BY_RANK, index), &spec->decoder);

    const size_t pages = or_else(size_divide_up(choices->kv_tokens, or_else(page_tokens, 1)),
                                 traffic_pages(&spec->traffic, page_tokens));
    spec->batching =
        (struct scheduler_limits){choices->chunk_tokens, page_tokens, size_min(pages, UINT32_MAX)};
}

bool load_plan_retry(const struct load_plan *plan, size_t index, const struct budgets *budgets,
                     const struct load_result *result, struct load_spec *longer)
{
    struct load_choices choices = *plan->choices;
    if (choices.requests.count > 0 || has_server(plan) || !load_needs_more(budgets, result))
        return false;
    choices.requests.count = RETRY_REQUESTS_FACTOR * result->spec.traffic.requests.count;
    load_plan_spec(
        &(struct load_plan){&choices, plan->cases, plan->model, plan->adapter, plan->words}, index,
        longer);
    return true;
}

static bool check_choices(const struct load_plan *plan, struct error *error)
{
    const struct load_choices *const choices = plan->choices;
    const struct request_group convoy = choices->long_requests;
    if (!choices->convoy && (convoy.count || convoy.prompt_tokens || convoy.output_tokens))
        return FAIL(error, "long requests are part of the convoy test: add --convoy");
    if (!choices->convoy && plan->cases->axes[AXIS_ADAPTERS].count >= MAX_SIDES)
        return FAIL(error, "--adapters takes %d numbers at most here: shorten the list",
                    MAX_SIDES - 1);
    return load_plan_count(plan) <= MAX_PLAN_CASES ||
           FAIL(error, "the lists combine into more than %d loads: shorten them", MAX_PLAN_CASES);
}

static bool check_server(const struct load_plan *plan, struct error *error)
{
    const struct load_choices *const choices = plan->choices;
    if (combinations_from(plan, BY_DTYPE) > combinations_from(plan, BY_ADAPTERS))
        return FAIL(
            error,
            "with --url, --dtype, --rank and --threads describe the server: give each one value");
    if (choices->served_model && strlen(choices->served_model) >= SERVED_NAME_SIZE)
        return FAIL(error, "--served-model takes %d characters at most", SERVED_NAME_SIZE - 1);
    if (choices->served_adapters && strlen(choices->served_adapters) >= SERVED_LIST_SIZE)
        return FAIL(
            error,
            "--served-adapters takes %d characters at most: name fewer, or drop it to use them all",
            SERVED_LIST_SIZE - 1);
    return !choices->watches ||
           (load_plan_count(plan) == 1 && !choices->convoy && choices->requests.count == 0) ||
           FAIL(error, "--watch keeps one load running: give --concurrency one value, and drop "
                       "--requests and --convoy");
}

bool load_plan_check(const struct load_plan *plan, struct error *error)
{
    struct load_spec spec;
    if (has_server(plan))
        return check_choices(plan, error) && check_server(plan, error);
    if (plan->model->layer_count == 0)
        return FAIL(error, "an adapter's files do not give the whole model: add --model");
    if (!decoder_spec_set_model(&spec.decoder, plan->model, error) || !check_choices(plan, error))
        return false;
    for (size_t i = 0; i < combinations_from(plan, BY_PAGE); i++) {
        load_plan_spec(plan, i, &spec);
        const size_t context = traffic_context(&spec.traffic);
        if (decoder_spec_highest_rank(&spec.decoder) == 0)
            return FAIL(error, "%s adapts no projection of %s: choose another, or use --targets",
                        plan->adapter->name, plan->model->name);
        if (spec.batching.pool_pages * spec.batching.page_tokens < context)
            return FAIL(error, "a request may take %zu tokens: raise --kv-tokens to that at least",
                        context);
    }
    return true;
}
