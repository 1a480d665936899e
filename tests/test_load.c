#include <poll.h>

#include "base/sizes.h"
#include "base/text.h"
#include "features/load/decoder_memory.h"
#include "features/load/load.h"
#include "features/load/remarks.h"
#include "resolve/resolve.h"
#include "support/check.h"
#include "support/files.h"

static struct options options;
static const struct load_plan plan = {&options.load, &options.plan, &options.model,
                                      &options.adapter, &options.model_words};
static struct load_result result;
static struct error error;

static bool parse(const char *line)
{
    static char text[256];
    char *words[32], *rest = NULL;
    int count = 0;
    text_copy(text, sizeof text, line);
    for (char *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        words[count++] = word;
    options_free(&options);
    return options_from_argv(FOR_LOAD, count, words, &options, &error);
}

static struct load_spec spec_of(const char *line, size_t index)
{
    struct load_spec spec;
    if (!parse(line))
        fail_msg("%s", error.message);
    load_plan_spec(&plan, index, &spec);
    return spec;
}

static void assert_group(struct request_group group, size_t count, size_t prompt, size_t output)
{
    assert_memory_equal(&group, (&(struct request_group){count, prompt, output}), sizeof group);
}

static struct remark title_of(const struct load_spec *planned)
{
    static struct load_result unmeasured;
    load_result_init(&unmeasured, planned);
    return load_title(&unmeasured);
}

TEST(the_default_load_has_samples_for_every_inter_token_percentile)
{
    const struct load_spec spec = spec_of("", 0);
    const struct request_group group = spec.traffic.requests;
    assert_int_equal(load_plan_count(&plan), 1);
    assert_true(group.count * (group.output_tokens - 1) >= 1000);
    assert_contains(title_of(&spec).text, "Qwen2.5-0.5B in q8_0, random weights, rank 16 on 168");
    assert_near(decoder_spec_weight_bytes(&spec.decoder), 493961216 * 34.0 / 32, 1e6);
    assert_near(decoder_spec_adapter_bytes(&spec.decoder), 8798208 * 4, 1e5);
    assert_int_equal(decoder_spec_token_bytes(&spec.decoder), 24576);
}

TEST(the_memory_remark_names_the_adapters_type)
{
    static struct load_result unmeasured;
    const struct load_spec spec = spec_of("--adapter-dtype f16", 0);
    load_result_init(&unmeasured, &spec);
    assert_contains(load_remark_on_memory(&unmeasured).text, "an adapter in f16 ");
}

TEST(lists_cross_but_adapters_run_side_by_side)
{
    const char *const line = "--dtype f32,q4_0 --concurrency 2,32 --adapters 4,1 --quality";
    const struct load_spec spec = spec_of(line, 3);
    assert_int_equal(load_plan_count(&plan), 4);
    assert_int_equal(spec.dtype, DTYPE_Q4_0);
    assert_int_equal(spec.decoder.adapters, 4);
    assert_group(spec.traffic.requests, 64, 32, 64);
    assert_int_equal(spec.side_count, 3);
    assert_memory_equal(spec.adapters, ((size_t[]){4, 1, 0}), 3 * sizeof(size_t));
    assert_true(spec_of(line, 2).with_quality && !spec.with_quality);
    assert_false(parse("--adapters 1..16+1"));
    assert_contains(error.message, "15 numbers at most");
}

TEST(the_convoy_scales_with_the_short_requests)
{
    struct load_spec spec = spec_of("--convoy --adapters 2,5", 1);
    assert_group(spec.traffic.convoy, 10, 2048, 512);
    assert_group(spec.traffic.requests, 100, 32, 64);
    assert_int_equal(load_traffic(&spec, 1).convoy.count, 0);
    assert_int_equal(load_traffic(&spec, 1).adapters, 5);
    spec = spec_of("--convoy --requests 20 --prompt-tokens 4 --long-output 9", 0);
    assert_group(spec.traffic.convoy, 2, 256, 9);
}

TEST(an_adapter_keeps_its_layers_and_ranks)
{
    const struct path folder = scratch_create();
    char line[sizeof folder + 64];
    file_write(folder.text, "adapter_config.json",
               "{\"peft_type\": \"LORA\", \"r\": 8, \"lora_alpha\": 8, \"target_modules\": "
               "[\"q_proj\", \"up_proj\"], \"layers_to_transform\": [0, 1, 2], "
               "\"rank_pattern\": {\"layers.1.mlp.up_proj\": 32}}");
    text_format(line, sizeof line, "--adapter %s", folder.text);
    assert_false(parse(line));
    assert_contains(error.message, "add --model");

    text_append(line, sizeof line, " --model Qwen3-0.6B");
    struct load_spec spec = spec_of(line, 0);
    assert_int_equal(load_plan_count(&plan), 1);
    assert_contains(title_of(&spec).text, "rank up to 32 on 6 modules");
    assert_near(decoder_spec_adapter_bytes(&spec.decoder),
                4 * (24 * (1024 + 2048) + 48 * (1024 + 3072)), 8000);
    text_append(line, sizeof line, " --rank 2,4");
    spec = spec_of(line, 1);
    assert_contains(title_of(&spec).text, "rank 4 on 6 modules");
    scratch_remove(&folder);
}

TEST(sizes_that_no_decoder_can_have_are_refused)
{
    struct decoder_spec decoder;
    require(parse(""));
    require(decoder_spec_set_model(&decoder, &options.model, &error));
    assert_true(decoder.rms_norm_eps == 1e-6 && decoder.rope_theta == 1e6);
    options.model.rope_theta = 0;
    assert_false(decoder_spec_set_model(&decoder, &options.model, &error));
    assert_contains(error.message, "rope_theta of Qwen2.5-0.5B is not a positive number");
    options.model.sizes[SIZE_HEAD_DIM] = 63;
    assert_false(decoder_spec_set_model(&decoder, &options.model, &error));
    assert_contains(error.message, "head_dim even");
    options.model.sizes[SIZE_KV_HEADS] = 4;
    assert_false(decoder_spec_set_model(&decoder, &options.model, &error));
    assert_contains(error.message, "4 KV heads evenly among 14");
    assert_false(parse("--model Mixtral-8x7B"));
    assert_contains(error.message, "a mixtral model");
}

TEST(a_refusal_names_changes_that_do_fit)
{
    const struct memory_room room = {2 * GIB, "free"};
    struct load_spec spec = spec_of("--adapters 100", 0);
    assert_false(decoder_memory_check(&spec, room, &error));
    assert_contains(error.message, "only 2.00 GiB is free: it would fit with --adapters 25");
    spec = spec_of("--adapters 25", 0);
    assert_true(decoder_memory_check(&spec, room, &error));

    spec = spec_of("--concurrency 64 --prompt-tokens 1000", 0);
    assert_false(decoder_memory_check(&spec, room, &error));
    assert_contains(error.message, "with --concurrency 16, or --kv-tokens 25600");
    spec = spec_of("--concurrency 4096 --prompt-tokens 1048576 --rank 4096 --adapters 4096", 0);
    assert_false(decoder_memory_check(&spec, room, &error));
    assert_contains(error.message, "no one change");
}

static void end_convoy(double p99_ns, double worst_wait_ns, double fragmentation)
{
    const struct load_spec spec = spec_of("--convoy", 0);
    load_result_init(&result, &spec);
    result.rows[0].last_token.p99 = p99_ns;
    result.rows[1].last_token.p99 = 1e9;
    result.rows[0].worst_wait_ns = worst_wait_ns;
    result.rows[0].peak_kv.fragmentation = fragmentation;
    assert_int_equal(load_check_convoy(&result).grade, GRADE_NONE);
    load_result_end(&result, LOAD_DONE);
}

TEST(the_convoy_fails_past_any_of_its_limits)
{
    static const struct {
        double p99_ns, worst_wait_ns, fragmentation;
        enum grade grade;
    } cases[] = {
        {1.5e9, 500e6, 0.15, GRADE_PASSED}, {1.51e9, 0, 0, GRADE_FAILED},
        {1e9, 501e6, 0, GRADE_FAILED},      {1e9, 0, 0.16, GRADE_FAILED},
        {NAN, 0, 0, GRADE_UNMEASURABLE},    {NAN, 0, 0.16, GRADE_FAILED},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        end_convoy(cases[i].p99_ns, cases[i].worst_wait_ns, cases[i].fragmentation);
        assert_int_equal(load_check_convoy(&result).grade, cases[i].grade);
    }
    assert_contains(load_remark_on_convoy(&result, CONVOY_FRAGMENTATION).text, "--page-size");
}

static struct load_spec tiny(const char *line)
{
    struct load_spec spec = spec_of(line, 0);
    spec.decoder.hidden = spec.decoder.intermediate = spec.decoder.vocabulary = 32;
    spec.decoder.blocks = spec.decoder.heads = spec.decoder.kv_heads = 2;
    return spec;
}

static struct load_host host;

static struct load *start(const char *line)
{
    const struct load_spec spec = tiny(line);
    struct load *const load = load_start(&spec, host, &result);
    require(load);
    return load;
}

static void read_until(struct load *load, enum load_phase phase)
{
    do
        poll(&(struct pollfd){load_descriptor(load), POLLIN, 0}, 1, -1);
    while (!load_read(load, &result) || result.phase < phase);
}

TEST(a_load_runs_on_its_thread_to_the_end)
{
    struct load *const load = start("--requests 11 --prompt-tokens 3 --output-tokens 11 --quality");
    read_until(load, LOAD_ENDED);
    assert_false(load_read(load, &result));
    load_close(load);
    assert_int_equal(result.stop, LOAD_DONE);
    assert_near(result.fraction, 1, 0);
    assert_true(result.quality.quantised > 0 && result.quality.merged > 0);
    for (const struct load_row *row = result.rows; row < result.rows + 2; row++) {
        uint64_t samples = 0;
        for (size_t i = 0; i < row->inter_token_digest.count; i++)
            samples += row->inter_token_digest.bins[i].samples;
        assert_int_equal(samples, 110);
        assert_true(row->requests == 11 && row->tokens == 121 && row->peak_batch == 8);
        assert_true(row->inter_token.p99 > 0 && isnan(row->inter_token.p999));
        assert_true(row->kv.allocated_bytes == 0 && row->peak_kv.used_bytes > 0);
        assert_false(row->bandwidth_share > 1);
    }
}

TEST(a_load_that_waits_for_its_next_request_can_be_cancelled)
{
    struct load *const load = start("--rate 0.001 --requests 2 --output-tokens 2");
    read_until(load, LOAD_SERVING);
    assert_int_equal(result.stop, LOAD_RUNNING);
    load_cancel(load);
    read_until(load, LOAD_ENDED);
    load_close(load);
    assert_int_equal(result.stop, LOAD_INTERRUPTED);
    assert_true(result.rows[0].requests < 2);
}

int main(void)
{
    static struct topology topology;
    struct suspensions suspensions;
    const struct path bare = scratch_create();
    if (!topology_read(&topology, &error))
        return EXIT_FAILURE;
    suspensions_init(&suspensions);
    host = (struct load_host){&topology, &suspensions, bare.text, NULL};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_load_has_samples_for_every_inter_token_percentile),
        cmocka_unit_test(the_memory_remark_names_the_adapters_type),
        cmocka_unit_test(lists_cross_but_adapters_run_side_by_side),
        cmocka_unit_test(the_convoy_scales_with_the_short_requests),
        cmocka_unit_test(an_adapter_keeps_its_layers_and_ranks),
        cmocka_unit_test(sizes_that_no_decoder_can_have_are_refused),
        cmocka_unit_test(a_refusal_names_changes_that_do_fit),
        cmocka_unit_test(the_convoy_fails_past_any_of_its_limits),

        cmocka_unit_test(a_load_runs_on_its_thread_to_the_end),
        cmocka_unit_test(a_load_that_waits_for_its_next_request_can_be_cancelled),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    scratch_remove(&bare);
    return failures;
}
