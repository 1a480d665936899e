/* One streamed completion: its request in the server's dialect, and the tokens of its reply. */
#ifndef FEATURES_LOAD_SERVER_COMPLETION_H
#define FEATURES_LOAD_SERVER_COMPLETION_H

#include "features/load/server/server.h"

struct completion_request {
    const struct served_adapter *adapter; /* NULL for the base model */
    const char *prompt;
    size_t prompt_tokens, output_tokens;
    bool is_greedy; /* so that its text can be compared */
};

/* Zeroed means unused. */
struct completion {
    struct http_transfer transfer;
    struct completion_request request; /* without its prompt */
    int64_t sent_ns;
    int64_t moved_ns; /* when it was sent, or last gave a token */
    int64_t done_ns;  /* when its last line came, or 0 */
    bool has_finish_reason, has_reached_limit;

    /* The arrivals that brought tokens. Once it has succeeded, `tokens` is each one's own. */
    size_t chunk_count;
    struct chunk {
        int64_t time_ns;
        size_t tokens, bytes;
    } * chunks;
    size_t tokens; /* in all chunks */
    bool has_exact_chunks, has_guessed_chunks;
    uint32_t text_hash;

    /* As the server says; 0 where it does not. Cached prompt tokens are left out. */
    size_t said_tokens, said_prompt_tokens;
    double said_prompt_ns, said_decode_ns, said_load_ns;
};

/* Call completion_end() even if it fails. */
bool completion_begin(const struct server *server, struct completion_request request,
                      struct completion *completion, struct fault *fault);

/* After http_wait(): takes what has come. True once it has ended, with or without a fault. */
bool completion_read(const struct server *server, struct completion *completion,
                     struct fault *fault);

void completion_end(struct completion *completion);

#endif
