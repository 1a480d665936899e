#include "options/options.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/sizes.h"
#include "decoder/scoring.h"
#include "engine/stopping.h"
#include "options/table.h"

/* A limit on a test that does not run would pass without being checked. */
static bool check_stress_limits(const struct words *words, const struct axis *tests,
                                struct error *error)
{
    bool has_sustained = false, has_contention = false;
    for (size_t i = 0; i < tests->count; i++)
        *(tests->values[i] == STRESS_SUSTAINED ? &has_sustained : &has_contention) = true;
    if (!has_sustained && words_have(words, "--max-slowdown"))
        return FAIL(error, "--max-slowdown is for the sustained test: add that to --test");
    return has_contention ||
           !(words_have(words, "--max-loss") || words_have(words, "--max-p99-rise")) ||
           FAIL(error, "--max-loss and --max-p99-rise are for the memory and saturation tests: add "
                       "one to --test");
}

/* An option that would be ignored is refused. */
static bool check_server_options(const struct words *words, const struct options *options,
                                 struct error *error)
{
    static const char *const for_server[] = {"--served-model", "--served-adapters", "--timeout",
                                             "--time", "--watch"};
    static const char *const for_decoder[] = {"--chunk",   "--page-size",    "--kv-tokens",
                                              "--quality", "--adapter-size", "--adapter-dtype"};
    const bool has_url = words_have(words, "--url");
    const size_t server_count =
        options->command == FOR_LOAD ? COUNT_OF(for_server) : COUNT_OF(for_server) - 2;
    for (size_t i = 0; !has_url && i < server_count; i++)
        if (words_have(words, for_server[i]))
            return FAIL(error, "%s is for a load on a server: add --url, or drop it",
                        for_server[i]);
    for (size_t i = 0; has_url && i < COUNT_OF(for_decoder); i++)
        if (words_have(words, for_decoder[i]))
            return FAIL(error,
                        "%s is for loraprof's own decoder, and cannot change a server: drop it",
                        for_decoder[i]);
    if (has_url && words_have(words, "--time") &&
        (words_have(words, "--requests") || options->load.convoy || options->watch))
        return FAIL(error, "--time has no effect with --requests, --convoy or --watch: drop one");
    return !has_url || options->command != FOR_UI ||
           !(words_have(words, "--csv") || words_have(words, "--json")) ||
           FAIL(error, "the screen does not record a load as it runs: press e there, or use "
                       "`loraprof load --url`");
}

static bool check_training_options(const struct words *words, const struct options *options,
                                   struct error *error)
{
    const struct training_options *const training = &options->training;
    const struct axis *const adapter_dtypes = &options->plan.axes[AXIS_ADAPTER_DTYPE];
    if (options->command != FOR_MODEL && !options_ask_for_choices(options))
        return training->tokens <= MAX_SCORED_TOKENS ||
               FAIL(error, "--tokens is over the limit for a check: give %d at most",
                    MAX_SCORED_TOKENS);
    if (words_have(words, "--tokens") && !training_has_sequences(training))
        return FAIL(error,
                    "--tokens is for a training step or a KV cache: add --train or --memory");
    if (training->tokens == 0)
        return FAIL(error, "a sequence needs a token: give --tokens 1 or more");
    if (training->chooses && words_have(words, "--adapter"))
        return FAIL(error, "--choose is for an adapter that is not trained yet: give only --model");
    if (training->trains && !training->chooses &&
        (adapter_dtypes->count > 1 || adapter_dtypes->values[0] != ADAPTER_F32))
        return FAIL(error, "PEFT trains an adapter in f32: drop --adapter-dtype");
    return true;
}

static size_t count_given(const struct words *words)
{
    size_t count = 0;
    for (size_t i = 0; i < option_count; i++)
        count += words->line.given[i] != NULL;
    return count;
}

