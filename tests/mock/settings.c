#include "mock/settings.h"

#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"

struct settings settings;

static const char *const dialects[] = {
    [LLAMA] = "llama",   [VLLM] = "vllm",       [SGLANG] = "sglang",
    [OLLAMA] = "ollama", [GENERIC] = "generic",
};

static const struct {
    const char *name, *help;
} faults[] = {
    [FAULT_STATUS] = {"400 to 599", "That status, with the dialect's error body"},
    [FAULT_REDIRECT] = {"redirect", "Status 307"},
    [FAULT_NOT_JSON] = {"not-json", "Status 200 with a web page"},
    [FAULT_HUGE] = {"huge", "A list of models of 64 MiB; use --fault-path /v1/models"},
    [FAULT_STALL] = {"stall", "Nothing more is sent"},
    [FAULT_CUT] = {"cut", "The connection is closed"},
    [FAULT_UNFINISHED] = {"unfinished", "HTTP ends well, but the last chunk never came"},
    [FAULT_STREAM_ERROR] = {"stream-error", "An error inside the stream"},
    [FAULT_BAD_CHUNK] = {"bad-chunk", "A chunk that is not JSON, then the end"},
    [FAULT_ENDLESS_LINE] = {"endless-line", "A line without end, 64 KiB at each token's time"},
    [FAULT_ENDLESS_COMMENTS] = {"endless-comments", "A comment at each token's time"},
    [FAULT_ENDLESS_TOKENS] = {"endless-tokens", "The limit on tokens is ignored"},
};

static double read_number(const char *word)
{
    char *end = NULL;
    double number = strtod(word, &end);
    if (end == word || *end || !(number >= INT_MIN && number <= INT_MAX))
        errx(2, "'%s' is not a number", word);
    return number;
}

static void set_dialect(const char *word)
{
    for (settings.dialect = LLAMA; settings.dialect <= GENERIC; settings.dialect++)
        if (strcmp(word, dialects[settings.dialect]) == 0)
            return;
    errx(2, "'%s' is no dialect; see --help", word);
}

static void set_fault(const char *word)
{
    for (settings.fault = FAULT_REDIRECT; settings.fault < COUNT_OF(faults); settings.fault++)
        if (strcmp(word, faults[settings.fault].name) == 0)
            return;
    settings.fault = FAULT_STATUS;
    settings.fault_status = (int)strtol(word, NULL, 10);
    if (settings.fault_status < 400 || settings.fault_status > 599)
        errx(2, "'%s' is no fault; see --help", word);
}

static int named_adapters;

static void add_adapter(const char *name)
{
    if (named_adapters == MOST_ADAPTERS)
        errx(2, "give at most %d adapters", MOST_ADAPTERS);
    settings.adapter_names[named_adapters++] = name;
}

static void set_adapter_path(const char *path)
{
    settings.adapter_paths[named_adapters ? named_adapters - 1 : 0] = path;
}

