/* A server as the user names it, and what is learnt of it, as plain data. */
#ifndef FEATURES_LOAD_SERVER_FACTS_H
#define FEATURES_LOAD_SERVER_FACTS_H

#include <stdint.h>

#include "base/path.h"
#include "io/url.h"

#define API_KEY_VARIABLE "LORAPROF_API_KEY"

/* For --served-adapters: the base against itself, which shows the server's noise. */
#define NO_SERVED_ADAPTER "none"

enum { SERVED_NAME_SIZE = 256, SERVED_LIST_SIZE = 2048 };

struct server_spec {
    struct url url;
    char model[SERVED_NAME_SIZE], adapters[SERVED_LIST_SIZE]; /* empty to ask the server */
    int64_t timeout_ns;
    bool watches; /* it waits for the server, and a restart ends the load without an error */
};

enum server_kind { SERVER_OTHER, SERVER_LLAMA, SERVER_VLLM, SERVER_SGLANG, SERVER_OLLAMA };

/* Whether the sides gave different text for one prompt. */
enum text_check { TEXT_UNCHECKED, TEXT_DIFFERS, TEXT_SAME, TEXT_UNSTEADY };

/* Zeroed means that the server has not answered. All texts are safe to show. */
struct server_facts {
    enum server_kind kind;
    char runtime[64]; /* as "llama-server b9222" */
    char model[96];
    char adapters[160];    /* those in use, with commas */
    size_t adapter_count;  /* that could be used */
    size_t slots, context; /* 0 if unknown */
    size_t parameters, weight_bytes;
    bool is_against_itself;
    bool has_other_settings; /* Ollama's models differ in more than the adapter */
    bool is_no_pair;         /* the server says that the adapter is none of this model */
    uint32_t identity;       /* changes if the server is restarted with another model or adapter */

    enum text_check text_check;
    char checked_adapter[96];            /* for TEXT_SAME */
    bool guesses_counts;                 /* of the tokens in some reply, or in its chunks */
    size_t short_replies, whole_replies; /* that ended early; that came in one piece */
    struct error first_failure;
};

#endif
