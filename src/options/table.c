#include "options/table.h"

#include <stddef.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "options/budgets.h"
#include "stats/paired.h"

#define PARSER(name)                                                                               \
    static bool name(const struct option_row *row, const char *text, struct options *options,      \
                     struct error *error)

#define FIELD(member) offsetof(struct options, member)
#define NAMES(array) .names = (array), .name_count = COUNT_OF(array)
#define MAX_COUNT UINT64_C(1000000000000)

/* The commands that share options. */
enum {
    PLAIN = FOR_UI | FOR_RUN,
    MEASURING = PLAIN | FOR_FUSE | FOR_TUNE | FOR_STRESS,
    MODELS = MEASURING | FOR_INSPECT | FOR_MODEL | FOR_LOAD,
    SAMPLING = PLAIN | FOR_FUSE | FOR_TUNE,
    GUARDED = SAMPLING | FOR_MODEL,
    SENSING = MEASURING | FOR_MODEL | FOR_LOAD | FOR_DOCTOR | FOR_VIEW,
    EXPORTING = MODELS | FOR_COMPARE,
    ANY = (FOR_GENERATE << 1) - 1,
};

static void *field(const struct option_row *row, struct options *options)
{
    return (char *)options + row->field;
}

/* For an option that is acted on before parsing. */
PARSER(parse_nothing)
{
    (void)row, (void)text, (void)options, (void)error;
    return true;
}

PARSER(parse_switch)
{
    (void)text, (void)error;
    *(bool *)field(row, options) = true;
    return true;
}

PARSER(check_text)
{
    (void)options;
    return *text || FAIL(error, "%s is empty: give it a %s", row->name, row->argument);
}

PARSER(parse_text)
{
    *(const char **)field(row, options) = text;
    return check_text(row, text, options, error);
}

PARSER(parse_u64)
{
    return values_parse_count(text, row->name, row->limits, field(row, options), error);
}

PARSER(parse_size)
{
    uint64_t count = 0;
    const bool parsed = values_parse_count(text, row->name, row->limits, &count, error);
    *(size_t *)field(row, options) = count;
    return parsed;
}

PARSER(parse_duration)
{
    return values_parse_duration(text, row->name, field(row, options), error);
}

PARSER(parse_real)
{
    return values_parse_real(text, row->name, (double)row->limits.max, field(row, options), error);
}

PARSER(parse_fraction)
{
    return values_parse_fraction(text, row->name, field(row, options), error);
}

PARSER(parse_counts)
{
    return values_parse_counts(text, row->name, row->limits, field(row, options), error);
}

PARSER(parse_dims)
{
    return values_parse_dims(text, row->name, field(row, options), error);
}

PARSER(parse_names)
{
    return values_parse_names(text, row->name, row->names, row->name_count, field(row, options),
                              error);
}

PARSER(parse_device)
{
    size_t index = 0;
    const bool found = text_choose(text, row->names, row->name_count, row->name, &index, error);
    options->plan.device = options->engine.device = (enum device)index;
    return found;
}

PARSER(parse_stop)
{
    size_t index = 0;
    const bool found = text_choose(text, row->names, row->name_count, row->name, &index, error);
    options->plan.rules.stop = (enum stop_rule)index;
    return found;
}

PARSER(parse_workloads)
{
    while (text) {
        char name[64];
        size_t index;
        if (!values_next_item(&text, row->name, name, sizeof name, error) ||
            !catalog_find(options->plan.device, name, &index, error) ||
            !values_append(field(row, options), index, error))
            return false;
    }
    return true;
}

PARSER(parse_implementations)
{
    struct variant_selection *const selection = &options->plan.selection;
    while (text) {
        if (selection->count == MAX_NAMED_VARIANTS)
            return FAIL(error, "%s takes %d names at most", row->name, MAX_NAMED_VARIANTS);
        if (!values_next_item(&text, row->name, selection->names[selection->count++],
                              VARIANT_NAME_SIZE, error))
            return false;
    }
    return true;
}

PARSER(parse_baseline)
{
    return values_next_item(&text, row->name, options->plan.selection.baseline, VARIANT_NAME_SIZE,
                            error) &&
           (!text || FAIL(error, "%s takes one name, not a list", row->name));
}

PARSER(parse_budgets)
{
    const bool parsed = budgets_parse(text, field(row, options), error);
    options->plan.rules.limits = budgets_row_limits(&options->budgets);
    return parsed;
}

PARSER(parse_workers)
{
    const bool parsed = parse_size(row, text, options, error);
    options->engine.asked_workers = options->engine.workers;
    return parsed;
}

