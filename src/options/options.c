#include "options/options.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/sizes.h"
#include "base/text.h"
#include "engine/stopping.h"
#include "options/line.h"
#include "options/model_options.h"
#include "options/words.h"
#include "report/axes.h"
#include "workloads/providers/cuda/gpu_module.h"

/* A limit for a test that does not run would pass unjudged. */
static bool check_stress_limits(const struct words *words, const struct axis *tests,
                                struct error *error)
{
    bool sustains = false, contests = false;
    for (size_t i = 0; i < tests->count; i++)
        *(tests->values[i] == STRESS_SUSTAINED ? &sustains : &contests) = true;
    if (!sustains && words_have(words, "--max-slowdown"))
        return FAIL(error, "--max-slowdown is for the sustained test: add that to --test");
    return contests || !(words_have(words, "--max-loss") || words_have(words, "--max-p99-rise")) ||
           FAIL(error, "--max-loss and --max-p99-rise are for the memory and saturation tests: add "
                       "one to --test");
}

static bool check_together(const struct words *words, const struct options *options,
                           struct error *error)
{
    const struct sampling_rules *const rules = &options->plan.rules;
    if (words_have(words, "--dim") && words_have(words, "--model"))
        return FAIL(error, "--dim and --model both give the sizes: keep one");
    if (words_have(words, "--launch") && options->plan.device == DEVICE_CPU)
        return FAIL(error, "--launch is for a GPU: add --device cuda");
    if ((options->clear || options->show) && options->argc > 1)
        return FAIL(error, "%s is for all that is stored: give it no other option",
                    options->clear ? "--clear" : "--show");
    if (words_have(words, "--check-every") && !options->watch)
        return FAIL(error, "--check-every is for a watch: add --watch");
    if (options->learning_rate < 0.01)
        return FAIL(error, "--learning-rate must be from 0.01 to 1");
    if (options->energy && options->engine.workers > 1)
        return FAIL(error, "the energy meter covers every worker at once: drop --workers");
    if (rules->guard.resume_c > rules->guard.pause_c)
        return FAIL(error, "--resume-below is over --pause-above: make it %g or less",
                    rules->guard.pause_c);
    const size_t cap = stopping_sample_cap(rules);
    if (words_have(words, "--min-samples") && cap > 0 && cap < rules->min_samples)
        return FAIL(error, "%s is under --min-samples: raise it to %zu",
                    rules->max_samples > 0 ? "--max-samples" : "--cv-give-up", rules->min_samples);
    return check_stress_limits(words, &options->stress_tests, error) &&
           plan_check(&options->plan, error);
}

static void derive_trust(const struct words *words, struct options *options)
{
    struct sampling_rules *const rules = &options->plan.rules;
    options->energy |= words_have(words, "--energy-time");
    for (size_t i = 0; i < options->budgets.count; i++)
        options->energy |= metric_kinds[options->budgets.list[i].metric].needs_energy;
    if (!options->energy)
        rules->energy_ns = 0;
    if (options->no_guard)
        rules->guard.patience_ns = 0;
    /* Whoever moves one end of the guard expects the other to follow. */
    if (words_have(words, "--pause-above") && !words_have(words, "--resume-below"))
        rules->guard.resume_c = rules->guard.pause_c - 10;
    rules->remeasures = !options->no_remeasure;
}

static void derive(const struct words *words, struct options *options)
{
    const struct axis *const threads = &options->plan.axes[AXIS_THREADS];
    options->plan.selection.with_probes = words_have(words, "--calls");
    options->load.rank_given = words_have(words, "--rank");
    options->time_given = words_have(words, "--time");
    options->plan.rules.min_samples_outrank_time =
        words_have(words, "--min-samples") && !options->time_given;
    for (size_t i = 0; i < threads->count; i++)
        options->engine.threads = size_max(options->engine.threads, threads->values[i]);
}

/* Where there is no card, the engine says why. */
static void name_gpu(struct plan *plan)
{
    struct device_facts facts;
    if (plan->device != DEVICE_CPU && gpu_describe(&facts, &(struct error){""}))
        text_copy(plan->details.gpu, sizeof plan->details.gpu, facts.processor);
}

