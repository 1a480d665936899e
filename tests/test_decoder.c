#include "base/sizes.h"
#include "decoder/decoder.h"
#include "decoder/quality.h"
#include "support/check.h"
#include "support/plain_decoder.h"

enum { REQUESTS = 3, ROWS = REQUESTS * PLAIN_TOKENS };

/* No size is a whole number of vectors or blocks, and the ranks vary. */
static const struct network_spec odd = {
    .hidden = 44,
    .intermediate = 70,
    .blocks = 3,
    .vocabulary = 101,
    .heads = 6,
    .kv_heads = 2,
    .head_dim = 18,
    .adapters = REQUESTS,
    .ranks = {{4, 4, 4}, {0}, {0, 3, 8}, {1, 2, 0}, {5, 4, 17}, {4, 4, 4}, {4, 4, 4}, {2}},
    .adapter_size = 0.3,
    .seed = 5,
};

struct host {
    struct arena arena;
    struct network network;
    struct kv_pool pool;
    struct kv_cache cache;
    struct decoder decoder;
};

static struct projector alone_on(enum loraprof_isa isa)
{
    return (struct projector){.threads = 1, .settings = loraprof_default_settings(isa)};
}

static void host_open(struct host *host, const struct network_spec *net, struct projector group,
                      size_t page_tokens)
{
    struct error error;
    host->arena = (struct arena){0};
    for (int pass = 0; pass < 2; pass++) {
        require(pass == 0 || arena_map(&host->arena, &error));
        network_lay_out(&host->network, net, net->blocks, &host->arena);
        kv_pool_lay_out(&host->pool, ROWS, page_tokens, &host->arena);
        kv_cache_lay_out(&host->cache, &host->pool, net, net->blocks, &host->arena);
        decoder_lay_out(&host->decoder, &host->network, group,
                        (struct decoder_limits){ROWS, ROWS, PLAIN_TOKENS}, &host->arena);
    }
    for (enum projection projection = 0; projection < PROJECTION_COUNT; projection++) {
        for (size_t block = 0; block < network_spec_count(net, projection); block++) {
            network_fill_weights(&host->network, block, projection);
            for (size_t i = 0; i < net->adapters; i++)
                network_fill_adapter(&host->network, block, projection, i);
        }
    }
}

static bool run_step(struct host *host, struct step *step, struct error *error)
{
    decoder_begin(&host->decoder, step, &host->cache);
    for (size_t block = 0; block < host->network.spec.blocks; block++)
        decoder_block(&host->decoder, block);
    return decoder_finish(&host->decoder, error);
}

static const uint32_t prompts[REQUESTS][PLAIN_TOKENS] = {
    {7, 0, 100, 3, 3, 58, 21, 96, 15, 16, 42, 7},
    {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12},
    {99, 13, 64, 31, 32, 80, 2, 47, 47, 5, 71, 0},
};

static void keep_logits(const struct host *host, const struct step *step, struct plain_rows *logits)
{
    const size_t vocabulary = host->network.spec.vocabulary;
    const float *answer = decoder_logits(&host->decoder);
    for (const struct step_row *row = step->rows; row < step->rows + step->count; row++) {
        if (!row->wants_logits)
            continue;
        for (size_t j = 0; j < vocabulary; j++) {
            logits[row->adapter].at[row->position][j] = (double)answer[j];
            assert_true(answer[j] <= answer[row->next_token]);
        }
        answer += vocabulary;
    }
}

/* Request i has adapter i, and gives each step so many tokens. Every third wants no logits. */
static void decode(struct host *host, const size_t paces[REQUESTS], bool is_adapted,
                   struct plain_rows logits[REQUESTS])
{
    struct kv_chain chains[REQUESTS];
    struct step_row rows[ROWS];
    struct error error;
    memset(logits, 0, REQUESTS * sizeof *logits);
    for (size_t i = 0; i < REQUESTS; i++)
        require(kv_pool_admit(&host->pool, PLAIN_TOKENS, &chains[i]));
    for (struct step step = {rows, 1, is_adapted}; step.count > 0;) {
        step.count = 0;
        for (uint32_t i = 0; i < REQUESTS; i++) {
            for (size_t n = 0; n < paces[i] && chains[i].tokens < PLAIN_TOKENS; n++) {
                const size_t at = chains[i].tokens, slot = kv_pool_append(&host->pool, &chains[i]);
                rows[step.count++] =
                    (struct step_row){prompts[i][at], i, at, chains[i].first_page, slot, at % 3, 0};
            }
        }
        require(step.count == 0 || run_step(host, &step, &error));
        keep_logits(host, &step, logits);
    }
    for (size_t i = 0; i < REQUESTS; i++)
        kv_pool_release(&host->pool, &chains[i]);
}