/* A row has one of the last five members. */
static const struct option {
    const char *name, *value, *initial, *help;
    bool *flag;
    int *count;
    double *number;
    const char **text;
    void (*set)(const char *word);
} options[] = {
    // clang-format off
    {"--dialect", "NAME", "llama", "llama, vllm, sglang, ollama or generic", .set = set_dialect},
    {"--port", "N", "0", "0 takes a free one", .count = &settings.port},
    {"--server-version", "TEXT", "1.2.3", "The version that it reports", .text = &settings.version},
    {"--key", "TEXT", NULL, "The API key that it requires", .text = &settings.key},

    {"--model", "NAME", "base", "The base model. Names are any UTF-8", .text = &settings.model},
    {"--model-path", "PATH", "/models/base.gguf", "Its file", .text = &settings.model_path},
    {"--context", "N", "4096", "Its context, in tokens", .count = &settings.context},
    {"--adapters", "N", "1", "How many, named lora0, lora1...", .count = &settings.adapter_count},
    {"--adapter", "NAME", NULL, "Names the next adapter", .set = add_adapter},
    {"--adapter-path", "PATH", NULL, "The last named one's file, or /adapters/NAME.gguf", .set = set_adapter_path},
    {"--same-text", NULL, NULL, "Adapters do not change the text", .flag = &settings.same_text},

    {"--prompt-ms", "MS", "0.05", "Time for a prompt token that is not cached", .number = &settings.prompt_ms},
    {"--token-ms", "MS", "1", "Time for each output token after the first", .number = &settings.token_ms},
    {"--prompt-overhead", "PCT", "10", "What each applied adapter adds to the former", .number = &settings.prompt_overhead_pct},
    {"--token-overhead", "PCT", "25", "And to the latter", .number = &settings.token_overhead_pct},
    {"--jitter", "PCT", "0", "Each time varies evenly by up to this", .number = &settings.jitter_pct},
    {"--seed", "N", "1", "Of the jitter", .count = &settings.seed},
    {"--slots", "N", "1024", "Further requests queue", .count = &settings.slots},
    {"--unbatched", NULL, NULL, "A request waits for those with other adapters", .flag = &settings.unbatched},
    {"--prompts-block", NULL, NULL, "A prompt holds up the running requests", .flag = &settings.prompts_block},
    {"--load-ms", "MS", "100", "ollama: each switch of model waits, then pays this", .number = &settings.load_ms},
    {"--keep-loaded", NULL, NULL, "ollama: only a model's first request pays it", .flag = &settings.keep_loaded},

    {"--chunk-tokens", "N", "1", "Tokens in a chunk", .count = &settings.chunk_tokens},
    {"--empty-chunks", NULL, NULL, "A token that is held back sends an empty chunk", .flag = &settings.empty_chunks},
    {"--eos-after", "N", NULL, "Stops after N tokens, unless ignore_eos applies", .count = &settings.eos_after},
    {"--stop-after", "N", NULL, "Stops after N tokens in any case", .count = &settings.stop_after},
    {"--no-usage", NULL, NULL, "Ignores stream_options", .flag = &settings.no_usage},
    {"--text-only", NULL, NULL, "Refuses a prompt of token ids, as ollama does", .flag = &settings.text_only},

    {"--fault", "KIND", NULL, "See below", .set = set_fault},
    {"--fault-path", "PATH", NULL, "It strikes this path, in place of completions", .text = &settings.fault_path},
    {"--fault-from", "N", "1", "The first request that it strikes", .count = &settings.fault_from},
    {"--fault-every", "N", "1", "And every Nth after that", .count = &settings.fault_every},
    {"--fault-until", "N", NULL, "The last request that it may strike", .count = &settings.fault_until},
    {"--fault-after", "N", "2", "Tokens before a fault in a stream", .count = &settings.fault_after},
    {"--redirect-to", "URL", "/elsewhere", "Where a redirect leads", .text = &settings.redirect_to},
    {"--echo", NULL, NULL, "Errors hold the Authorization header and terminal escapes", .flag = &settings.echo},

    {"--request-log", "FILE", NULL, "A line each: the request line, headers and body, tab-separated", .text = &settings.request_log},
    {"--token-log", "FILE", NULL, "A line a chunk: request, tokens so far, CLOCK_MONOTONIC in ns", .text = &settings.token_log},
    // clang-format on
};

static void print_help(void)
{
    puts(
        "Usage: mock_server [OPTIONS]\n\n"
        "Imitates an inference server on 127.0.0.1. It prints its port, and ends with its parent.\n"
        "A word of a prompt is a token. The text depends only on the prompt and the adapters.\n"
        "In the token log, 0 tokens is the request's arrival; its chunks' id is cmpl-REQUEST.\n");
    for (const struct option *option = options; option < options + COUNT_OF(options); option++) {
        printf("  %-17s %-4s  %s", option->name, option->value ? option->value : "", option->help);
        if (option->initial)
            printf(" [%s]", option->initial);
        putchar('\n');
    }
    puts("\nFaults:");
    for (size_t i = FAULT_STATUS; i < COUNT_OF(faults); i++)
        printf("  %-22s  %s\n", faults[i].name, faults[i].help);
}

static void set(const struct option *option, const char *word)
{
    if (option->flag)
        *option->flag = true;
    else if (!word)
        errx(2, "%s needs a value", option->name);
    else if (option->count)
        *option->count = (int)read_number(word);
    else if (option->number)
        *option->number = read_number(word);
    else if (option->text)
        *option->text = word;
    else
        option->set(word);
}

static const struct option *find_option(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (strcmp(name, options[i].name) == 0)
            return &options[i];
    errx(2, "'%s' is no option; see --help", name);
}

static void complete_adapters(void)
{
    if (settings.adapter_count < named_adapters)
        settings.adapter_count = named_adapters;
    if (settings.adapter_count > MOST_ADAPTERS)
        errx(2, "give at most %d adapters", MOST_ADAPTERS);
    for (int i = 0; i < settings.adapter_count; i++) {
        char *text = NULL;
        if (i >= named_adapters && asprintf(&text, "lora%d", i) > 0)
            settings.adapter_names[i] = text;
        if (!settings.adapter_paths[i] &&
            asprintf(&text, "/adapters/%s.gguf", settings.adapter_names[i]) > 0)
            settings.adapter_paths[i] = text;
    }
}

void settings_read(char **arguments)
{
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (options[i].initial)
            set(&options[i], options[i].initial);
    while (*++arguments) {
        if (strcmp(*arguments, "--help") == 0) {
            print_help();
            exit(0);
        }
        const struct option *option = find_option(*arguments);
        set(option, option->flag ? NULL : *++arguments);
    }
    if (settings.slots < 1 || settings.chunk_tokens < 1 || settings.fault_every < 1)
        errx(2, "--slots, --chunk-tokens and --fault-every must be at least 1");
    complete_adapters();
}
