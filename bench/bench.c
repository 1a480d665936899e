#include "bench.h"

#include <poll.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"

static cpu_set_t allowed_cpus;

static _Noreturn void give_up(const struct error *error)
{
    fprintf(stderr, "loraprof-bench: %s\n", error->message);
    exit(EXIT_FAILURE);
}

void bench_open(struct bench *bench, const char *format, ...)
{
    char line[512], *words[64], *rest = NULL;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    size_t count = 0;
    for (char *word = strtok_r(line, " ", &rest); word && count < COUNT_OF(words);
         word = strtok_r(NULL, " ", &rest))
        words[count++] = word;

    struct error error;
    sched_getaffinity(0, sizeof allowed_cpus, &allowed_cpus);
    if (!options_parse(FOR_RUN, (int)count, words, &bench->options, &error))
        give_up(&error);
    bench->engine = engine_open(&bench->options.engine, &error);
    bench->snapshot = bench->engine ? error_calloc(sizeof *bench->snapshot, &error) : NULL;
    if (!bench->snapshot)
        give_up(&error);
}

void bench_close(struct bench *bench)
{
    engine_close(bench->engine);
    options_free(&bench->options);
    free(bench->snapshot);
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

const struct case_result *bench_measure(struct bench *bench, const struct case_spec *spec)
{
    const struct case_result *const result = &bench->snapshot->result;
    engine_run(bench->engine, 0, spec);
    do {
        poll(&(struct pollfd){engine_descriptor(bench->engine), POLLIN, 0}, 1, -1);
        engine_acknowledge(bench->engine);
    } while (!engine_read(bench->engine, 0, bench->snapshot) || result->phase != PHASE_DONE);
    for (size_t i = 0; i < result->variant_count; i++)
        if (result->variants[i].failed)
            give_up(&result->variants[i].error);
    return result;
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
