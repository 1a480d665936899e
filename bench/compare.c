/* The slowdowns and false alarms that `compare` finds, and its time for a million rows. */
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/path.h"
#include "base/random.h"
#include "base/sizes.h"
#include "base/thread.h"
#include "base/units.h"
#include "bench.h"
#include "cli/commands.h"
#include "report/case_columns.h"
#include "slowed.h"

enum { TRIALS = 20, MILLION = 1000000 };
enum file { OLD_FILE, SAME_FILE, SLOW_FILE, SPIKY_FILE, FILE_COUNT };

static struct path files[FILE_COUNT];
static atomic_bool is_noisy;

static void move_to_any_cpu(const cpu_set_t *allowed, struct random *random)
{
    size_t cpu;
    do
        cpu = random_below(random, CPU_SETSIZE);
    while (!CPU_ISSET(cpu, allowed));
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
}

/* Runs in random bursts on any CPU, including the worker's, and evicts the caches as it runs. */
static void *make_noise(void *unused)
{
    const size_t bytes = 64 * MIB;
    unsigned char *const junk = calloc(bytes, 1);
    bench_require(junk, "out of memory");
    struct random random = {1};
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (size_t at = 0; is_noisy;) {
        move_to_any_cpu(&allowed, &random);
        const int64_t end =
            clock_now(&system_clock) + (int64_t)random_below(&random, 100 * NS_PER_MS);
        while (clock_now(&system_clock) < end)
            for (size_t i = 0; i < 1024; i++, at = (at + CACHE_LINE) % bytes)
                ((volatile unsigned char *)junk)[at]++;
        clock_sleep((int64_t)random_below(&random, 100 * NS_PER_MS));
    }
    free(junk);
    return unused;
}

static void measure(const char *options, unsigned seed, enum file file)
{
    /* In the spiky file, one call in 50 takes ten times as long. */
    static const double slowdowns[FILE_COUNT] = {[SLOW_FILE] = 0.15, [SPIKY_FILE] = 0.18};
    struct bench bench;
    struct error error;
    bench_open(&bench, "%s --seed %u", options, seed);
    struct exporter *const exporter = exporter_open(files[file].text, EXPORT_CSV, true, &error);
    bench_require(exporter, error.message);
    for (size_t i = 0; i < bench_count(&bench); i++) {
        struct case_spec spec = bench_spec(&bench, i);
        slowed_apply_rarely(&spec, 1, slowdowns[file], file == SPIKY_FILE ? 50 : 1);
        const struct case_rows rows = {.facts = engine_facts(bench.engine),
                                       .result = bench_measure(&bench, &spec)};
        bench_require(exporter_write(exporter, columns_of(&rows), &error), error.message);
    }
    bench_require(exporter_close(exporter, &error), error.message);
    bench_close(&bench);
}

static int wait_for(pid_t child, struct rusage *usage)
{
    int status = 0;
    bench_require(child > 0 && wait4(child, &status, 0, usage) == child && WIFEXITED(status),
                  "a child process failed");
    return WEXITSTATUS(status);
}

/* Each export comes from a process of its own, so that its operands lie elsewhere. */
static void export(const char *options, unsigned seed, enum file file)
{
    const pid_t child = fork();
    if (child == 0) {
        measure(options, seed, file);
        _exit(EXIT_SUCCESS);
    }
    bench_require(wait_for(child, NULL) == EXIT_SUCCESS, "a case could not be measured");
}

static bool finds_regression(enum file old, enum file new, struct rusage *usage)
{
    const pid_t child = fork();
    if (child == 0) {
        char *const words[] = {(char[]){"compare"}, files[old].text, files[new].text};
        _exit(freopen("/dev/null", "w", stdout) ? (int)commands_dispatch(COUNT_OF(words), words)
                                                : STATUS_USAGE);
    }
    const int status = wait_for(child, usage);
    bench_require(status != STATUS_USAGE, "the exports could not be compared");
    return status == STATUS_FAILED;
}

static void count_alarms(const char *options)
{
    unsigned false_alarms = 0, caught = 0, tails = 0;
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        for (enum file file = 0; file < FILE_COUNT; file++)
            export(options, trial * FILE_COUNT + file, file);
        false_alarms += finds_regression(OLD_FILE, SAME_FILE, NULL);
        caught += finds_regression(OLD_FILE, SLOW_FILE, NULL);
        tails += finds_regression(OLD_FILE, SPIKY_FILE, NULL);
    }
    printf("| `%s` | %u | %u | %u | %s |\n", options, false_alarms, caught, tails,
           bench_met(false_alarms <= 1 && caught >= TRIALS - 1 && tails >= TRIALS - 1));
}

/* Repeats a real export's rows, each time with another shape. */
static void multiply_rows(enum file file)
{
    enum { ROWS = 2 };
    static const char shape[] = ",1024,1024,";
    export("--workload forward --impl tuned --dim 1024 --time 300ms", file, file);
    char lines[1 + ROWS][4096];
    FILE *const stream = fopen(files[file].text, "r+");
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        bench_require(stream && fgets(lines[i], sizeof lines[i], stream),
                      "an export could not be read");
    fseek(stream, (long)strlen(lines[0]), SEEK_SET);
    for (size_t row = 0; row < MILLION; row++) {
        const char *const line = lines[1 + row % ROWS], *const at = strstr(line, shape);
        const size_t scrambled = row / ROWS * 7919 % MILLION;
        fprintf(stream, "%.*s,%zu,%zu,%s", (int)(at - line), line, 1 + scrambled / 1000,
                1 + scrambled % 1000, at + strlen(shape));
    }
    bench_require(!ferror(stream) && fclose(stream) == 0,
                  "a million rows take 400 MB a file: set TMPDIR");
}

static void time_a_million(void)
{
    multiply_rows(OLD_FILE);
    multiply_rows(SLOW_FILE);
    struct rusage usage;
    const int64_t start = clock_now(&system_clock);
    finds_regression(OLD_FILE, SLOW_FILE, &usage);
    printf("\nA million rows in each file: %s, and %s of memory at the peak.\n",
           units_duration((double)(clock_now(&system_clock) - start)).text,
           units_bytes((double)usage.ru_maxrss * KIB).text);
}

void bench_compare(void)
{
    static const char *const names[FILE_COUNT] = {"old.csv", "same.csv", "slow.csv", "spiky.csv"};
    const char *const parent = getenv("TMPDIR");
    struct path folder = path_join(parent ? parent : "/tmp", "loraprof-bench-XXXXXX");
    bench_require(mkdtemp(folder.text), "no scratch folder could be made: set TMPDIR");
    for (enum file file = 0; file < FILE_COUNT; file++)
        files[file] = path_join(folder.text, names[file]);

    pthread_t noise_thread;
    struct error error;
    is_noisy = true;
    bench_require(thread_start(&noise_thread, "neighbour", make_noise, NULL, &error),
                  error.message);
    printf("| Each file is one run of | False alarms in %d | 15%% slow-downs caught in %d | Slow "
           "tails caught in %d | Target |\n"
           "|---|---|---|---|---|\n",
           TRIALS, TRIALS, TRIALS);
    count_alarms("--workload forward --impl tuned --dim 1024,2048,4096 --time 250ms");
    count_alarms("--workload layer --impl fused --dim 512,1024 --time 300ms");
    count_alarms("--workload layer --impl fused --dim 512,1024");
    is_noisy = false;
    pthread_join(noise_thread, NULL);

    time_a_million();
    for (enum file file = 0; file < FILE_COUNT; file++)
        remove(files[file].text);
    rmdir(folder.text);
}
