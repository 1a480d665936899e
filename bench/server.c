/* How truly `load --url` measures: on a mock with known times, and beside a real server's own. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/path.h"
#include "base/sizes.h"
#include "base/text.h"
#include "bench.h"
#include "features/load/server/target.h"

enum { ADAPTED, PLAIN, TIMED_TOKENS = 64, MOST_REQUESTS = 4096, NULL_RUNS = 50 };

static struct load_result result;

struct mock {
    pid_t pid;
    char url[64];
};

/* It is built beside this program. */
static struct mock start_mock(const char *options)
{
    struct path self = {""};
    char command[2 * PATH_MAX], port[16] = "";
    int ends[2];
    if (readlink("/proc/self/exe", self.text, sizeof self.text - 1) < 0 || pipe(ends) != 0)
        exit(EXIT_FAILURE);
    text_format(command, sizeof command, "exec \"$0\"/tests/mock_server %s", options);
    struct mock mock = {fork(), ""};
    if (mock.pid == 0) {
        dup2(ends[1], STDOUT_FILENO);
        execlp("sh", "sh", "-c", command, path_folder(self.text).text, NULL);
        _exit(EXIT_FAILURE);
    }
    close(ends[1]);
    if (read(ends[0], port, sizeof port - 1) <= 0)
        exit(EXIT_FAILURE);
    close(ends[0]);
    text_format(mock.url, sizeof mock.url, "127.0.0.1:%s", text_trim(port));
    return mock;
}

static void stop_mock(struct mock mock)
{
    kill(mock.pid, SIGTERM);
    waitpid(mock.pid, NULL, 0);
}

static void run(const char *url, const char *options, const struct load_target *target)
{
    char words[512];
    text_format(words, sizeof words, "--url %s %s", url, options);
    bench_run_load(words, target, LOAD_ENDED, &result);
}

static void measure_overheads(void)
{
    static const char *const dialects[] = {"llama", "vllm --chunk-tokens 3", "sglang", "ollama",
                                           "generic"};
    static const int percents[] = {5, 35};
    double worst[MEASURE_COUNT] = {0};
    for (size_t i = 0; i < COUNT_OF(dialects) * COUNT_OF(percents); i++) {
        const int percent = percents[i % COUNT_OF(percents)];
        const char *const dialect = dialects[i / COUNT_OF(percents)];
        char options[256];
        text_format(options, sizeof options,
                    "--dialect %s --token-ms 4 --prompt-ms 0.5 --jitter 2 --token-overhead %d "
                    "--prompt-overhead %d",
                    dialect, percent, percent);
        const struct mock mock = start_mock(options);
        run(mock.url,
            strcmp(dialect, "generic") == 0 ? "--served-model base --served-adapters lora0" : "",
            NULL);
        stop_mock(mock);
        for (enum load_measure measure = 0; measure < MEASURE_COUNT; measure++)
            worst[measure] =
                fmax(worst[measure],
                     fabs(100 * result.rows[ADAPTED].overheads[measure].value - percent));
    }
    printf("| Error in a mock's overhead of 5%% or 35%%, worst of 10 runs | %.2f percentage "
           "points for decoding, %.2f for prompts | 2 | %s |\n",
           worst[MEASURE_DECODING], worst[MEASURE_PROMPT],
           bench_met(fmax(worst[MEASURE_DECODING], worst[MEASURE_PROMPT]) <= 2));
}

/* Sums of times since `epoch_ns`. The mean delay is the difference of their means. */
static struct {
    int64_t epoch_ns;
    double sum_ns, count;
    void (*emit)(void *listener, struct target_event event);
} seen;

static void note_token(void *listener, struct target_event event)
{
    if (event.kind == EVENT_TOKEN) {
        seen.sum_ns += (double)(event.time_ns - seen.epoch_ns) * (double)event.tokens;
        seen.count += (double)event.tokens;
    }
    seen.emit(listener, event);
}

