#include <limits.h>

#include "base/sizes.h"
#include "decoder/decoder.h"
#include "decoder/logits.h"
#include "decoder/quality.h"
#include "decoder/random_weights.h"
#include "support/check.h"
#include "support/plain_decoder.h"

enum { REQUESTS = 3, ROWS = REQUESTS * PLAIN_TOKENS };

/* No size is a whole number of vectors or blocks, and the ranks vary. */
static const struct decoder_spec odd = {
    .hidden = 44,
    .intermediate = 70,
    .blocks = 3,
    .vocabulary = 101,
    .heads = 6,
    .kv_heads = 2,
    .head_dim = 18,
    .adapters = REQUESTS,
    .ranks = {{4, 4, 4}, {0}, {0, 3, 8}, {1, 2, 0}, {5, 4, 17}, {4, 4, 4}, {4, 4, 4}, {2}},
    .rms_norm_eps = 1e-6,
    .rope_theta = 1e4,
};

struct fixture {
    struct arena arena;
    struct decoder_weights weights;
    struct kv_pool pool;
    struct kv_cache cache;
    struct decoder decoder;
};

static struct decoder_threads one_thread(enum loraprof_isa isa)
{
    return (struct decoder_threads){.count = 1, .settings = loraprof_default_settings(isa)};
}

/* Cancels at the report after the last that is left. */
struct countdown {
    int left;
    atomic_bool cancelled;
};

static void count_down(void *context, double fraction)
{
    struct countdown *const countdown = context;
    assert_true(fraction >= 0 && fraction < 1);
    countdown->cancelled = countdown->left-- <= 0;
}

static struct progress_hook cancel_after(int reports)
{
    static struct countdown countdown;
    countdown.left = reports;
    return (struct progress_hook){count_down, &countdown, &countdown.cancelled};
}

static struct weight_source random_source(const struct decoder_spec *spec)
{
    static struct random_weights settings;
    settings = (struct random_weights){5, spec->blocks, 0.3};
    return random_weights_source(&settings);
}

static void fixture_open_from(struct fixture *fixture, const struct decoder_spec *spec,
                              struct weight_source source, struct decoder_threads threads,
                              size_t page_tokens)
{
    struct error error;
    fixture->arena = (struct arena){0};
    for (int pass = 0; pass < 2; pass++) {
        require(pass == 0 || arena_map(&fixture->arena, &error));
        decoder_weights_lay_out(&fixture->weights, spec, ALL_BLOCKS_RESIDENT, &fixture->arena);
        kv_pool_lay_out(&fixture->pool, ROWS, page_tokens, &fixture->arena);
        kv_cache_lay_out(&fixture->cache, &fixture->pool, spec, ALL_BLOCKS_RESIDENT,
                         &fixture->arena);
        decoder_lay_out(&fixture->decoder, decoder_weights_model(&fixture->weights), threads,
                        (struct decoder_limits){ROWS, ROWS, PLAIN_TOKENS}, &fixture->arena);
    }
    require(decoder_weights_load(&fixture->weights, source, cancel_after(INT_MAX), &error));
}

static void fixture_open(struct fixture *fixture, const struct decoder_spec *spec,
                         struct decoder_threads threads, size_t page_tokens)
{
    fixture_open_from(fixture, spec, random_source(spec), threads, page_tokens);
}

static bool run_step(struct fixture *fixture, struct step *step, struct error *error)
{
    decoder_begin(&fixture->decoder, step, &fixture->cache);
    for (size_t block = 0; block < fixture->weights.spec.blocks; block++)
        decoder_block(&fixture->decoder, block);
    return decoder_finish(&fixture->decoder, error);
}

static const uint32_t prompts[REQUESTS][PLAIN_TOKENS] = {
    {7, 0, 100, 3, 3, 58, 21, 96, 15, 16, 42, 7},
    {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12},
    {99, 13, 64, 31, 32, 80, 2, 47, 47, 5, 71, 0},
};