/* Checks the options against each other. */
static bool check_together(const struct words *words, const struct options *options,
                           struct error *error)
{
    const struct sampling_rules *const rules = &options->plan.rules;
    if (words_have(words, "--dim") && words_have(words, "--model"))
        return FAIL(error, "--dim and --model both give the sizes: keep one");
    if (words_have(words, "--dim") && words_have(words, "--targets"))
        return FAIL(error, "--dim and --targets both give the sizes: keep one");
    if (options->budgets.enforces_default && options->command & (FOR_MODEL | FOR_LOAD))
        return FAIL(error, "a model has no default budget: name a class, as --budget interactive");
    if (options->command == FOR_STRESS && options->plan.selection.count > 1)
        return FAIL(error, "stress tests one implementation: give --impl one name");
    if (options->token_ids && words_have(words, "--tokens"))
        return FAIL(error, "--token-ids and --tokens both give the text: keep one");
    if (words_have(words, "--launch") && options->plan.device == DEVICE_CPU)
        return FAIL(error, "--launch is for a GPU: add --device cuda");
    if ((options->clear || options->show) && count_given(words) > 1u + options->markdown)
        return FAIL(error, "%s applies to all that is stored: give it no other option",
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
    return check_server_options(words, options, error) &&
           check_training_options(words, options, error) &&
           check_stress_limits(words, &options->stress_tests, error);
}

static void derive_energy_and_heat(const struct words *words, struct options *options)
{
    struct sampling_rules *const rules = &options->plan.rules;
    options->energy |= words_have(words, "--energy-time");
    for (size_t i = 0; i < options->budgets.count; i++)
        options->energy |= metric_kinds[options->budgets.list[i].metric].needs_energy;
    if (!options->energy)
        rules->energy_ns = 0;
    if (options->no_guard)
        rules->guard.patience_ns = 0;
    /* Without --resume-below, keep the default gap of 10 degrees. */
    if (words_have(words, "--pause-above") && !words_have(words, "--resume-below"))
        rules->guard.resume_c = rules->guard.pause_c - 10;
    rules->remeasures = !options->no_remeasure;
}

static void derive(const struct words *words, struct options *options)
{
    const struct axis *const threads = &options->plan.axes[AXIS_THREADS];
    options->plan.selection.with_probes = words_have(words, "--calls");
    options->engine.device = options->plan.device;
    options->engine.asked_workers = options->engine.workers;
    if (words_have(words, "--budget"))
        options->plan.rules.limits = budgets_row_limits(&options->budgets);
    options->load.rank_given = words_have(words, "--rank");
    options->load.dtype_given = words_have(words, "--dtype");
    options->load.watches = options->watch;
    options->training.trains |= options->training.checkpoints;
    if (!words_have(words, "--tokens"))
        options->training.tokens = USUAL_TRAINING_TOKENS;
    options->time_given = words_have(words, "--time");
    options->plan.rules.min_samples_outrank_time =
        words_have(words, "--min-samples") && !options->time_given;
    for (size_t i = 0; i < threads->count; i++)
        options->engine.threads = size_max(options->engine.threads, threads->values[i]);
}

static bool parse_row(const struct words *words, size_t index, struct options *options,
                      struct error *error)
{
    const struct option_row *const row = &option_table[index];
    const char *const fallback = option_fallback(row, options->command);
    void *const field = (char *)options + row->field;
    const char *text;
    if (!row->parse)
        return true;
    for (size_t use = 0; (text = words_use(words, index, use)); use++)
        if (!row->parse(row, text, field, error))
            return false;
    return words->line.given[index] || !fallback || row->parse(row, fallback, field, error);
}

static void set_unless_given(struct words *words, const char *name, const char *text)
{
    if (!words_have(words, name))
        line_set(&words->line, name, text);
}

/* A longer prompt hides the time that HTTP takes, and a shorter reply gives more rounds. */
static void choose_server_defaults(struct words *words)
{
    set_unless_given(words, "--adapters", "1");
    if (!words_have(words, "--rate"))
        set_unless_given(words, "--concurrency", "1");
    if (words_have(words, "--convoy"))
        return;
    set_unless_given(words, "--prompt-tokens", "128");
    set_unless_given(words, "--output-tokens", "32");
}

/* Defaults that depend on other options. */
static void choose_defaults(unsigned command, struct words *words)
{
    const bool has_adapter = words_have(words, "--adapter") || words_have(words, "--targets");
    const bool has_model = words_have(words, "--model");
    if (command == FOR_MODEL && has_model && !has_adapter)
        line_set(&words->line, "--targets", "all-linear");
    if (command == FOR_MODEL && words_have(words, "--choose"))
        set_unless_given(words, "--rank", CHOSEN_RANKS);
    if (words_have(words, "--ggml"))
        set_unless_given(words, "--impl",
                         command & (FOR_STRESS | FOR_MODEL) ? "ggml" : "ggml,tuned");
    if (words_have(words, "--python") && !words_have(words, "--plugin") && command != FOR_TUNE)
        set_unless_given(words, "--impl",
                         command & (FOR_STRESS | FOR_MODEL) ? "torch" : "torch,tuned");
    if (command == FOR_LOAD && words_have(words, "--url"))
        choose_server_defaults(words);

    const char *const device = line_get(&words->line, "--device");
    const bool is_cpu = !device || strcasecmp(device, device_names[DEVICE_CPU]) == 0;
    if (command == FOR_FUSE && is_cpu && !words_have(words, "--workload") && !has_model &&
        !has_adapter && !words_have(words, "--calls") && !words_have(words, "--dtype") &&
        !words_have(words, "--rank"))
        line_set(&words->line, "--workload",
                 "layer,multi,relu-add,add-mul,mul-add,sigmoid-mul,"
                 "tanh-scale,add-relu-mul,batch-norm,layer-norm");
}

static void derive_model_words(const struct words *words, struct options *options)
{
    struct model_words *const model = &options->model_words;
    /* The command's default model is unlikely to be the adapter's, or the server's. */
    if ((words_have(words, "--adapter") || words_have(words, "--url")) &&
        !words_have(words, "--model"))
        model->model = NULL;
    /* With --dim, --rank selects among the adapter's modules instead of overriding their ranks. */
    if (words_have(words, "--rank") && !words_have(words, "--dim"))
        model->rank = options->plan.axes[AXIS_RANK].values[0];
    model->alpha = options->plan.details.alpha;
    model->rslora = options->plan.details.rslora;
}

bool options_parse(unsigned command, const struct words *typed, struct options *options,
                   struct error *error)
{
    struct words words = *typed;
    *options = (struct options){command, words, .plan.selection.isa = loraprof_isa_best(),
                                .engine.sysroot = "", .threshold = NAN};
    memcpy(options->operands, words.operands, sizeof words.operands);
    choose_defaults(command, &words);
    options->implied = words.line;
    for (size_t i = 0; i < option_count; i++)
        if (!parse_row(&words, i, options, error))
            return false;
    derive(&words, options);
    derive_model_words(&words, options);
    derive_energy_and_heat(&words, options);
    return check_together(typed, options, error);
}

void options_free(struct options *options)
{
    plan_free(&options->plan);
    free(options->stress_tests.values);
    options->stress_tests = (struct axis){0};
    adapter_free(&options->adapter);
    free(options->heap_adapter);
    options->heap_adapter = NULL;
    free(options->warning);
    options->warning = NULL;
    load_choices_free(&options->load);
}
