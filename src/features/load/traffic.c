#include "features/load/traffic.h"

#include "base/clock.h"
#include "base/random.h"
#include "base/sizes.h"
#include "workloads/operands/adapter_mix.h"

enum stream { STREAM_PROMPTS, STREAM_OUTPUTS, STREAM_ARRIVALS, STREAM_TOKENS };

static struct random random_for(const struct traffic *traffic, uint64_t stream)
{
    struct random random = {traffic->seed};
    random.state = random_next(&random) ^ stream;
    return (struct random){random_next(&random)};
}

static size_t spread_of(const struct traffic *traffic, size_t mean)
{
    return traffic->fixed_lengths || traffic->requests.count == 1 ? 0 : mean / 2;
}

/* Lengths are drawn in pairs around the mean, which keeps the mean exact, and are shuffled. */
static void draw_lengths(const struct traffic *traffic, enum stream stream, size_t mean,
                         uint32_t *lengths)
{
    struct random random = random_for(traffic, stream);
    const size_t count = traffic->requests.count, spread = spread_of(traffic, mean);
    size_t length = mean;
    for (size_t i = 0; i < count; i++) {
        if (i % 2)
            length = 2 * mean - length;
        else
            length = i + 1 == count ? mean : mean - spread + random_below(&random, 2 * spread + 1);
        const size_t place = random_below(&random, i + 1);
        lengths[i] = lengths[place];
        lengths[place] = (uint32_t)length;
    }
}

static double draw_gap(struct random *random)
{
    return -log1p(-random_unit(random));
}

/* Poisson arrivals, stretched so that their mean gap is exact. The first is due at once. */
static void draw_arrivals(const struct traffic *traffic, struct request *requests)
{
    const size_t count = traffic->requests.count;
    const double span_ns = (double)(count - 1) / traffic->rate * NS_PER_S;
    struct random random = random_for(traffic, STREAM_ARRIVALS), again = random;
    double total = 0, so_far = 0;
    for (size_t i = 1; i < count; i++)
        total += draw_gap(&random);
    for (size_t i = 1; i < count; i++) {
        so_far += draw_gap(&again);
        requests[i].arrival_ns = llround(so_far / total * span_ns);
    }
}

/* Returns how many adapters are used. */
static size_t draw_adapters(const struct traffic *traffic, struct request *requests, size_t count,
                            uint32_t *scratch)
{
    for (size_t i = 0; traffic->rotates_adapters && i < count; i++)
        requests[i].adapter = (uint32_t)(i % traffic->adapters);
    if (traffic->rotates_adapters)
        return size_min(count, traffic->adapters);
    const struct problem problem = {.batch = count,
                                    .adapters = traffic->adapters,
                                    .seed = traffic->seed,
                                    .details.skewed = traffic->skewed};
    struct adapter_mix choices;
    adapter_mix_share_out(&problem, &choices);
    adapter_mix_shuffle(&problem, &choices, scratch, scratch + count);
    for (size_t i = 0; i < count; i++)
        requests[i].adapter = scratch[i];
    return choices.used;
}

void traffic_lay_out(const struct traffic *traffic, struct requests *requests, struct arena *arena)
{
    *requests = (struct requests){0};
    requests->all = arena_take(arena, traffic_count(traffic), sizeof(struct request));
    requests->scratch = arena_take(arena, 2 * traffic_count(traffic), sizeof(uint32_t));
}

void traffic_make(const struct traffic *traffic, struct requests *requests)
{
    const struct request_group convoy = traffic->convoy, group = traffic->requests;
    struct request *const own = requests->all + convoy.count;
    uint32_t *const prompts = requests->scratch, *const outputs = prompts + group.count;
    for (size_t i = 0; i < convoy.count; i++)
        requests->all[i] = (struct request){(uint32_t)i, (uint32_t)convoy.prompt_tokens,
                                            (uint32_t)convoy.output_tokens, 0, 0};
    draw_lengths(traffic, STREAM_PROMPTS, group.prompt_tokens, prompts);
    draw_lengths(traffic, STREAM_OUTPUTS, group.output_tokens, outputs);
    for (size_t i = 0; i < group.count; i++)
        own[i] = (struct request){(uint32_t)(convoy.count + i), prompts[i], outputs[i], 0, 0};
    if (traffic->rate > 0)
        draw_arrivals(traffic, own);
    if (traffic->adapters > 0)
        requests->adapters_used =
            size_max(draw_adapters(traffic, own, group.count, requests->scratch),
                     draw_adapters(traffic, requests->all, convoy.count, requests->scratch));
}

uint32_t traffic_prompt_token(const struct traffic *traffic, size_t request, size_t position,
                              size_t vocabulary)
{
    struct random random = random_for(traffic, STREAM_TOKENS + request * 2 * MAX_TOKENS + position);
    return (uint32_t)random_below(&random, vocabulary);
}

size_t traffic_most_in_flight(const struct traffic *traffic)
{
    return traffic->convoy.count + size_min(traffic->concurrency, traffic->requests.count);
}

/* In the KV cache, which never gets a request's last token. */
static size_t longest_request(const struct traffic *traffic)
{
    const size_t prompt = traffic->requests.prompt_tokens, output = traffic->requests.output_tokens;
    return prompt + spread_of(traffic, prompt) + output + spread_of(traffic, output) - 1;
}

static size_t convoy_request(const struct traffic *traffic)
{
    const struct request_group convoy = traffic->convoy;
    return convoy.count > 0 ? convoy.prompt_tokens + convoy.output_tokens - 1 : 0;
}

size_t traffic_context(const struct traffic *traffic)
{
    return size_max(longest_request(traffic), convoy_request(traffic));
}

size_t traffic_pages(const struct traffic *traffic, size_t page_tokens)
{
    const size_t long_ones = traffic->convoy.count;
    return long_ones * size_divide_up(convoy_request(traffic), page_tokens) +
           (traffic_most_in_flight(traffic) - long_ones) *
               size_divide_up(longest_request(traffic), page_tokens);
}

static size_t group_tokens(struct request_group group)
{
    return group.count * (group.prompt_tokens + group.output_tokens);
}

size_t traffic_tokens(const struct traffic *traffic)
{
    return group_tokens(traffic->convoy) + group_tokens(traffic->requests);
}