static void keep_logits(const struct fixture *fixture, const struct step *step,
                        struct plain_rows *logits)
{
    const size_t vocabulary = fixture->weights.spec.vocabulary;
    const float *next = decoder_logits(&fixture->decoder);
    for (const struct step_row *row = step->rows; row < step->rows + step->count; row++) {
        if (!row->wants_logits)
            continue;
        for (size_t j = 0; j < vocabulary; j++) {
            logits[row->adapter].at[row->position][j] = (double)next[j];
            assert_true(next[j] <= next[row->next_token]);
        }
        next += vocabulary;
    }
}

/* Request i has adapter i, and gives each step so many tokens. Every third wants no logits. */
static void decode(struct fixture *fixture, const size_t tokens_per_step[REQUESTS], bool is_adapted,
                   struct plain_rows logits[REQUESTS])
{
    struct kv_chain chains[REQUESTS];
    struct step_row rows[ROWS];
    struct error error;
    memset(logits, 0, REQUESTS * sizeof *logits);
    for (size_t i = 0; i < REQUESTS; i++)
        require(kv_pool_admit(&fixture->pool, PLAIN_TOKENS, &chains[i]));
    for (struct step step = {rows, 1, is_adapted}; step.count > 0;) {
        step.count = 0;
        for (uint32_t i = 0; i < REQUESTS; i++) {
            for (size_t n = 0; n < tokens_per_step[i] && chains[i].tokens < PLAIN_TOKENS; n++) {
                const size_t at = chains[i].tokens,
                             slot = kv_pool_append(&fixture->pool, &chains[i]);
                rows[step.count++] =
                    (struct step_row){prompts[i][at], i, at, chains[i].first_page, slot, at % 3, 0};
            }
        }
        require(step.count == 0 || run_step(fixture, &step, &error));
        keep_logits(fixture, &step, logits);
    }
    for (size_t i = 0; i < REQUESTS; i++)
        kv_pool_release(&fixture->pool, &chains[i]);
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
    return dtype_arithmetic(dtype) == ARITHMETIC_F32 ? 5e-5 : dtype == DTYPE_BF16 ? 0.02 : 0.08;
}

static void assert_matches_plain(struct fixture *fixture, double tolerance)
{
    static struct plain_rows adapted[REQUESTS], base[REQUESTS];
    decode(fixture, (size_t[]){1, 5, 12}, true, adapted);
    decode(fixture, (size_t[]){3, 2, 1}, false, base);
    for (int i = 0; i < REQUESTS; i++) {
        struct plain_rows expected = plain_decoder_logits(&fixture->weights, i, prompts[i]);
        assert_near(distance(&adapted[i], &expected), 0, tolerance);
        expected = plain_decoder_logits(&fixture->weights, NO_ADAPTER, prompts[i]);
        assert_near(distance(&base[i], &expected), 0, tolerance);
        assert_true(distance(&adapted[i], &base[i]) > 1);
    }
}

static void check_against_plain(struct decoder_spec spec, enum dtype dtype,
                                struct decoder_threads threads)
{
    struct fixture fixture;
    decoder_spec_set_dtype(&spec, dtype);
    fixture_open(&fixture, &spec, threads, 5);
    assert_matches_plain(&fixture, tolerance_of(dtype));
    arena_unmap(&fixture.arena);
}

TEST(logits_match_a_plain_forward_pass)
{
    struct decoder_spec wide = odd;
    wide.heads = wide.kv_heads = 1;
    wide.head_dim = 128;
    wide.rms_norm_eps = 0.01;
    wide.rope_theta = 50;
    for (enum loraprof_isa isa = 0; isa < LORAPROF_ISA_COUNT; isa++) {
        if (!loraprof_isa_supported(isa))
            continue;
        check_against_plain(wide, DTYPE_F32, one_thread(isa));
        for (enum dtype dtype = 0; dtype < DTYPE_COUNT; dtype++)
            check_against_plain(odd, dtype, one_thread(isa));
    }
}

