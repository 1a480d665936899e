/* The fusion history's predictions, and the tuner's gains and false alarms. Nothing is stored. */
#include <stdio.h>

#include "base/sizes.h"
#include "bench.h"
#include "stats/order.h"

#define OPERATIONS                                                                                 \
    "--workload "                                                                                  \
    "relu-add,add-mul,mul-add,sigmoid-mul,tanh-scale,add-relu-mul,batch-norm,layer-norm"

enum { MOST_PREDICTIONS = 128, IDLE_RUNS = 50 };

void bench_fusion(void)
{
    struct fusion_history history = {0};
    struct bench bench;
    bench_open(&bench, OPERATIONS " --dim 1024 --batch 1..4096 --time 100ms");
    const struct fusion_rules rules = options_fusion_rules(&bench.options);
    const size_t seen = bench_run(&bench, fusion_run_cases(&(struct fusion_run){
                                              &bench.options.plan, rules, .history = &history}));
    bench_close(&bench);

    /* Sizes halfway between those in the history. These runs add no records. */
    double errors[MOST_PREDICTIONS], guesses[MOST_PREDICTIONS];
    size_t decided = 0, agreed = 0;
    bench_open(&bench, OPERATIONS " --dim 1440 --batch 1..2048 --time 100ms");
    const size_t count = size_min(bench_count(&bench), MOST_PREDICTIONS);
    for (size_t i = 0; i < count; i++) {
        struct case_spec spec;
        fusion_case(&bench.options.plan, i, &spec);
        struct fusion fusion = fusion_predict(spec.workload, &spec.problem, &rules, &history);
        const enum choice predicted = fusion.choice;
        fusion_judge(&fusion, bench_measure(&bench, &spec), &rules);
        errors[i] = fabs(fusion.prediction.benefit - fusion.benefit.value);
        guesses[i] = fabs(FUSION_GUESS - fusion.benefit.value);
        decided += fusion.choice != CHOICE_UNDECIDED;
        agreed += fusion.choice == predicted;
    }
    order_sort(errors, count);
    order_sort(guesses, count);
    const double error = order_quantile(errors, count, 0.5);
    puts("| Figure | Target | Measured | |\n|---|---|---|---|");
    printf("| Median error of %zu predictions at new sizes, after a pass over %zu | under 0.10 | "
           "%.3f | %s |\n",
           count, seen, error, bench_met(error < 0.1));
    printf("| The same for the bare guess | | %.3f | |\n", order_quantile(guesses, count, 0.5));
    printf("| Predicted decisions that the measurement bore out | | %zu of %zu | |\n", agreed,
           decided);
    bench_close(&bench);
    fusion_history_free(&history);
}

/* Returns the settings that it ends on. */
static struct tuning tune(struct bench *bench, struct tuner_rules rules, size_t *cases)
{
    struct tunings tunings = {0};
    struct tuner tuner = {&bench->options.plan, rules, .tunings = &tunings};
    struct case_source source;
    *cases = tuner_start(&tuner, &source, &tuner.error) ? bench_run(bench, source) : 0;
    const struct tuning found = tuner.tuning;
    tuner_free(&tuner);
    tunings_free(&tunings);
    return found;
}

static struct case_spec case_with(const struct bench *bench, const struct tunables *settings,
                                  size_t count)
{
    struct case_spec spec = bench_spec(bench, 0);
    spec.variant_count = 0;
    spec.rules.skips_roofline = true;
    for (size_t i = 0; i < count; i++)
        case_add_named(&spec, "tuned", loraprof_isa_best())->settings = settings[i].cpu;
    return spec;
}

/* Sets the combination with this number. False if it behaves like an earlier one. */
static bool combine(const struct case_spec *spec, size_t number, struct tunables *settings)
{
    const struct tunables usual = {.cpu = loraprof_default_settings(loraprof_isa_best())};
    *settings = usual;
    for (const struct knob *knob = kernel_knobs + 1; knob->name;
         number /= knob->value_count, knob++) {
        const size_t value = knob->values[number % knob->value_count];
        if (value != knob_get(knob, &usual) &&
            !knob_is_worth_trying(knob, (struct knob_change){spec, settings, value}))
            return false;
        knob_set(knob, settings, value);
    }
    return true;
}

