#include "options/table.h"

#include <stddef.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "stats/paired.h"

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
    LOADS = FOR_UI | FOR_LOAD,
    CHECKS = FOR_UI | FOR_CHECK,
    EXPORTING = MODELS | FOR_COMPARE | FOR_CHECK,
    REPORTING = (EXPORTING & ~FOR_UI) | FOR_DOCTOR,
    ANY = (FOR_GENERATE << 1) - 1,
};

static bool parse_switch(const struct option_row *row, const char *text, void *field,
                         struct error *error)
{
    (void)row, (void)text, (void)error;
    *(bool *)field = true;
    return true;
}

static bool parse_text(const struct option_row *row, const char *text, void *field,
                       struct error *error)
{
    *(const char **)field = text;
    return *text || FAIL(error, "%s is empty: give it a %s", row->name, row->argument);
}

/* Resolving splits the list, since only the files can tell which commas are part of a path. */
static bool parse_plugins(const struct option_row *row, const char *text, void *field,
                          struct error *error)
{
    (void)field;
    return parse_text(row, text, &text, error);
}

static bool parse_url(const struct option_row *row, const char *text, void *field,
                      struct error *error)
{
    (void)row;
    return url_parse(text, field, error);
}

static bool parse_workloads(const struct option_row *row, const char *text, void *field,
                            struct error *error)
{
    struct plan *const plan = field;
    while (text) {
        char name[64];
        size_t index;
        if (!values_next_item(&text, row->name, name, sizeof name, error) ||
            !catalog_find(plan->device, name, &index, error) ||
            !values_append(&plan->axes[AXIS_WORKLOAD], index, error))
            return false;
    }
    return true;
}

static bool parse_implementations(const struct option_row *row, const char *text, void *field,
                                  struct error *error)
{
    struct variant_selection *const selection = field;
    while (text) {
        if (selection->count == MAX_NAMED_VARIANTS)
            return FAIL(error, "%s takes %d names at most", row->name, MAX_NAMED_VARIANTS);
        if (!values_next_item(&text, row->name, selection->names[selection->count++],
                              VARIANT_NAME_SIZE, error))
            return false;
    }
    return true;
}

static bool parse_baseline(const struct option_row *row, const char *text, void *field,
                           struct error *error)
{
    return values_next_item(&text, row->name, field, VARIANT_NAME_SIZE, error) &&
           (!text || FAIL(error, "%s takes one name, not a list", row->name));
}

static bool parse_isa(const struct option_row *row, const char *text, void *field,
                      struct error *error)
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
    *(enum loraprof_isa *)field = (enum loraprof_isa)size_min(cap, best);
    return true;
}

