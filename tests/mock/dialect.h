/*
 * What each kind of server accepts and says, with its traps. llama and ollama follow trials of
 * llama-server b9222 and Ollama 0.24; vllm and sglang follow those projects' sources.
 */
#ifndef MOCK_DIALECT_H
#define MOCK_DIALECT_H

#include <jansson.h>

#include "mock/http.h"
#include "mock/settings.h"

/* A request for text, and how far its answer has come. */
struct completion {
    struct connection *connection;
    char authorization[512];
    int number;        /* from 1 */
    uint64_t adapters; /* a bit for each */
    uint64_t *prompt;  /* for each token, a hash of the prompt up to it */
    int prompt_tokens, cached_tokens, token_limit;
    const char *finish_reason;
    bool is_native; /* Ollama's /api/generate */
    bool is_streamed, may_use_cache, wants_usage, wants_counts;

    bool has_begun;
    int tokens, sent_tokens;
    int64_t arrived_at, started_at, load_ns, first_token_at, last_token_at;
};

/* catalogue.c: answers a request for anything but text. */
void catalogue_answer(const struct request *request);
/* The model that a request's `model` names: an adapter's index, BASE_MODEL or NO_MODEL. */
enum { BASE_MODEL = -1, NO_MODEL = -2 };
int catalogue_find(const char *name);

/* completion.c */
bool is_completion(const struct request *request);
/* Refuses the request and returns false if it is wrong. Free `prompt` in either case. */
bool completion_read(struct completion *completion, const struct request *request);

/* reply.c. A json_t is consumed. */
void reply_json(const struct request *request, int status, json_t *body);
void reply_error(const struct request *request, int status, const char *message);
/* Sends the headers, unless that is done. */
void stream_begin(struct completion *completion);
/* A chunk with the tokens not yet sent, or an empty one while they are held back. */
void stream_tokens(struct completion *completion, bool is_held_back);
/* The last tokens and what follows them, or the whole answer if it is not streamed. */
void stream_finish(struct completion *completion);
void stream_error(struct completion *completion, const char *message);
/* Sends text as one event, or one line. */
void stream_event(struct completion *completion, const char *text);

#endif