static double distance(const struct plain_rows *a, const struct plain_rows *b)
{
    double largest = 0;
    for (size_t t = 0; t < PLAIN_TOKENS; t++)
        for (size_t j = 0; t % 3 && j < PLAIN_WIDTH; j++)
            largest = fmax(largest, fabs(a->at[t][j] - b->at[t][j]));
    return largest;
}

/* Logits have a variance of 1. An activation at the edge of an 8-bit step may round either way. */
static double tolerance_of(enum dtype dtype)
{
    return dtype_is_quantised(dtype) ? 0.08 : 5e-5;
}

static void check_against_plain(const struct network_spec *net, struct projector group)
{
    static struct plain_rows adapted[REQUESTS], base[REQUESTS];
    struct host host;
    host_open(&host, net, group, 5);
    decode(&host, (size_t[]){1, 5, 12}, true, adapted);
    decode(&host, (size_t[]){3, 2, 1}, false, base);
    for (int i = 0; i < REQUESTS; i++) {
        struct plain_rows expected = plain_decoder_logits(&host.network, i, prompts[i]);
        assert_near(distance(&adapted[i], &expected), 0, tolerance_of(net->dtype));
        expected = plain_decoder_logits(&host.network, NO_ADAPTER, prompts[i]);
        assert_near(distance(&base[i], &expected), 0, tolerance_of(net->dtype));
        assert_true(distance(&adapted[i], &base[i]) > 1);
    }
    arena_unmap(&host.arena);
}

TEST(logits_match_a_plain_forward_pass)
{
    struct network_spec wide = odd, net = odd;
    wide.heads = wide.kv_heads = 1;
    wide.head_dim = 128;
    for (enum loraprof_isa isa = 0; isa < LORAPROF_ISA_COUNT; isa++) {
        if (!loraprof_isa_supported(isa))
            continue;
        check_against_plain(&wide, alone_on(isa));
        for (net.dtype = 0; net.dtype < DTYPE_COUNT; net.dtype++)
            check_against_plain(&net, alone_on(isa));
    }
}

TEST(a_team_gives_the_same_logits)
{
    static struct topology topology;
    struct error error;
    require(topology_read(&topology, &error));
    if (topology.cpu_count < 2)
        skip();
    struct projector group = alone_on(loraprof_isa_best());
    group.team = team_open(&topology, group.threads = 2, &error);
    require(group.team);
    check_against_plain(&odd, group);
    team_close(group.team);
}

TEST(a_request_gives_the_same_logits_alone_as_in_a_mixed_batch)
{
    static struct plain_rows alone[REQUESTS], mixed[REQUESTS];
    struct network_spec net = odd;
    for (net.dtype = 0; net.dtype < DTYPE_COUNT; net.dtype++) {
        struct host small_pages, large_pages;
        host_open(&small_pages, &net, alone_on(loraprof_isa_best()), 1);
        host_open(&large_pages, &net, alone_on(loraprof_isa_best()), 16);
        decode(&large_pages, (size_t[]){0, 1, 0}, true, alone);
        decode(&small_pages, (size_t[]){2, 4, 1}, true, mixed);
        assert_near(distance(&alone[1], &mixed[1]), 0, tolerance_of(net.dtype));
        arena_unmap(&small_pages.arena);
        arena_unmap(&large_pages.arena);
    }
}

static double root_mean_square(const float *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (double)(values[i] * values[i]);
    return sqrt(sum / (double)count);
}

TEST(activations_stay_near_one_through_a_deep_model)
{
    static struct plain_rows logits[REQUESTS];
    struct network_spec deep = odd;
    struct host host;
    deep.blocks = 126;
    host_open(&host, &deep, alone_on(loraprof_isa_best()), 16);
    decode(&host, (size_t[]){0, 0, 1}, true, logits);
    assert_near(root_mean_square(host.decoder.stream, deep.hidden), 1, 0.6);
    assert_near(root_mean_square(decoder_logits(&host.decoder), deep.vocabulary), 1, 0.4);
    arena_unmap(&host.arena);
}