/* The stored model's weights are multiples of 1/64 from -7/64 to 7/64, exact in every type. */
static int stored_level(size_t block, enum projection projection, size_t row, size_t column)
{
    struct random random = {((block * PROJECTION_COUNT + projection) * 1000 + row) * 1000 + column};
    return (int)random_below(&random, 15) - 7;
}

/* Writes one weight into a zeroed row of blocks, as a GGUF file has them. */
static void store_weight(enum loraprof_dtype dtype, uint8_t *row, size_t column, int level)
{
    const uint16_t f16_scale = 0x2400; /* 1/64 */
    const float value = (float)level / 64;
    const size_t at = column % 32;
    uint8_t *const block = row + column / 32 * (dtype == LORAPROF_Q8_0 ? 34 : 18);
    if (dtype == LORAPROF_F32) {
        memcpy(row + 4 * column, &value, 4);
    } else if (dtype == LORAPROF_BF16_BF16) {
        memcpy(row + 2 * column, (const char *)&value + 2, 2);
    } else {
        memcpy(block, &f16_scale, 2);
        if (dtype == LORAPROF_Q8_0)
            block[2 + at] = (uint8_t)level;
        else
            block[2 + at % 16] |= (uint8_t)((level + 8) << at / 16 * 4);
    }
}

/* `context` is the block that is missing, or NULL. */
static bool read_stored(const void *context, size_t block, enum projection projection,
                        const struct loraprof_weights *weights, float *norm, struct error *error)
{
    static uint8_t rows[sizeof(float) * PLAIN_WIDTH * PLAIN_WIDTH];
    const size_t row_bytes = loraprof_row_bytes(weights->dtype, weights->in);
    if (context && block == *(const size_t *)context)
        return FAIL(error, "block %zu is missing", block);
    memset(rows, 0, sizeof rows);
    for (size_t row = 0; row < weights->out; row++)
        for (size_t k = 0; k < weights->in; k++)
            store_weight(weights->dtype, rows + row * row_bytes, k,
                         stored_level(block, projection, row, k));
    loraprof_weights_pack_blocks(weights, rows);
    for (size_t k = 0; norm && k < weights->in; k++)
        norm[k] = 1 + (float)((k + block) % 3) / 2;
    return true;
}

static bool read_stored_adapter(const void *context, size_t block, enum projection projection,
                                size_t index, struct loraprof_adapter *adapter,
                                enum loraprof_dtype dtype, struct error *error)
{
    (void)context;
    const struct weight_source random = random_source(&odd);
    return random.read_adapter(random.context, block, projection, index, adapter, dtype, error);
}

enum { STORED_TYPES = DTYPE_Q4_0 + 1 }; /* those that store_weight() writes */

static struct decoder_spec with_mixed_types(void)
{
    struct decoder_spec spec = odd;
    spec.hidden = 64;
    spec.intermediate = 96;
    spec.head_dim = 16;
    for (enum projection projection = 0; projection < PROJECTION_COUNT; projection++)
        for (size_t block = 0; block < spec.blocks; block++)
            spec.dtypes[projection][block] = (uint8_t)((projection + block) % STORED_TYPES);
    return spec;
}

TEST(a_source_gives_blocks_of_mixed_types_as_they_are)
{
    static float w[PLAIN_WIDTH * PLAIN_WIDTH];
    const struct decoder_spec spec = with_mixed_types();
    struct fixture fixture;
    fixture_open_from(&fixture, &spec,
                      (struct weight_source){NULL, read_stored, read_stored_adapter},
                      one_thread(loraprof_isa_best()), 5);
    for (enum projection projection = 0; projection < PROJECTION_COUNT; projection++) {
        for (size_t block = 0; block < decoder_spec_blocks(&spec, projection); block++) {
            const struct loraprof_weights *const base =
                &fixture.weights.layers[block][projection].base;
            assert_int_equal(base->dtype, dtype_in_library((projection + block) % STORED_TYPES));
            loraprof_weights_unpack(base, 0, base->out, w);
            for (size_t i = 0; i < base->in * base->out; i++)
                assert_near(64 * w[i], stored_level(block, projection, i / base->in, i % base->in),
                            0);
        }
    }
    assert_matches_plain(&fixture, tolerance_of(DTYPE_Q8_0));
    arena_unmap(&fixture.arena);
}