static bool poll_and_note(void *state, struct target_poll *poll, struct error *error)
{
    seen.emit = poll->emit;
    poll->emit = note_token;
    return server_target.poll(state, poll, error);
}

/* Of the timed requests, which are the longest. */
static double mean_sent_ns(FILE *log)
{
    static struct {
        double sum_ns;
        long long tokens;
    } requests[MOST_REQUESTS];
    double sum_ns = 0, count = 0;
    for (char line[128], *at; fgets(line, sizeof line, log);) {
        const size_t request = strtoul(line, &at, 10) % MOST_REQUESTS;
        const long long tokens = strtoll(at, &at, 10), time_ns = strtoll(at, &at, 10);
        requests[request].sum_ns +=
            (double)(time_ns - seen.epoch_ns) * (double)(tokens - requests[request].tokens);
        requests[request].tokens = tokens;
    }
    for (size_t i = 0; i < MOST_REQUESTS; i++) {
        sum_ns += requests[i].tokens == TIMED_TOKENS ? requests[i].sum_ns : 0;
        count += requests[i].tokens == TIMED_TOKENS ? TIMED_TOKENS : 0;
    }
    return count == seen.count ? sum_ns / count : (double)NAN;
}

static void measure_delay(void)
{
    FILE *const log = tmpfile();
    if (!log)
        exit(EXIT_FAILURE);
    char options[128];
    text_format(options, sizeof options, "--token-ms 10 --token-log /proc/self/fd/%d", fileno(log));
    struct load_target target = server_target;
    target.poll = poll_and_note;
    seen.epoch_ns = clock_now(&system_clock);
    const struct mock mock = start_mock(options);
    run(mock.url, "--concurrency 64 --requests 512 --output-tokens 64 --fixed-lengths", &target);
    stop_mock(mock);
    const double delay_ns = seen.sum_ns / seen.count - mean_sent_ns(log);
    fclose(log);
    printf("| From the mock's send to the token's timestamp, mean at 64 streams | %s | 200 us | %s "
           "|\n",
           units_duration(delay_ns).text, bench_met(delay_ns < 200 * NS_PER_US));
}

static double disagreement(double own, double said, double worst)
{
    return fabs(own / said - 1) > fabs(worst) || isnan(said) ? own / said - 1 : worst;
}

static void measure_real_server(const char *url)
{
    double decoding = 0, prompts = 0;
    run(url, "--time 20s", NULL);
    for (const struct load_row *row = result.rows; row <= result.rows + PLAIN; row++) {
        decoding =
            disagreement(load_rate_in(row, MEASURE_DECODING), row->said_decode_per_s, decoding);
        prompts = disagreement(load_rate_in(row, MEASURE_PROMPT), row->said_prompt_per_s, prompts);
    }
    printf("| Our rates against those of %s, the worse side | %+.1f%% for decoding, %+.1f%% for "
           "prompts | 3%% | %s |\n",
           result.server.runtime, 100 * decoding, 100 * prompts,
           bench_met(fabs(decoding) <= 0.03 && fabs(prompts) <= 0.03));

    int answers = 0, others = 0;
    for (int i = 0; i < NULL_RUNS; i++) {
        run(url, "--served-adapters none --prompt-tokens 16 --output-tokens 16 --time 2s", NULL);
        for (enum load_measure measure = 0; measure < MEASURE_COUNT; measure++)
            *(measure == MEASURE_DECODING ? &answers : &others) +=
                !estimate_may_be(result.rows[ADAPTED].overheads[measure], 0);
    }
    printf("| Its base model called different from itself | %d of %d answers, and %d of %d other "
           "figures | 0 | %s |\n",
           answers, NULL_RUNS, others, (MEASURE_COUNT - 1) * NULL_RUNS, bench_met(answers == 0));
}

void bench_server(void)
{
    const char *const url = getenv("LORAPROF_BENCH_URL");
    puts("| Figure | Measured | Target | |\n|---|---|---|---|");
    if (url) {
        measure_real_server(url);
        return;
    }
    measure_overheads();
    measure_delay();
}