static bool parse_row(unsigned command, const struct words *words, size_t index,
                      struct options *options, struct error *error)
{
    const struct option_row *const row = &option_table[index];
    for (size_t i = 0; i < words->earlier_count; i++)
        if (words->earlier[i].row == index &&
            !row->parse(row, words->earlier[i].text, options, error))
            return false;
    const char *const text =
        words->given[index] ? words->given[index] : option_fallback(row, command);
    return !text || row->parse(row, text, options, error);
}

/* Defaults that hang on other options. */
static void choose_defaults(unsigned command, struct words *words)
{
    const bool has_adapter = words_have(words, "--adapter") || words_have(words, "--targets");
    const bool has_model = words_have(words, "--model");
    if (command == FOR_MODEL && has_model && !has_adapter)
        words->given[option_index("--targets")] = "all-linear";
    const char *const device = words->given[option_index("--device")];
    const bool is_cpu = !device || strcasecmp(device, device_names[DEVICE_CPU]) == 0;
    if (command == FOR_FUSE && is_cpu && !words_have(words, "--workload") && !has_model &&
        !has_adapter && !words_have(words, "--calls") && !words_have(words, "--dtype") &&
        !words_have(words, "--rank"))
        words->given[option_index("--workload")] =
            "layer,multi,relu-add,add-mul,mul-add,sigmoid-mul,"
            "tanh-scale,add-relu-mul,batch-norm,layer-norm";
}

/* After the adapter's own warning, if it has one. */
static void warn(struct options *options, const char *text)
{
    if (options->warning)
        adapter_warn(options->lent_adapter, "%s", text);
    else
        options->warning = text;
}

bool options_parse(unsigned command, int argc, char *const *argv, struct options *options,
                   struct error *error)
{
    struct words words = {.operand_count = 0};
    *options = (struct options){
        .plan.selection.isa = loraprof_isa_best(), .engine.sysroot = "", .threshold = NAN};
    if (!words_gather(command, argc, argv, &words, error))
        return false;
    /* Whoever asks for help may well have a value wrong. */
    options->help = words_have(&words, "--help");
    if (options->help)
        return true;
    choose_defaults(command, &words);
    options->argc = argc;
    options->argv = argv;
    if (!line_check_single(options, error))
        return false;
    memcpy(options->operands, words.operands, sizeof words.operands);
    for (size_t i = 0; i < option_count; i++)
        if (!parse_row(command, &words, i, options, error))
            return false;
    /* A default model would hardly be the adapter's. */
    if (words_have(&words, "--adapter") && !words_have(&words, "--model"))
        options->model_words.model = NULL;
    if (!model_options_apply(options, words_have(&words, "--dim"), words_have(&words, "--rank"),
                             error))
        return false;
    derive(&words, options);
    derive_trust(&words, options);
    if (command != FOR_LIST)
        name_gpu(&options->plan);
    if (options->budgets.enforces_default && command & (FOR_MODEL | FOR_LOAD))
        return FAIL(error, "a model has no default budget: name a class, as --budget interactive");
    if (command == FOR_STRESS && options->plan.selection.count > 1)
        return FAIL(error, "stress tests one implementation: give --impl one name");
    if (command & (FOR_UI | FOR_RUN | FOR_TUNE | FOR_STRESS) && !words_have(&words, "--workload") &&
        !words_have(&words, "--calls"))
        model_options_prefer_dora(options);
    if (command == FOR_LOAD) {
        const struct load_plan plan = options_load_plan(options);
        return load_plan_check(&plan, error);
    }
    if (words_have(&words, "--adapters") && !axis_affects_plan(AXIS_ADAPTERS, &options->plan))
        warn(options, "--adapters changes nothing here: drop it, or add --workload mixed");
    return check_together(&words, options, error);
}

void options_free(struct options *options)
{
    plan_free(&options->plan);
    free(options->stress_tests.values);
    options->stress_tests = (struct axis){0};
    adapter_free(&options->adapter);
    free(options->lent_adapter);
    options->lent_adapter = NULL;
    options->warning = NULL;
    load_choices_free(&options->load);
}
