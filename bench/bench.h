/* What the benchmarks share. Each measures through the program's own options and engine. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "engine/case_runner.h"
#include "resolve/resolve.h"

#define FORWARD_GRID "--workload forward --dim 768,4096 --rank 1,2,8,16,64 --batch 1,8,64"
#define LAYER_GRID "--workload layer --dim 768,2048,4096 --batch 1,8,16,32,64"

/* A square layer, and Llama-3.2-1B's k_proj and down_proj, and Qwen2.5-1.5B's up_proj. */
#define MODEL_GRID "--dim 2048,2048x512,8192x2048,1536x8960 --batch 1,4,16,64,256"

struct bench {
    char line[512]; /* the options point into it */
    struct options options;
    struct engine *engine;
    struct case_runner *runner;
    const struct case_result *last; /* that was measured */
};

/* Prints the cause and exits, as everything here does on an error. */
_Noreturn void bench_fail(const char *cause);

static inline void bench_require(bool holds, const char *cause)
{
    if (!holds)
        bench_fail(cause);
}

/* Parses a command's options, which then point into `line`. */
void bench_parse(unsigned command, char *line, struct options *options);

/* Takes the options of `loraprof run`. */
__attribute__((format(printf, 2, 3))) void bench_open(struct bench *bench, const char *format, ...);
void bench_close(struct bench *bench);

size_t bench_count(const struct bench *bench);
struct case_spec bench_spec(const struct bench *bench, size_t index);

/* Measures all the cases of the source, and returns their number. */
size_t bench_run(struct bench *bench, struct case_source cases);

/* The result is valid until the next call. Only an external library's row may have failed. */
const struct case_result *bench_measure(struct bench *bench, const struct case_spec *spec);
const struct case_result *bench_measure_case(struct bench *bench, size_t index);

/*
 * Runs `loraprof load` with these options, until it reaches the phase. `target` may be NULL, or
 * takes the place of the load's own.
 */
void bench_run_load(const char *words, const struct load_target *target, enum load_phase until,
                    struct load_result *result);

/* Ratios, for their geometric mean and their worst. Zeroed means empty. */
struct ratios {
    size_t count;
    double log_sum, worst;
    struct case_title worst_case;
};

void ratios_add(struct ratios *ratios, double ratio, const struct case_result *result);
double ratios_mean(const struct ratios *ratios);

/* Of the second row over the baseline. */
static inline struct estimate bench_speedup(const struct case_result *result)
{
    return result->variants[1].versus[VERSUS_BASELINE].speedup;
}

size_t bench_cpu_count(void);
const char *bench_met(bool is_met);

void bench_verdicts(void);
void bench_compare(void);
void bench_harness(void);
void bench_kernels(void);
void bench_avx2(void);
void bench_ggml(void);
void bench_onednn(void);
void bench_types(void);
void bench_fusion(void);
void bench_tuner(void);
void bench_ceilings(void);
void bench_screen(void);
void bench_load(void);
void bench_server(void);
void bench_gpu(void);

#endif