const struct option_row option_table[] = {
    {"--device", "NAME", "cpu", MEASURING | FOR_LIST, "where to measure: cpu or cuda", parse_choice,
     FIELD(plan.device), NAMES(device_names),
     .heading = "Cases (every combination of the lists; 1..64 doubles, 8..64+8 steps by 8)"},
    {"--workload", "LIST", "layer", MEASURING, "what to measure; `loraprof list` has the names",
     parse_workloads, .field = FIELD(plan)},
    {"--dim", "LIST", "4096", MEASURING, "layer sizes, each N (square) or INxOUT", parse_dims,
     .field = FIELD(plan.axes[AXIS_DIM])},
    {"--model", "PRESET|PATH", NULL, MODELS | FOR_CHECK,
     "take the layers from a model: a preset's name, a folder, a safetensors or GGUF file, a "
     "config.json, or OWNER/NAME in the Hugging Face cache",
     parse_text, .field = FIELD(model_words.model)},
    {"--adapter", "PATH", NULL, MODELS | FOR_CHECK,
     "take the sizes and ranks from a trained adapter: a PEFT folder, or a safetensors or GGUF "
     "file",
     parse_text, .field = FIELD(model_words.adapter)},
    {"--targets", "NAMES", NULL, MODELS,
     "the model's layers to adapt, in place of --adapter: names with commas, all-linear or a "
     "regular expression",
     parse_text, .field = FIELD(model_words.targets)},
    {"--rank", "LIST", "16", MODELS, "LoRA ranks", parse_counts, FIELD(plan.axes[AXIS_RANK]),
     .limits = {1, MAX_RANK}},
    {"--batch", "LIST", "1", MEASURING | FOR_MODEL,
     "rows (tokens) in one call; with --train, sequences", parse_counts,
     FIELD(plan.axes[AXIS_BATCH]), .limits = {1, MAX_BATCH}},
    {"--adapters", "LIST", "8", MEASURING | FOR_LOAD,
     "different adapters in one batch; 1 with --url", parse_counts, FIELD(plan.axes[AXIS_ADAPTERS]),
     .limits = {1, MAX_ADAPTERS}},
    {"--dtype", "LIST", "f32", MEASURING | FOR_MODEL | FOR_LOAD,
     "number types of the base weights, in place of those that a model's weights have: f32, f16, "
     "bf16, q8_0, q6_k, q5_k, q5_0, q5_1, q4_k, q4_0, q4_1, nf4; or for a model q4_k_m or q5_k_m",
     parse_names, FIELD(plan.axes[AXIS_DTYPE]), NAMES(dtype_names)},
    {"--adapter-dtype", "LIST", "f32", MEASURING | FOR_MODEL | FOR_LOAD,
     "number types of A and B, in place of the adapter's own: f32, f16 or bf16", parse_names,
     FIELD(plan.axes[AXIS_ADAPTER_DTYPE]), NAMES(adapter_dtype_names)},
    {"--cache", "LIST", "warm", MEASURING | FOR_MODEL,
     "warm: weights may stay in the CPU cache; cold: they always come from memory", parse_names,
     FIELD(plan.axes[AXIS_CACHE]), NAMES(cache_mode_names)},
    {"--threads", "LIST", "1", MEASURING | FOR_MODEL | FOR_LOAD, "threads that share one call",
     parse_counts, FIELD(plan.axes[AXIS_THREADS]), .limits = {1, MAX_THREADS}},
    {"--alpha", "N", NULL, MODELS | FOR_CHECK,
     "LoRA's alpha; by default the adapter's own, or else twice the rank", parse_real,
     FIELD(plan.details.alpha), .limits = {0, MAX_DIMENSION}},
    {"--rslora", NULL, NULL, MODELS | FOR_CHECK, "scale by alpha / sqrt(rank), not alpha / rank",
     parse_switch, .field = FIELD(plan.details.rslora)},
    {"--skewed", NULL, NULL, MEASURING | FOR_LOAD,
     "give the first adapters of a mixed batch more rows than the rest", parse_switch,
     .field = FIELD(plan.details.skewed)},
    {"--dx", NULL, NULL, MEASURING, "make the backward pass compute the input's gradient too",
     parse_switch, .field = FIELD(plan.details.with_dx)},
    {"--launch", "LIST", "single", MEASURING,
     "on a GPU: single launches each kernel; graph replays a CUDA graph", parse_names,
     FIELD(plan.axes[AXIS_LAUNCH]), NAMES(launch_names)},
    {"--adapter-size", "PCT", NULL, PLAIN | FOR_FUSE | FOR_MODEL | FOR_LOAD,
     "the norm of the adapter's update over that of the base weights, to estimate what merging "
     "loses [5%, or the adapter's own]",
     parse_fraction, .field = FIELD(plan.details.adapter_size)},
    {"--seed", "N", "1", MEASURING | FOR_MODEL | FOR_LOAD | FOR_CHECK,
     "the seed for random operands, the order of calls, and sampled text", parse_u64,
     FIELD(plan.seed), .limits = {0, INT64_MAX}},

    {"--impl", "LIST", NULL, PLAIN | FOR_STRESS | FOR_MODEL,
     "the implementations to time, which `model` adds to its own two; `loraprof list` has the "
     "names",
     parse_implementations, FIELD(plan.selection), .heading = "Implementations"},
    {"--ggml", "DIR", NULL, PLAIN | FOR_STRESS | FOR_MODEL,
     "the folder of ggml's libraries, for --impl ggml; by default those beside the llama-server or "
     "ollama on PATH",
     parse_text, .field = FIELD(plan.ggml)},
    {"--python", "PROGRAM", NULL, PLAIN | FOR_STRESS | FOR_MODEL | FOR_TUNE,
     "the Python for --impl torch and for plugins; by default the python3 on PATH", parse_text,
     .field = FIELD(plan.python)},
    {"--baseline", "NAME", NULL, PLAIN,
     "the implementation that speedups are relative to, in place of the workload's default",
     parse_baseline, .field = FIELD(plan.selection.baseline)},
    {"--isa", "NAME", NULL, MEASURING | FOR_MODEL | FOR_LOAD,
     "the best instruction set that our kernels may use: scalar, avx2, avx512 or neon", parse_isa,
     .field = FIELD(plan.selection.isa)},
    {"--plugin", "FILE", NULL, PLAIN | FOR_TUNE,
     "a kernel of your own, as a .so or a .py; may be repeated", parse_plugins, .repeats = true},
    {"--plugin-timeout", "TIME", "10s", PLAIN | FOR_TUNE,
     "how long a plugin may take to return before it counts as hung", parse_duration,
     .field = FIELD(plan.rules.plugin_ns)},
    {"--untuned", NULL, NULL, PLAIN | FOR_FUSE | FOR_STRESS | FOR_MODEL,
     "ignore the settings that `tune` has stored", parse_switch, .field = FIELD(plan.is_untuned)},

    {"--threshold", "PCT", NULL, FOR_FUSE,
     "the share of the time that fusing must save to be advised, in place of each operation's "
     "default",
     parse_percent, FIELD(threshold),
     .heading = "Deciding (by default, for every operation; layer options select the layer)"},
    {"--learning-rate", "N", "0.1", FOR_FUSE,
     "how fast old measurements lose weight in predictions, from 0.01 to 1", parse_fraction,
     .field = FIELD(learning_rate)},
    {"--predict", NULL, NULL, FOR_FUSE, "predict from the stored measurements, and measure nothing",
     parse_switch, .field = FIELD(predict)},
    {"--min-gain", "PCT", "10%", FOR_TUNE,
     "the gain that a change's whole interval must exceed, in two trials, for it to be kept",
     parse_percent, FIELD(min_gain), .heading = "Tuning"},
    {"--check-every", "TIME", "300s", FOR_TUNE,
     "with --watch: the time between checks that the stored settings are still faster",
     parse_duration, .field = FIELD(check_ns)},
    {"--fresh", NULL, NULL, FOR_TUNE, "retry the changes that were rejected or vetoed before",
     parse_switch, .field = FIELD(fresh)},
    {"--show", NULL, NULL, FOR_TUNE, "print the stored settings as C, and exit", parse_switch,
     .field = FIELD(show)},
    {"--clear", NULL, NULL, FOR_FUSE | FOR_TUNE,
     "delete what this command has stored for this machine, and exit", parse_switch, FIELD(clear),
     .heading = "Stored state"},

    {"--time", "TIME", "2s", MEASURING | FOR_MODEL | FOR_LOAD,
     "the time limit for a case, or for a load with --url; a case runs longer only to reach 8 "
     "rounds or to judge a budget",
     parse_duration, FIELD(plan.rules.max_ns), .heading = "Sampling"},
    {"--stop", "RULE", "precise", PLAIN,
     "when a case ends: precise, once its verdicts are settled; overhead, once its overheads are "
     "known to a third, or to 2.5 percentage points; cv, once the CV rule is met",
     parse_choice, FIELD(plan.rules.stop), NAMES(stop_rule_names)},
    {"--watch", NULL, NULL, PLAIN | FOR_TUNE | FOR_LOAD,
     "keep measuring until interrupted; a load needs --url for it", parse_switch,
     .field = FIELD(watch)},
    {"--workers", "N", "1", PLAIN, "cases to measure at once, each on its own CPU", parse_size,
     FIELD(engine.workers), .limits = {1, MAX_THREADS}},
    {"--warmup", "N", "3", MEASURING, "the fewest untimed calls before sampling", parse_size,
     FIELD(plan.rules.warmup_calls), .limits = {0, MAX_COUNT}},
    {"--min-samples", "N", "100", SAMPLING,
     "the fewest samples for a case; if given, it outranks the default --time", parse_size,
     FIELD(plan.rules.min_samples), .limits = {1, MAX_COUNT}},
    {"--max-samples", "N", NULL, PLAIN, "end a case at this many samples", parse_size,
     FIELD(plan.rules.max_samples), .limits = {(uint64_t)2 * PAIRED_MIN_ROUNDS, MAX_COUNT}},

    {"--cv-target", "FRACTION", "5%", PLAIN, "the CV that a window of samples must stay under",
     parse_fraction, FIELD(plan.rules.cv.target),
     .heading = "The CV rule (CV is the standard deviation over the mean)"},
    {"--cv-window", "N", "50", PLAIN, "samples in a window", parse_size,
     FIELD(plan.rules.cv.window), .limits = {2, MAX_COUNT}},
    {"--cv-streak", "N", "3", PLAIN, "windows in a row that must meet the target", parse_size,
     FIELD(plan.rules.cv.streak), .limits = {1, MAX_COUNT}},
    {"--cv-after", "N", "100", PLAIN, "samples to take before any window counts", parse_size,
     FIELD(plan.rules.cv.min_samples), .limits = {0, MAX_COUNT}},
    {"--cv-give-up", "N", "10000", PLAIN,
     "with --stop cv: end a case at this many samples, even if the rule is not met", parse_size,
     FIELD(plan.rules.cv.give_up), .limits = {(uint64_t)2 * PAIRED_MIN_ROUNDS, MAX_COUNT}},

    {"--budget", "LIST", NULL, PLAIN | FOR_VIEW | FOR_MODEL | FOR_LOAD,
     "limits, as 'p99<2ms,memory<1GiB'; the exit status is 1 if one is exceeded, and 3 if one "
     "cannot be judged",
     parse_budgets, FIELD(budgets), .repeats = true, .heading = "Budgets, energy and heat"},
    {"--energy", NULL, NULL, PLAIN,
     "after timing, run each implementation alone to measure watts and joules", parse_switch,
     .field = FIELD(energy)},
    {"--energy-time", "TIME", "1s", PLAIN, "how long each implementation runs for --energy",
     parse_duration, .field = FIELD(plan.rules.energy_ns)},
    {"--pause-above", "C", "80", GUARDED, "pause between rounds above this temperature, in Celsius",
     parse_real, FIELD(plan.rules.guard.pause_c), .limits = {0, 150}},
    {"--resume-below", "C", "70", GUARDED, "end such a pause below this temperature", parse_real,
     FIELD(plan.rules.guard.resume_c), .limits = {0, 150}},
    {"--cool-wait", "TIME", "1m", GUARDED,
     "the longest pause for cooling; then measuring goes on, and the case is flagged",
     parse_duration, .field = FIELD(plan.rules.guard.patience_ns)},
    {"--no-guard", NULL, NULL, GUARDED, "never pause for cooling", parse_switch,
     .field = FIELD(no_guard)},
    {"--no-remeasure", NULL, NULL, GUARDED,
     "flag a case that the machine disturbed, but do not measure it again", parse_switch,
     .field = FIELD(no_remeasure)},

    {"--test", "LIST", "sustained,memory,saturation", FOR_STRESS, "the stress tests to run",
     parse_names, FIELD(stress_tests), NAMES(stress_test_names),
     .heading = "Tests (--time is the length of the sustained test)"},
    {"--max-slowdown", "PCT", "10%", FOR_STRESS,
     "the slowdown allowed from the first tenth of the sustained test to the last", parse_percent,
     .field = FIELD(stress_limits.slowdown)},
    {"--max-loss", "PCT", "30%", FOR_STRESS,
     "the loss of throughput allowed in the memory and saturation tests", parse_percent,
     .field = FIELD(stress_limits.throughput_loss)},
    {"--max-p99-rise", "PCT", "100%", FOR_STRESS,
     "the rise in p99 latency allowed in the memory and saturation tests", parse_percent,
     .field = FIELD(stress_limits.p99_rise)},

    {"--train", NULL, NULL, FOR_UI | FOR_MODEL,
     "time one training step on --batch sequences of --tokens, and estimate PEFT's peak memory",
     parse_switch, FIELD(training.trains), .heading = "Training, and choosing an adapter"},
    {"--tokens", "N", NULL, CHECKS | FOR_MODEL,
     "the tokens in a sequence, for --train and --memory [1024]. For a check without --token-ids, "
     "those that the model samples and runs; 0 does not run it [256, or 0 for a model of over 2 "
     "billion weights]",
     parse_size, FIELD(training.tokens), .limits = {0, MAX_TRAINING_TOKENS}},
    {"--checkpointing", NULL, NULL, FOR_UI | FOR_MODEL,
     "train with gradient checkpointing, which recomputes each block to save memory", parse_switch,
     .field = FIELD(training.checkpoints)},
    {"--choose", NULL, NULL, FOR_UI | FOR_MODEL,
     "compare ranks [" CHOSEN_RANKS
     "] on the usual sets of targets, and mark the largest that meet --budget "
     "and --memory",
     parse_switch, .field = FIELD(training.chooses)},
    {"--memory", "SIZE", NULL, FOR_UI | FOR_MODEL,
     "say what fits in so much, as 24GiB: a training step, or adapters beside the model and its KV "
     "cache",
     parse_bytes, .field = FIELD(training.memory_bytes)},

    {"--url", "URL", NULL, LOADS,
     "measure this running server, with and without its adapter; its key, if any, comes "
     "from " API_KEY_VARIABLE,
     parse_url, FIELD(load.url), .heading = "Your own server"},
    {"--served-model", "NAME", NULL, LOADS,
     "the server's name for the base model, where it does not say which that is", parse_text,
     .field = FIELD(load.served_model)},
    {"--served-adapters", "LIST", NULL, LOADS,
     "the server's names for the adapters to use; " NO_SERVED_ADAPTER
     " times the base model against itself",
     parse_text, .field = FIELD(load.served_adapters)},
    {"--timeout", "TIME", "30s", LOADS, "how long the server may go without sending a token",
     parse_duration, .field = FIELD(load.timeout_ns)},

    {"--concurrency", "LIST", NULL, LOADS,
     "the most requests served at once [8; 1 with --url; 64 with --rate]", parse_counts,
     FIELD(load.concurrency), .limits = {1, MAX_CONCURRENCY}, .heading = "The load"},
    {"--rate", "PER_SECOND", NULL, LOADS,
     "requests arrive at random at this mean rate, whether or not earlier ones have finished",
     parse_real, FIELD(load.rate), .limits = {0, MAX_REQUESTS}},
    {"--requests", "N", NULL, LOADS,
     "requests to serve [twice the concurrency; 16 with --rate; 100 with --convoy; with --url, "
     "until the overhead settles]",
     parse_size, FIELD(load.requests.count), .limits = {1, MAX_REQUESTS}},
    {"--prompt-tokens", "N", "32", LOADS, "the mean length of a prompt, in tokens; 128 with --url",
     parse_size, FIELD(load.requests.prompt_tokens), .limits = {1, MAX_TOKENS}},
    {"--output-tokens", "N", "64", LOADS, "the mean length of a response, in tokens; 32 with --url",
     parse_size, FIELD(load.requests.output_tokens), .limits = {1, MAX_TOKENS}},
    {"--fixed-lengths", NULL, NULL, LOADS, "give every request exactly those lengths", parse_switch,
     .field = FIELD(load.fixed_lengths)},
    {"--chunk", "N", "32", FOR_LOAD, "the most prompt tokens processed in one step", parse_size,
     FIELD(load.chunk_tokens), .limits = {1, MAX_BATCH}},
    {"--page-size", "LIST", "16", FOR_LOAD, "tokens in a page of the KV cache", parse_counts,
     FIELD(load.page_tokens), .limits = {1, MAX_TOKENS}},
    {"--kv-tokens", "N", NULL, FOR_LOAD,
     "the KV cache's capacity in tokens; requests wait while it is full", parse_size,
     FIELD(load.kv_tokens), .limits = {1, UINT32_MAX}},
    {"--quality", NULL, NULL, FOR_LOAD, "measure how quantising and merging change the logits",
     parse_switch, .field = FIELD(load.quality)},

    {"--convoy", NULL, NULL, LOADS,
     "send long requests ahead of the others; the exit status is 1 if they delay them too much",
     parse_switch, FIELD(load.convoy), .heading = "The convoy test"},
    {"--long-requests", "N", NULL, LOADS, "the number of long requests [a tenth of --requests]",
     parse_size, FIELD(load.long_requests.count), .limits = {1, MAX_CONCURRENCY}},
    {"--long-prompt", "N", NULL, LOADS, "a long request's prompt tokens [64 times --prompt-tokens]",
     parse_size, FIELD(load.long_requests.prompt_tokens), .limits = {1, MAX_TOKENS}},
    {"--long-output", "N", NULL, LOADS, "a long request's output tokens [8 times --output-tokens]",
     parse_size, FIELD(load.long_requests.output_tokens), .limits = {1, MAX_TOKENS}},

    {"--merged", "PATH", NULL, CHECKS,
     "a model that the adapter was merged into: a folder, or a safetensors or GGUF file",
     parse_text, FIELD(merged), .heading = "Checking"},
    {"--token-ids", "FILE", NULL, CHECKS,
     "the text to run the model on, as integers with white space between", parse_text,
     .field = FIELD(token_ids)},

    {"--warn", "FRACTION", "2%", FOR_COMPARE, "warn if a row is clearly slower by this much",
     parse_fraction, FIELD(alarms.warn), .heading = "Regressions"},
    {"--fail", "FRACTION", "5%", FOR_COMPARE,
     "exit with status 1 if a row is clearly slower by this much", parse_fraction,
     .field = FIELD(alarms.fail)},
    {"--placement", "FRACTION", "3%", FOR_COMPARE,
     "the change between two runs that where the data lies in memory can explain", parse_fraction,
     .field = FIELD(alarms.placement)},

    {"--csv", "FILE", NULL, EXPORTING, "save rows as CSV; - is standard output", parse_text,
     FIELD(exports[EXPORT_CSV]), .heading = "Output"},
    {"--json", "FILE", NULL, EXPORTING, "save rows as JSON; - is standard output", parse_text,
     .field = FIELD(exports[EXPORT_JSON])},
    {"--markdown", NULL, NULL, REPORTING,
     "print the report as Markdown, with its command, version and machine", parse_switch,
     .field = FIELD(markdown)},
    {"--force", NULL, NULL, EXPORTING | FOR_NEW_PLUGIN, "overwrite output files that exist",
     parse_switch, .field = FIELD(force)},
    {"--calls", "N", "1000", PLAIN | FOR_FUSE,
     "calls that one adapter serves before it is swapped, to decide whether merging pays",
     parse_u64, FIELD(calls), .limits = {1, MAX_CALLS}},
    {"--theme", "NAME", NULL, FOR_UI | FOR_VIEW, "a theme's name, or the path of a theme file",
     parse_text, .field = FIELD(theme)},
    {"--log-every", "TIME", "10s", FOR_UI,
     "with --watch: how often to add the running case to --csv and --json", parse_duration,
     .field = FIELD(log_ns)},
    {"--no-mouse", NULL, NULL, FOR_UI | FOR_VIEW,
     "ignore the mouse, so that the terminal can select text", parse_switch,
     .field = FIELD(no_mouse)},
    {"--no-settings", NULL, NULL, FOR_UI | FOR_VIEW, "start without the saved settings",
     parse_switch, .field = FIELD(no_settings)},

    {"--sensor", "NAME", NULL, SENSING, "the sensor to read as the CPU's temperature", parse_text,
     FIELD(engine.sensor), .heading = "Other"},
    {"--sysroot", "DIR", NULL, SENSING, "read sensors and memory from DIR/sys and DIR/proc",
     parse_text, .field = FIELD(engine.sysroot)},
    {"--help", NULL, NULL, ANY, "show this help", .parse = NULL},
    {"--version", NULL, NULL, ANY, "show the version", .parse = NULL},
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
        {FOR_LOAD, "--time", "1m"},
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
    return strstr(argument, "PATH") || strstr(argument, "FILE") || strstr(argument, "DIR") ||
           strstr(argument, "PROGRAM");
}
