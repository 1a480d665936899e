/* What the command line asks the mock server to be. */
#ifndef MOCK_SETTINGS_H
#define MOCK_SETTINGS_H

#include <stdbool.h>

#define MOST_ADAPTERS 64

enum dialect { LLAMA, VLLM, SGLANG, OLLAMA, GENERIC };

enum fault {
    NO_FAULT,
    /* These replace the answer. */
    FAULT_STATUS,
    FAULT_REDIRECT,
    FAULT_NOT_JSON,
    FAULT_HUGE,
    /* These strike in a stream. */
    FAULT_STALL,
    FAULT_CUT,
    FAULT_UNFINISHED,
    FAULT_STREAM_ERROR,
    FAULT_BAD_CHUNK,
    FAULT_ENDLESS_LINE,
    FAULT_ENDLESS_COMMENTS,
    FAULT_ENDLESS_TOKENS,
};

/* The table in settings.c explains each. */
struct settings {
    enum dialect dialect;
    int port;
    const char *version, *key;

    const char *model, *model_path;
    int adapter_count, context;
    const char *adapter_names[MOST_ADAPTERS], *adapter_paths[MOST_ADAPTERS];
    bool same_text;

    double prompt_ms, token_ms, prompt_overhead_pct, token_overhead_pct, jitter_pct, load_ms;
    int seed, slots;
    bool unbatched, prompts_block, keep_loaded;

    int chunk_tokens, eos_after, stop_after;
    bool empty_chunks, no_usage, text_only;

    enum fault fault;
    int fault_status, fault_every, fault_from, fault_until, fault_after;
    const char *fault_path, *redirect_to;
    bool echo;

    const char *request_log, *token_log;
};

extern struct settings settings;

/* Exits after --help, or on a mistake. */
void settings_read(char **arguments);

#endif