PARSER(parse_percent)
{
    return values_parse_percent(text, row->name, field(row, options), error);
}

PARSER(parse_isa)
{
    const char *names[LORAPROF_ISA_COUNT];
    for (enum loraprof_isa isa = 0; isa < LORAPROF_ISA_COUNT; isa++)
        names[isa] = loraprof_isa_name(isa);
    size_t cap;
    if (!text_choose(text, names, COUNT_OF(names), row->name, &cap, error))
        return false;
    const enum loraprof_isa best = loraprof_isa_best();
    if (cap != LORAPROF_ISA_SCALAR && (cap == LORAPROF_ISA_NEON) != (best == LORAPROF_ISA_NEON))
        return FAIL(error, "--isa %s is for another kind of CPU; the best here is %s", names[cap],
                    names[best]);
    options->plan.selection.isa = (enum loraprof_isa)size_min(cap, best);
    return true;
}

const struct option_row option_table[] = {
    {"--device", "NAME", "cpu", MEASURING | FOR_LIST, "cpu or cuda", parse_device,
     NAMES(device_names),
     .heading = "Cases (lists cross with each other; 1..64 doubles, 8..64+8 steps)"},
    {"--workload", "LIST", "layer", MEASURING, "what to measure; `loraprof list` has the names",
     parse_workloads, .field = FIELD(plan.axes[AXIS_WORKLOAD])},
    {"--dim", "LIST", "4096", MEASURING, "layer sizes, each N or INxOUT", parse_dims,
     .field = FIELD(plan.axes[AXIS_DIM])},
    {"--model", "PRESET|PATH", NULL, MODELS, "a preset, config.json or folder", parse_text,
     .field = FIELD(model_words.model)},
    {"--adapter", "PATH", NULL, MODELS, "an adapter's sizes and ranks: its folder or file",
     parse_text, .field = FIELD(model_words.adapter)},
    {"--targets", "NAMES", NULL, MODELS, "what to adapt: names, all-linear or a pattern",
     parse_text, .field = FIELD(model_words.targets)},
    {"--rank", "LIST", "16", MODELS, "adapter ranks", parse_counts, FIELD(plan.axes[AXIS_RANK]),
     .limits = {1, MAX_RANK}},
    {"--batch", "LIST", "1", MEASURING | FOR_MODEL, "rows in a call", parse_counts,
     FIELD(plan.axes[AXIS_BATCH]), .limits = {1, MAX_BATCH}},
    {"--adapters", "LIST", "8", MEASURING | FOR_LOAD, "adapters in a mixed batch", parse_counts,
     FIELD(plan.axes[AXIS_ADAPTERS]), .limits = {1, MAX_ADAPTERS}},
    {"--dtype", "LIST", "f32", MEASURING | FOR_MODEL | FOR_LOAD, "number types of the base weights",
     parse_names, FIELD(plan.axes[AXIS_DTYPE]), NAMES(dtype_names)},
    {"--cache", "LIST", "warm", MEASURING | FOR_MODEL,
     "warm, or cold: weights always come from memory", parse_names, FIELD(plan.axes[AXIS_CACHE]),
     NAMES(cache_mode_names)},
    {"--threads", "LIST", "1", MEASURING | FOR_MODEL | FOR_LOAD, "threads inside a kernel",
     parse_counts, FIELD(plan.axes[AXIS_THREADS]), .limits = {1, MAX_THREADS}},
    {"--alpha", "N", NULL, MODELS, "the adapter's alpha, in place of twice the rank", parse_real,
     FIELD(plan.details.alpha), .limits = {0, MAX_DIMENSION}},
    {"--rslora", NULL, NULL, MODELS, "scale by alpha / sqrt(rank), not alpha / rank", parse_switch,
     .field = FIELD(plan.details.rslora)},
    {"--skewed", NULL, NULL, MEASURING | FOR_LOAD, "a mixed batch favours its first adapters",
     parse_switch, .field = FIELD(plan.details.skewed)},
    {"--dx", NULL, NULL, MEASURING, "a backward pass gives the input's gradient too", parse_switch,
     .field = FIELD(plan.details.with_dx)},
    {"--launch", "LIST", "single", MEASURING, "on a GPU: single launches, or graph replays",
     parse_names, FIELD(plan.axes[AXIS_LAUNCH]), NAMES(launch_names)},
    {"--adapter-size", "PCT", NULL, PLAIN | FOR_FUSE | FOR_MODEL | FOR_LOAD,
     "its norm over W's, for a merge's loss [5%, or its own]", parse_fraction,
     .field = FIELD(plan.details.adapter_size)},
    {"--seed", "N", "1", MEASURING | FOR_MODEL | FOR_LOAD,
     "for the operands and the order of calls", parse_u64, FIELD(plan.seed),
     .limits = {0, INT64_MAX}},

    {"--impl", "LIST", NULL, PLAIN | FOR_STRESS | FOR_MODEL, "which to time", parse_implementations,
     .heading = "Implementations"},
    {"--baseline", "NAME", NULL, PLAIN, "what speedups are over, in place of the workload's own",
     .parse = parse_baseline},
    {"--isa", "NAME", NULL, MEASURING | FOR_MODEL | FOR_LOAD,
     "cap our kernels at scalar, avx2, avx512 or neon", .parse = parse_isa},
    {"--plugin", "FILE.so", NULL, PLAIN, "add a kernel of your own; may be repeated", check_text,
     .repeats = true},
    {"--plugin-timeout", "TIME", "10s", PLAIN, "after which a silent plugin has hung",
     parse_duration, .field = FIELD(plan.rules.plugin_ns)},
    {"--untuned", NULL, NULL, PLAIN | FOR_FUSE | FOR_STRESS | FOR_MODEL,
     "ignore the settings that `tune` has kept", parse_switch, .field = FIELD(plan.is_untuned)},

    {"--threshold", "PCT", NULL, FOR_FUSE, "the benefit to clear, in place of each operation's own",
     parse_percent, FIELD(threshold),
     .heading = "Deciding (with no hint of a layer, every operation is taken)"},
    {"--learning-rate", "N", "0.1", FOR_FUSE, "how fast old measurements fade", parse_fraction,
     .field = FIELD(learning_rate)},
    {"--predict", NULL, NULL, FOR_FUSE, "answer from the history, without measuring", parse_switch,
     .field = FIELD(predict)},
    {"--min-gain", "PCT", "10%", FOR_TUNE, "what a change must surely gain, twice", parse_percent,
     FIELD(min_gain), .heading = "Tuning"},
    {"--check-every", "TIME", "300s", FOR_TUNE, "with --watch: between checks on kept settings",
     parse_duration, .field = FIELD(check_ns)},
    {"--fresh", NULL, NULL, FOR_TUNE, "try again the changes that were rejected", parse_switch,
     .field = FIELD(fresh)},
    {"--show", NULL, NULL, FOR_TUNE, "print the kept settings as C, and stop", parse_switch,
     .field = FIELD(show)},
    {"--clear", NULL, NULL, FOR_FUSE | FOR_TUNE, "forget what was learnt on this machine, and stop",
     parse_switch, FIELD(clear), .heading = "Stored state"},

    {"--time", "TIME", "2s", MEASURING | FOR_MODEL,
     "a case's cap, past 8 rounds and a budget's needs", parse_duration, FIELD(plan.rules.max_ns),
     .heading = "Sampling"},
    {"--stop", "RULE", "precise", PLAIN, "precise: verdicts settle; cv: the CV rule holds",
     parse_stop, NAMES(stop_rule_names)},
    {"--watch", NULL, NULL, PLAIN | FOR_TUNE, "go on measuring until interrupted", parse_switch,
     .field = FIELD(watch)},
    {"--workers", "N", "1", PLAIN, "cases at once, each on a CPU of its own", parse_workers,
     FIELD(engine.workers), .limits = {1, MAX_THREADS}},
    {"--warmup", "N", "3", MEASURING, "untimed calls before sampling, at least", parse_size,
     FIELD(plan.rules.warmup_calls), .limits = {0, MAX_COUNT}},
    {"--min-samples", "N", "100", SAMPLING, "samples that a case needs; only --time overrules",
     parse_size, FIELD(plan.rules.min_samples), .limits = {1, MAX_COUNT}},
    {"--max-samples", "N", NULL, PLAIN, "stop at this many samples", parse_size,
     FIELD(plan.rules.max_samples), .limits = {(uint64_t)2 * PAIRED_MIN_ROUNDS, MAX_COUNT}},

    {"--cv-target", "FRACTION", "5%", PLAIN, "the CV that a window must stay under", parse_fraction,
     FIELD(plan.rules.cv.target),
     .heading = "The CV rule (CV is the standard deviation over the mean)"},
    {"--cv-window", "N", "50", PLAIN, "samples in a window", parse_size,
     FIELD(plan.rules.cv.window), .limits = {2, MAX_COUNT}},
    {"--cv-streak", "N", "3", PLAIN, "quiet windows in a row", parse_size,
     FIELD(plan.rules.cv.streak), .limits = {1, MAX_COUNT}},
    {"--cv-after", "N", "100", PLAIN, "samples before a window counts", parse_size,
     FIELD(plan.rules.cv.min_samples), .limits = {0, MAX_COUNT}},
    {"--cv-give-up", "N", "10000", PLAIN, "samples at which --stop cv gives up", parse_size,
     FIELD(plan.rules.cv.give_up), .limits = {(uint64_t)2 * PAIRED_MIN_ROUNDS, MAX_COUNT}},

    {"--budget", "LIST", NULL, PLAIN | FOR_MODEL | FOR_LOAD,
     "as 'p99<2ms,memory<1GiB'; exit 1 if over, 3 if unjudged", parse_budgets, FIELD(budgets),
     .repeats = true, .heading = "Budgets, energy and heat"},
    {"--energy", NULL, NULL, PLAIN, "then run each row alone, for watts and joules", parse_switch,
     .field = FIELD(energy)},
    {"--energy-time", "TIME", "1s", PLAIN, "how long each row runs for that", parse_duration,
     .field = FIELD(plan.rules.energy_ns)},
    {"--pause-above", "C", "80", GUARDED, "pause between rounds above this temperature", parse_real,
     FIELD(plan.rules.guard.pause_c), .limits = {0, 150}},
    {"--resume-below", "C", "70", GUARDED, "and go on below this one", parse_real,
     FIELD(plan.rules.guard.resume_c), .limits = {0, 150}},
    {"--cool-wait", "TIME", "1m", GUARDED, "or after this long, flagged", parse_duration,
     .field = FIELD(plan.rules.guard.patience_ns)},
    {"--no-guard", NULL, NULL, GUARDED, "never pause for heat", parse_switch,
     .field = FIELD(no_guard)},
    {"--no-remeasure", NULL, NULL, GUARDED, "flag a disturbed case, but do not measure it again",
     parse_switch, .field = FIELD(no_remeasure)},

    {"--test", "LIST", "sustained,memory,saturation", FOR_STRESS, "which to run", parse_names,
     FIELD(stress_tests), NAMES(stress_test_names),
     .heading = "Tests (--time is the sustained run's length)"},
    {"--max-slowdown", "PCT", "10%", FOR_STRESS,
     "from the first tenth of a sustained run to the last", parse_percent,
     .field = FIELD(stress_limits.slowdown)},
    {"--max-loss", "PCT", "30%", FOR_STRESS, "of throughput, beside other work", parse_percent,
     .field = FIELD(stress_limits.throughput_loss)},
    {"--max-p99-rise", "PCT", "100%", FOR_STRESS, "beside other work", parse_percent,
     .field = FIELD(stress_limits.p99_rise)},

    {"--concurrency", "LIST", NULL, FOR_LOAD, "requests at once: 8, or with --rate at most 64",
     parse_counts, FIELD(load.concurrency), .limits = {1, MAX_CONCURRENCY}, .heading = "The load"},
    {"--rate", "PER_SECOND", NULL, FOR_LOAD, "requests arrive at random, served in time or not",
     parse_real, FIELD(load.rate), .limits = {0, MAX_REQUESTS}},
    {"--requests", "N", NULL, FOR_LOAD, "twice the concurrency; with --rate 16, --convoy 100",
     parse_size, FIELD(load.requests.count), .limits = {1, MAX_REQUESTS}},
    {"--prompt-tokens", "N", "32", FOR_LOAD, "the mean length of a prompt", parse_size,
     FIELD(load.requests.prompt_tokens), .limits = {1, MAX_TOKENS}},
    {"--output-tokens", "N", "64", FOR_LOAD, "the mean length of an answer", parse_size,
     FIELD(load.requests.output_tokens), .limits = {1, MAX_TOKENS}},
    {"--fixed-lengths", NULL, NULL, FOR_LOAD, "every request has just those lengths", parse_switch,
     .field = FIELD(load.fixed_lengths)},
    {"--chunk", "N", "32", FOR_LOAD, "prompt tokens in one step", parse_size,
     FIELD(load.chunk_tokens), .limits = {1, MAX_BATCH}},
    {"--page-size", "LIST", "16", FOR_LOAD, "tokens in a page of the KV cache", parse_counts,
     FIELD(load.page_tokens), .limits = {1, MAX_TOKENS}},
    {"--kv-tokens", "N", NULL, FOR_LOAD, "the KV pool's size; when it is full, requests wait",
     parse_size, FIELD(load.kv_tokens), .limits = {1, UINT32_MAX}},
    {"--quality", NULL, NULL, FOR_LOAD, "what rounding and merging do to the logits", parse_switch,
     .field = FIELD(load.quality)},

    {"--convoy", NULL, NULL, FOR_LOAD, "put long requests ahead; exit 1 if the rest suffer",
     parse_switch, FIELD(load.convoy), .heading = "The convoy test"},
    {"--long-requests", "N", NULL, FOR_LOAD, "in place of a tenth of --requests", parse_size,
     FIELD(load.long_requests.count), .limits = {1, MAX_CONCURRENCY}},
    {"--long-prompt", "N", NULL, FOR_LOAD, "in place of 64 times --prompt-tokens", parse_size,
     FIELD(load.long_requests.prompt_tokens), .limits = {1, MAX_TOKENS}},
    {"--long-output", "N", NULL, FOR_LOAD, "in place of 8 times --output-tokens", parse_size,
     FIELD(load.long_requests.output_tokens), .limits = {1, MAX_TOKENS}},

    {"--warn", "FRACTION", "2%", FOR_COMPARE, "warn of a row that is clearly this much slower",
     parse_fraction, FIELD(alarms.warn), .heading = "Regressions"},
    {"--fail", "FRACTION", "5%", FOR_COMPARE, "exit with 1 if one is clearly this much slower",
     parse_fraction, .field = FIELD(alarms.fail)},
    {"--placement", "FRACTION", "3%", FOR_COMPARE, "what memory placement may add to a change",
     parse_fraction, .field = FIELD(alarms.placement)},

    {"--csv", "FILE", NULL, EXPORTING, "save rows as CSV; - is standard output", parse_text,
     FIELD(exports[EXPORT_CSV]), .heading = "Output"},
    {"--json", "FILE", NULL, EXPORTING, "save rows as JSON; - is standard output", parse_text,
     .field = FIELD(exports[EXPORT_JSON])},
    {"--markdown", NULL, NULL, FOR_COMPARE, "print the table as Markdown", parse_switch,
     .field = FIELD(markdown)},
    {"--force", NULL, NULL, EXPORTING | FOR_NEW_PLUGIN, "replace files that exist", parse_switch,
     .field = FIELD(force)},
    {"--calls", "N", "1000", PLAIN | FOR_FUSE, "calls per adapter: decide whether to merge",
     parse_u64, FIELD(calls), .limits = {1, MAX_CALLS}},
    {"--theme", "NAME", NULL, FOR_UI | FOR_VIEW, "a theme's name, or a theme file", parse_text,
     .field = FIELD(theme)},
    {"--log-every", "TIME", "10s", FOR_UI, "add a watched case to --csv and --json this often",
     parse_duration, .field = FIELD(log_ns)},
    {"--no-mouse", NULL, NULL, FOR_UI | FOR_VIEW, "leave the mouse to the terminal", parse_switch,
     .field = FIELD(no_mouse)},
    {"--no-settings", NULL, NULL, FOR_UI | FOR_VIEW, "start without the saved settings",
     parse_switch, .field = FIELD(no_settings)},

    {"--sensor", "NAME", NULL, SENSING, "the temperature sensor to take for the CPU's", parse_text,
     FIELD(engine.sensor), .heading = "Other"},
    {"--sysroot", "DIR", NULL, SENSING, "read sensors and memory from DIR/sys and DIR/proc",
     parse_text, .field = FIELD(engine.sysroot)},
    {"--help", NULL, NULL, ANY, "show this help", .parse = parse_nothing},
    {"--version", NULL, NULL, ANY, "show the version", .parse = parse_nothing},
};

const size_t option_count = COUNT_OF(option_table);
_Static_assert(COUNT_OF(option_table) <= MAX_OPTIONS, "raise MAX_OPTIONS");

const char *option_fallback(const struct option_row *row, unsigned command)
{
    static const struct {
        unsigned command;
        const char *name, *fallback;
    } own[] = {
        {FOR_MODEL, "--cache", "cold"},
        {FOR_STRESS, "--time", "30s"},
        {FOR_LOAD, "--model", "Qwen2.5-0.5B"},
        {FOR_LOAD, "--dtype", "q8_0"},
    };
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (own[i].command == command && strcmp(own[i].name, row->name) == 0)
            return own[i].fallback;
    return row->fallback;
}

const struct option_row *option_named(const char *name)
{
    const size_t index = option_index(name);
    return index < option_count ? &option_table[index] : NULL;
}

bool option_takes_path(const struct option_row *row)
{
    const char *const argument = row->argument ? row->argument : "";
    return strstr(argument, "PATH") || strstr(argument, "FILE") || strstr(argument, "DIR");
}