TEST(each_block_has_weights_of_its_own_and_adapters_have_their_size)
{
    enum { COUNT = 44 * 70 };
    static float first[COUNT], second[COUNT], scratch[1 << 16];
    struct host host;
    host_open(&host, &odd, alone_on(LORAPROF_ISA_SCALAR), 1);
    require(loraprof_merge_scratch_bytes(odd.hidden) <= sizeof scratch);
    const struct network_layer layer = network_layer(&host.network, 2, PROJECT_GATE),
                               other = network_layer(&host.network, 1, PROJECT_GATE);
    loraprof_weights_unpack(&layer.weights, 0, odd.intermediate, first);
    loraprof_weights_unpack(&other.weights, 0, odd.intermediate, second);
    assert_memory_not_equal(first, second, sizeof first);

    loraprof_merge(&(struct loraprof_context){host.decoder.projector.settings, 0, 1, scratch},
                   &layer.weights, &layer.adapters[1]);
    loraprof_weights_unpack(&layer.weights, 0, odd.intermediate, second);
    for (size_t i = 0; i < COUNT; i++)
        second[i] -= first[i];
    assert_near(root_mean_square(second, COUNT) / root_mean_square(first, COUNT), 0.3, 0.06);
    arena_unmap(&host.arena);
}

TEST(a_logit_that_is_not_finite_is_an_error)
{
    struct host host;
    struct error error;
    host_open(&host, &odd, alone_on(loraprof_isa_best()), 1);
    host.network.parts[PROJECT_GATE].gains[3] = NAN;
    struct step_row row = {.wants_logits = true};
    assert_false(run_step(&host, &(struct step){&row, 1, false}, &error));
    assert_contains(error.message, "not finite");
    arena_unmap(&host.arena);
}

TEST(the_gate_and_the_softmax_hold_at_the_extremes)
{
    for (enum loraprof_isa isa = 0; isa < LORAPROF_ISA_COUNT; isa++) {
        if (!loraprof_isa_supported(isa))
            continue;
        for (int tenths = -1200; tenths <= 1200; tenths += 7) {
            const float x = (float)tenths / 10;
            const double sigmoid = 1 / (1 + exp(-(double)x));
            float up = 1, pair[] = {x + 1, 1};
            vectors_of(isa)->gate(&x, 1, &up);
            assert_near(up, (double)x * sigmoid, 1e-6 * fabs((double)x) * sigmoid + 1e-35);
            vectors_of(isa)->softmax(pair, 2, 1);
            assert_near(pair[0], sigmoid, 1e-6);
        }
    }
}

static bool count_down(void *left, double fraction)
{
    assert_true(fraction >= 0 && fraction < 1);
    return (*(int *)left)-- > 0;
}

TEST(divergence_grows_as_the_type_narrows)
{
    assert_near(quality_divergence((float[]){5, 5}, (float[]){0, logf(3)}, 2),
                0.5 * log(0.5 / 0.25) + 0.5 * log(0.5 / 0.75), 1e-7);
    static const double ranges[DTYPE_COUNT][2] = {
        {0, 1e-10}, {1e-6, 1e-4}, {2e-5, 3e-3}, {3e-3, 0.3}};
    const struct projector group = alone_on(loraprof_isa_best());
    struct network_spec net = odd;
    struct quality quality;
    struct error error;
    for (net.dtype = 0; net.dtype < DTYPE_COUNT; net.dtype++) {
        const double *const range = ranges[net.dtype];
        require(quality_measure(&net, group, (struct progress_hook){count_down, &(int){1000}},
                                &quality, &error));
        assert_near(quality.rounded, (range[0] + range[1]) / 2, (range[1] - range[0]) / 2);
        assert_near(quality.merged, (range[0] + range[1]) / 2, (range[1] - range[0]) / 2);
    }
    assert_false(quality_measure(&odd, group, (struct progress_hook){count_down, &(int){30}},
                                 &quality, &error));
    assert_string_equal(error.message, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(logits_match_a_plain_forward_pass),
        cmocka_unit_test(a_team_gives_the_same_logits),
        cmocka_unit_test(a_request_gives_the_same_logits_alone_as_in_a_mixed_batch),
        cmocka_unit_test(activations_stay_near_one_through_a_deep_model),
        cmocka_unit_test(each_block_has_weights_of_its_own_and_adapters_have_their_size),
        cmocka_unit_test(a_logit_that_is_not_finite_is_an_error),
        cmocka_unit_test(the_gate_and_the_softmax_hold_at_the_extremes),
        cmocka_unit_test(divergence_grows_as_the_type_narrows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