/* The stored weights are exact, so only the 8-bit activations differ from f32. */
TEST(mixed_types_stream_one_block_at_a_time_and_a_source_may_fail)
{
    const struct decoder_spec spec = with_mixed_types();
    const struct decoder_threads threads = one_thread(loraprof_isa_best());
    struct weight_source source = {NULL, read_stored, read_stored_adapter};
    struct quality quality;
    struct error error;
    require(quality_measure(&spec, source, threads, 1, cancel_after(INT_MAX), &quality, &error));
    assert_true(quality.quantised > 0 && quality.quantised < 1e-3);
    source.context = &(size_t){2};
    assert_false(
        quality_measure(&spec, source, threads, 1, cancel_after(INT_MAX), &quality, &error));
    assert_string_equal(error.message, "block 2 is missing");
}

TEST(two_threads_give_the_same_logits)
{
    static struct topology topology;
    struct error error;
    require(topology_read(&topology, &error));
    if (topology.cpu_count < 2)
        skip();
    struct decoder_threads threads = one_thread(loraprof_isa_best());
    threads.team = team_open(&topology, threads.count = 2, &error);
    require(threads.team);
    check_against_plain(odd, DTYPE_F32, threads);
    team_close(threads.team);
}

TEST(a_request_gives_the_same_logits_alone_as_in_a_mixed_batch)
{
    static struct plain_rows alone[REQUESTS], mixed[REQUESTS];
    struct decoder_spec spec = odd;
    for (enum dtype dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        decoder_spec_set_dtype(&spec, dtype);
        struct fixture small_pages, large_pages;
        fixture_open(&small_pages, &spec, one_thread(loraprof_isa_best()), 1);
        fixture_open(&large_pages, &spec, one_thread(loraprof_isa_best()), 16);
        decode(&large_pages, (size_t[]){0, 1, 0}, true, alone);
        decode(&small_pages, (size_t[]){2, 4, 1}, true, mixed);
        assert_near(distance(&alone[1], &mixed[1]), 0, tolerance_of(dtype));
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
    struct decoder_spec deep = odd;
    struct fixture fixture;
    deep.blocks = 126;
    fixture_open(&fixture, &deep, one_thread(loraprof_isa_best()), 16);
    decode(&fixture, (size_t[]){0, 0, 1}, true, logits);
    assert_near(root_mean_square(fixture.decoder.residual, deep.hidden), 1, 0.6);
    assert_near(root_mean_square(decoder_logits(&fixture.decoder), deep.vocabulary), 1, 0.4);
    arena_unmap(&fixture.arena);
}

TEST(each_block_has_weights_of_its_own_and_adapters_have_their_size)
{
    enum { COUNT = 44 * 70 };
    static float first[COUNT], second[COUNT], scratch[1 << 16];
    struct fixture fixture;
    fixture_open(&fixture, &odd, one_thread(LORAPROF_ISA_SCALAR), 1);
    require(loraprof_merge_scratch_bytes(odd.hidden) <= sizeof scratch);
    const struct decoder_layer layer = fixture.weights.layers[2][PROJECT_GATE],
                               other = fixture.weights.layers[1][PROJECT_GATE];
    loraprof_weights_unpack(&layer.base, 0, odd.intermediate, first);
    loraprof_weights_unpack(&other.base, 0, odd.intermediate, second);
    assert_memory_not_equal(first, second, sizeof first);

    loraprof_merge(&(struct loraprof_context){fixture.decoder.threads.settings, 0, 1, scratch},
                   &layer.base, &layer.adapters[1]);
    loraprof_weights_unpack(&layer.base, 0, odd.intermediate, second);
    for (size_t i = 0; i < COUNT; i++)
        second[i] -= first[i];
    assert_near(root_mean_square(second, COUNT) / root_mean_square(first, COUNT), 0.3, 0.06);
    arena_unmap(&fixture.arena);
}

TEST(a_logit_that_is_not_finite_is_an_error)
{
    struct fixture fixture;
    struct error error;
    fixture_open(&fixture, &odd, one_thread(loraprof_isa_best()), 1);
    fixture.weights.layers[0][PROJECT_GATE].norm[3] = NAN;
    struct step_row row = {.wants_logits = true};
    assert_false(run_step(&fixture, &(struct step){&row, 1, false}, &error));
    assert_contains(error.message, "not finite");
    arena_unmap(&fixture.arena);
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
            decoder_kernels_of(isa)->swiglu(&x, 1, &up);
            assert_near(up, (double)x * sigmoid, 1e-6 * fabs((double)x) * sigmoid + 1e-35);
            decoder_kernels_of(isa)->softmax(pair, 2, 1);
            assert_near(pair[0], sigmoid, 1e-6);
        }
    }
}

