#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench.h"
#include "features/load/load.h"
#include "features/load/remarks.h"
#include "stats/order.h"

#define LENGTHS " --prompt-tokens 8 --output-tokens 96 --fixed-lengths"

enum { ADAPTED, PLAIN };

void bench_run_load(const char *words, const struct load_target *target, enum load_phase until,
                    struct load_result *result)
{
    static struct topology topology;
    struct suspensions suspensions;
    struct options options;
    struct load_spec spec;
    struct error error;
    char line[512];
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    bench_require(topology_read(&topology, &error), error.message);
    suspensions_init(&suspensions);
    snprintf(line, sizeof line, "%s", words);
    bench_parse(FOR_LOAD, line, &options);
    const struct load_plan plan = options_load_plan(&options);
    load_plan_spec(&plan, 0, &spec);
    options_free(&options);

    spec.target = target ? target : spec.target;
    spec.compares_with_decoder = false;
    struct load *const load =
        load_start(&spec, (struct load_host){&topology, &suspensions, "", NULL}, result);
    bench_require(load, result->error.message);
    do
        poll(&(struct pollfd){load_descriptor(load), POLLIN, 0}, 1, -1);
    while (!load_read(load, result) || result->phase < until);
    load_close(load);
    sched_setaffinity(0, sizeof allowed, &allowed);
    bench_require(result->stop != LOAD_ERROR, result->error.message);
}

static void print_one_request(const struct load_result *one)
{
    const struct load_row *const plain = &one->rows[PLAIN];
    const struct estimate cost = one->rows[ADAPTED].overheads[MEASURE_DECODING];
    const double share = one->adapter_bytes / one->weight_bytes;
    printf("| One request's decoding, of the limit that %.1f GB/s sets | %.0f%% (%s a token) | "
           "70%% | %s |\n",
           one->peak_gbps, 100 * plain->bandwidth_share,
           units_duration(plain->inter_token.p50).text, bench_met(plain->bandwidth_share >= 0.7));
    printf("| Its adapter's cost, for %.1f%% more bytes | %.1f%% (%.1f to %.1f) | within 3 "
           "percentage points | %s |\n",
           100 * share, 100 * cost.value, 100 * cost.low, 100 * cost.high,
           bench_met(fabs(cost.value - share) <= 0.03));
}

static void print_scaling(const char *with, const struct load_row *one,
                          const struct load_row *eight)
{
    const double ratio = eight->tokens_per_s / one->tokens_per_s;
    printf("| Eight requests over one, %s | %.2f times (%.1f and %.1f tokens/s) | 4 | %s |\n", with,
           ratio, eight->tokens_per_s, one->tokens_per_s, bench_met(ratio >= 4));
}

#define ONE_REQUEST                                                                                \
    "--concurrency 1 --requests 2 --adapters 1 --fixed-lengths --prompt-tokens 512 "               \
    "--output-tokens 64"

/* The two cannot share a case, so they take turns. */
static void against_server(const char *url)
{
    enum { TURNS = 5 };
    static const enum load_measure measures[] = {MEASURE_DECODING, MEASURE_PROMPT};
    static struct load_result sides[2];
    const char *const threads = getenv("LORAPROF_BENCH_THREADS");
    char words[2][400];
    double rates[2][2][TURNS], ratios[2][TURNS];
    snprintf(words[0], sizeof words[0],
             ONE_REQUEST " --dtype q4_k_m --adapter-dtype f16 --chunk 512 --threads %s",
             threads ? threads : "1");
    snprintf(words[1], sizeof words[1], ONE_REQUEST " --url %s", url);
    for (size_t turn = 0; turn < TURNS; turn++) {
        for (size_t i = turn; i < turn + 2; i++)
            bench_run_load(words[i % 2], NULL, LOAD_ENDED, &sides[i % 2]);
        for (size_t i = 0; i < 2; i++) {
            for (size_t side = 0; side < 2; side++)
                rates[i][side][turn] = load_rate_in(&sides[side].rows[ADAPTED], measures[i]);
            ratios[i][turn] = rates[i][0][turn] / rates[i][1][turn];
        }
    }
    printf("%s, against %s\n\n", load_title(&sides[0]).text, sides[1].server.runtime);
    puts("| With the adapter | Ours over the server | Tokens a second | Target | "
         "|\n|---|---|---|---|---|");
    for (size_t i = 0; i < 2; i++) {
        order_sort(ratios[i], TURNS);
        order_sort(rates[i][0], TURNS);
        order_sort(rates[i][1], TURNS);
        printf("| %s | %.2fx; turns from %.2f to %.2f | %.1f and %.1f | 1.5x | %s |\n",
               i == 0 ? "Decoding" : "A prompt of 512 tokens", ratios[i][TURNS / 2], ratios[i][0],
               ratios[i][TURNS - 1], rates[i][0][TURNS / 2], rates[i][1][TURNS / 2],
               bench_met(ratios[i][TURNS / 2] >= 1.5));
    }
}

void bench_load(void)
{
    static struct load_result usual, one, eight;
    const char *const url = getenv("LORAPROF_BENCH_URL");
    if (url) {
        against_server(url);
        return;
    }
    bench_run_load("", NULL, LOAD_SERVING, &usual);
    bench_run_load("--concurrency 1 --requests 2 --adapters 1" LENGTHS, NULL, LOAD_ENDED, &one);
    bench_run_load("--concurrency 8 --requests 8" LENGTHS, NULL, LOAD_ENDED, &eight);

    printf("%s; requests of %zu tokens in and %zu out\n\n", load_title(&one).text,
           one.spec.traffic.requests.prompt_tokens, one.spec.traffic.requests.output_tokens);
    puts("| Figure | Measured | Target | |\n|---|---|---|---|");
    print_one_request(&one);
    print_scaling("with no adapter", &one.rows[PLAIN], &eight.rows[PLAIN]);
    print_scaling("each with its own", &one.rows[ADAPTED], &eight.rows[ADAPTED]);
    printf("| Start-up of the default load | %s | 5 s | %s |\n",
           units_duration(usual.startup_ns).text, bench_met(usual.startup_ns < 5.0 * NS_PER_S));
}