/* Times every combination on the best instruction set, in groups against the best so far. */
static struct tunables search_all(struct bench *bench, size_t *tried)
{
    const struct case_spec plain = bench_spec(bench, 0);
    struct tunables group[MAX_VARIANTS] = {{.cpu = loraprof_default_settings(loraprof_isa_best())}};
    size_t total = 1, count = 1;
    for (const struct knob *knob = kernel_knobs + 1; knob->name; knob++)
        total *= knob->value_count;
    for (size_t number = 0; number < total; number++) {
        count += combine(&plain, number, &group[count]);
        if (count < MAX_VARIANTS && (number + 1 < total || count == 1))
            continue;
        struct case_spec spec = case_with(bench, group, count);
        spec.rules.max_ns /= 2;
        const struct case_result *const result = bench_measure(bench, &spec);
        double best = 1;
        for (size_t i = 1; i < count; i++) {
            const double speedup = result->variants[i].versus[VERSUS_BASELINE].speedup.value;
            group[0] = speedup > best ? group[i] : group[0];
            best = fmax(best, speedup);
        }
        *tried += count - 1;
        count = 1;
    }
    return group[0];
}

static void tune_from_a_poor_start(const char *options)
{
    struct bench bench;
    bench_open(&bench, "%s --time 500ms --min-samples 30 --no-remeasure", options);
    const struct tunables poor = {
        .cpu = {LORAPROF_ISA_SCALAR, 1, 32, .tile_rows = 1, .tile_columns = 16}};
    struct tuner_rules rules = options_tuner_rules(&bench.options, 1);
    size_t cases, tried = 0;
    rules.start = &poor;
    const struct tunables tuned = tune(&bench, rules, &cases).settings;
    const struct tunables settings[] = {search_all(&bench, &tried), tuned, poor};
    struct case_spec spec = case_with(&bench, settings, COUNT_OF(settings));
    spec.rules.min_ns = spec.rules.max_ns = 2 * NS_PER_S;
    const struct case_result *const result = bench_measure(&bench, &spec);
    const struct estimate found = bench_speedup(result);
    printf("| %s | %.1fx as long | %+.1f%% (%+.1f to %+.1f), after %zu cases | %zu | %s |\n",
           case_title(spec.workload, &spec.problem).text,
           1 / result->variants[2].versus[VERSUS_BASELINE].speedup.value, 100 / found.value - 100,
           100 / found.high - 100, 100 / found.low - 100, cases, tried,
           bench_met(1 / found.value <= 1.1));
    bench_close(&bench);
}

/* `forward` multiplies by no W, so the knobs of that product do nothing to it. */
static void tune_idle_knobs(void)
{
    struct knob knobs[MAX_KNOBS + 1] = {{0}};
    size_t count = 0, changes = 0, kept = 0, cases;
    for (const struct knob *knob = kernel_knobs; knob->name; knob++) {
        if (knob->offset > offsetof(struct tunables, cpu.depth_block)) {
            knobs[count] = *knob;
            knobs[count++].matters = NULL;
            changes += knob->value_count - 1;
        }
    }
    struct bench bench;
    bench_open(&bench, "--workload forward --dim 2048 --batch 8 --time 100ms");
    struct tuner_rules rules = options_tuner_rules(&bench.options, 1);
    rules.knobs = knobs;
    for (uint64_t run = 0; run < IDLE_RUNS; run++) {
        bench.options.plan.seed = 100 * run;
        kept += tune(&bench, rules, &cases).is_kept;
    }
    printf("\nWith %zu changes that do nothing, %zu of %d runs kept one: %s.\n", changes, kept,
           IDLE_RUNS, bench_met(kept == 0));
    bench_close(&bench);
}

void bench_tuner(void)
{
    puts("| Case | The poor start | Tuned, against the best of all (within 10%) | Combinations | "
         "|\n|---|---|---|---|---|");
    tune_from_a_poor_start("--dim 768 --batch 8");
    tune_from_a_poor_start("--dim 1024 --batch 1 --dtype q8_0");
    tune_idle_knobs();
}