TEST(divergence_grows_as_the_type_narrows)
{
    assert_near(logits_divergence((float[]){5, 5}, (float[]){0, logf(3)}, 2),
                0.5 * log(0.5 / 0.25) + 0.5 * log(0.5 / 0.75), 1e-7);
    static const double ranges[DTYPE_COUNT][2] = {
        [DTYPE_F32] = {0, 1e-10},    [DTYPE_F16] = {1e-9, 1e-6},  [DTYPE_BF16] = {1e-6, 2e-4},
        [DTYPE_Q8_0] = {2e-5, 3e-3}, [DTYPE_Q6_K] = {2e-4, 0.01}, [DTYPE_Q5_K] = {5e-4, 0.05},
        [DTYPE_Q5_0] = {5e-4, 0.05}, [DTYPE_Q5_1] = {5e-4, 0.05}, [DTYPE_Q4_K] = {2e-3, 0.3},
        [DTYPE_Q4_0] = {3e-3, 0.3},  [DTYPE_Q4_1] = {2e-3, 0.3},  [DTYPE_NF4] = {2e-3, 0.3}};
    const struct decoder_threads threads = one_thread(loraprof_isa_best());
    struct decoder_spec spec = odd;
    struct quality quality;
    struct error error = {""};
    for (enum dtype dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        decoder_spec_set_dtype(&spec, dtype);
        const double *const range = ranges[dtype];
        require(quality_measure(&spec, random_source(&spec), threads, 5, cancel_after(INT_MAX),
                                &quality, &error));
        assert_near(quality.quantised, (range[0] + range[1]) / 2, (range[1] - range[0]) / 2);
        assert_near(quality.merged, (range[0] + range[1]) / 2, (range[1] - range[0]) / 2);
    }
    assert_false(
        quality_measure(&odd, random_source(&odd), threads, 5, cancel_after(30), &quality, &error));
    assert_string_equal(error.message, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(logits_match_a_plain_forward_pass),
        cmocka_unit_test(a_source_gives_blocks_of_mixed_types_as_they_are),
        cmocka_unit_test(mixed_types_stream_one_block_at_a_time_and_a_source_may_fail),
        cmocka_unit_test(two_threads_give_the_same_logits),
        cmocka_unit_test(a_request_gives_the_same_logits_alone_as_in_a_mixed_batch),
        cmocka_unit_test(activations_stay_near_one_through_a_deep_model),
        cmocka_unit_test(each_block_has_weights_of_its_own_and_adapters_have_their_size),
        cmocka_unit_test(a_logit_that_is_not_finite_is_an_error),
        cmocka_unit_test(the_gate_and_the_softmax_hold_at_the_extremes),
        cmocka_unit_test(divergence_grows_as_the_type_narrows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
