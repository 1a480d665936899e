#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "bench.h"
#include "report/print.h"

static const struct section {
    const char *name, *summary;
    void (*run)(void);
    bool by_default;
} sections[] = {
    {"kernels", "our kernels against OpenBLAS", bench_kernels, true},
    {"avx2", "our AVX2 kernels against OpenBLAS's Haswell kernel", bench_avx2, true},
    {"types", "each number type's bandwidth, and what adapters add", bench_types, true},
    {"ggml", "our layer against the ggml on PATH, or in $LORAPROF_BENCH_GGML", bench_ggml, true},
    {"onednn", "our layer against oneDNN, where it is installed", bench_onednn, true},
    {"fusion", "how well the fusion history predicts", bench_fusion, true},
    {"tuner", "the tuner from a poor start, and on knobs that do nothing", bench_tuner, true},
    {"ceilings", "arithmetic peaks and read bandwidths", bench_ceilings, true},
    {"verdicts", "intervals against repeats, false alarms, and slow-downs found", bench_verdicts,
     true},
    {"compare", "false alarms and regressions found between exports", bench_compare, true},
    {"harness", "the cost of a sample, and memory over a simulated hour", bench_harness, true},
    {"screen", "how fast the live screen answers, and what it costs", bench_screen, true},
    {"load", "decoding on the shapes of Qwen2.5-0.5B, beside any server at $LORAPROF_BENCH_URL",
     bench_load, true},
    {"server", "`load --url` against a mock, or else the server at $LORAPROF_BENCH_URL",
     bench_server, true},
    {"gpu", "our CUDA kernels against cuBLAS", bench_gpu, false},
};

static const struct section *find_section(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (strcmp(sections[i].name, name) == 0)
            return &sections[i];
    return NULL;
}

static void print_usage(void)
{
    puts("Usage: ./dev bench [NAME...]");
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        printf("  %-10s%s%s\n", sections[i].name, sections[i].summary,
               sections[i].by_default ? "" : " (on request)");
}

static void introduce(void)
{
    struct bench bench;
    bench_open(&bench, "--workload null");
    struct printer printer = printer_for_text(stdout);
    print_machine(&printer, engine_facts(bench.engine));
    printf("Our kernels: %s\n", loraprof_isa_name(loraprof_isa_best()));
    if (engine_facts(bench.engine)->weak_baseline[0])
        printf("WEAK BASELINE: %s\n", engine_facts(bench.engine)->weak_baseline);
    bench_close(&bench);
}

static void run_section(const struct section *section)
{
    printf("\n## %s: %s\n\n", section->name, section->summary);
    section->run();
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (!find_section(argv[i])) {
            print_usage();
            return strcmp(argv[i], "help") == 0 ? EXIT_SUCCESS : 2;
        }
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    introduce();
    for (int i = 1; i < argc; i++)
        run_section(find_section(argv[i]));
    for (size_t i = 0; argc == 1 && i < COUNT_OF(sections); i++)
        if (sections[i].by_default)
            run_section(&sections[i]);
    return EXIT_SUCCESS;
}
