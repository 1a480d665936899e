#include "bench.h"

#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"

static cpu_set_t allowed_cpus;

void bench_fail(const char *cause)
{
    fprintf(stderr, "loraprof-bench: %s\n", cause);
    exit(EXIT_FAILURE);
}

void bench_parse(unsigned command, char *line, struct options *options)
{
    char *words[64], *rest = NULL;
    size_t count = 0;
    for (char *word = strtok_r(line, " ", &rest); word && count < COUNT_OF(words);
         word = strtok_r(NULL, " ", &rest))
        words[count++] = word;
    struct error error;
    bench_require(options_from_argv(command, (int)count, words, options, &error), error.message);
}

void bench_open(struct bench *bench, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(bench->line, sizeof bench->line, format, arguments);
    va_end(arguments);

    struct error error;
    sched_getaffinity(0, sizeof allowed_cpus, &allowed_cpus);
    bench_parse(FOR_RUN, bench->line, &bench->options);
    bench->engine = engine_open(&bench->options.engine, &error);
    bench->runner = bench->engine ? case_runner_open(bench->engine, &error) : NULL;
    bench_require(bench->runner, error.message);
}

void bench_close(struct bench *bench)
{
    case_runner_close(bench->runner);
    engine_close(bench->engine);
    options_free(&bench->options);
    /* The engine moved this thread aside, and the next one must see every CPU. */
    sched_setaffinity(0, sizeof allowed_cpus, &allowed_cpus);
}

size_t bench_count(const struct bench *bench)
{
    return plan_count(&bench->options.plan);
}

struct case_spec bench_spec(const struct bench *bench, size_t index)
{
    struct case_spec spec;
    plan_case(&bench->options.plan, index, &spec);
    return spec;
}

static size_t count_one(const void *spec)
{
    (void)spec;
    return 1;
}

static void give_copy(void *context, size_t index, struct case_spec *spec)
{
    (void)index;
    *spec = *(const struct case_spec *)context;
}

size_t bench_run(struct bench *bench, struct case_source cases)
{
    struct case_queue queue = {.cases = cases};
    while (case_queue_has_work(&queue)) {
        case_runner_feed(bench->runner, &queue);
        bench->last = case_runner_await(bench->runner, -1);
        for (size_t i = 0; bench->last && i < bench->last->variant_count; i++) {
            const struct variant_result *const row = &bench->last->variants[i];
            bench_require(!row->failed || row->variant.implementation->provider->is_external,
                          row->error.message);
        }
    }
    return queue.ended_count;
}

const struct case_result *bench_measure(struct bench *bench, const struct case_spec *spec)
{
    struct case_spec copy = *spec;
    bench_run(bench, (struct case_source){&copy, count_one, give_copy, NULL});
    return bench->last;
}

const struct case_result *bench_measure_case(struct bench *bench, size_t index)
{
    const struct case_spec spec = bench_spec(bench, index);
    return bench_measure(bench, &spec);
}

void ratios_add(struct ratios *ratios, double ratio, const struct case_result *result)
{
    if (ratios->count == 0 || ratio < ratios->worst) {
        ratios->worst = ratio;
        ratios->worst_case = case_title(result->workload, &result->problem);
    }
    ratios->log_sum += log(ratio);
    ratios->count++;
}

double ratios_mean(const struct ratios *ratios)
{
    return exp(ratios->log_sum / (double)ratios->count);
}

size_t bench_cpu_count(void)
{
    return (size_t)CPU_COUNT(&allowed_cpus);
}

const char *bench_met(bool is_met)
{
    return is_met ? "met" : "MISSED";
}
