/* Errors and generated text, in each server's shapes. */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "mock/dialect.h"

static char *dump(json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(9));
    if (!text)
        errx(1, "cannot write JSON: is a name not UTF-8?");
    json_decref(value);
    return text;
}

static void send_json(struct connection *connection, int status, json_t *body)
{
    char *text = dump(body);
    http_answer(connection, status, "Content-Type: application/json\r\n", text);
    free(text);
}

void reply_json(const struct request *request, int status, json_t *body)
{
    send_json(request->connection, status, body);
}

static json_t *error_text(const char *message, const char *authorization)
{
    if (!settings.echo)
        return json_string(message);
    return json_sprintf("%s \033]0;title\a\033[2J\033[31m\r\nAuthorization: %s", message,
                        authorization);
}

static json_t *nested_error(int status, json_t *text)
{
    return json_pack("{s{si so ss}}", "error", "code", status, "message", text, "type",
                     status < 500 ? "invalid_request_error" : "server_error");
}

void reply_error(const struct request *request, int status, const char *message)
{
    json_t *text = error_text(message, request->authorization);
    bool is_python = settings.dialect == VLLM || settings.dialect == SGLANG;
    if (strncmp(request->path, "/api/", 5) == 0 ? settings.dialect == OLLAMA
                                                : is_python && status == 401)
        reply_json(request, status, json_pack("{so}", "error", text));
    else if (settings.dialect == SGLANG)
        reply_json(request, status,
                   json_pack("{ss so ss si}", "object", "error", "message", text, "type",
                             "BadRequestError", "code", status));
    else
        reply_json(request, status, nested_error(status, text));
}

void stream_begin(struct completion *completion)
{
    if (!completion->has_begun)
        http_begin(completion->connection, completion->is_native
                                               ? "Content-Type: application/x-ndjson\r\n"
                                               : "Content-Type: text/event-stream\r\n");
    completion->has_begun = true;
}

void stream_event(struct completion *completion, const char *text)
{
    stream_begin(completion);
    if (completion->is_native)
        http_chunk(completion->connection, "", text, "\n");
    else
        http_chunk(completion->connection, "data: ", text, "\n\n");
}

static void stream_json(struct completion *completion, json_t *value)
{
    char *text = dump(value);
    stream_event(completion, text);
    free(text);
}

/* llama-server closes the connection, though its headers promise to keep it. */
static void stream_end(struct completion *completion)
{
    http_end(completion->connection);
    if (settings.dialect == LLAMA)
        http_close(completion->connection);
}

void stream_error(struct completion *completion, const char *message)
{
    json_t *text = error_text(message, completion->authorization);
    stream_json(completion,
                completion->is_native ? json_pack("{so}", "error", text) : nested_error(500, text));
    if (settings.dialect == VLLM || settings.dialect == SGLANG)
        stream_event(completion, "[DONE]");
    stream_end(completion);
}

/* The text of the tokens not yet sent: a word of three letters for each. */
static json_t *take_text(struct completion *completion)
{
    size_t length = 4 * (size_t)(completion->tokens - completion->sent_tokens);
    char *letters = malloc(length + 1);
    if (!letters)
        err(1, "cannot hold the text");
    struct random side = {settings.same_text ? 0 : completion->adapters};
    uint64_t seed = completion->prompt[completion->prompt_tokens - 1] ^ random_next(&side);
    for (size_t i = 0; i < length; i++) {
        struct random letter = {seed + 4 * (size_t)completion->sent_tokens + i};
        letters[i] = (char)(i % 4 ? 'a' + random_below(&letter, 26) : ' ');
    }
    json_t *text = json_stringn(letters, length);
    free(letters);
    completion->sent_tokens = completion->tokens;
    return text;
}

static json_t *usage(int prompt_tokens, int tokens)
{
    return json_pack("{si si si}", "prompt_tokens", prompt_tokens, "completion_tokens", tokens,
                     "total_tokens", prompt_tokens + tokens);
}

static json_t *with(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value);
    return object;
}

static json_t *with_usage(json_t *chunk, const struct completion *completion)
{
    return with(chunk, "usage", usage(completion->prompt_tokens, completion->tokens));
}

/* The rate counts the first token but not its time, as llama-server's does. */
static json_t *llama_timings(const struct completion *completion)
{
    int prompt_tokens = completion->prompt_tokens - completion->cached_tokens;
    double prompt_ms = (double)(completion->first_token_at - completion->started_at) / 1e6;
    double ms = (double)(completion->last_token_at - completion->first_token_at) / 1e6;
    ms = ms > 0 ? ms : 0.001;
    return json_pack("{si si sf sf si sf sf}", "cache_n", completion->cached_tokens, "prompt_n",
                     prompt_tokens, "prompt_ms", prompt_ms, "prompt_per_second",
                     1e3 * prompt_tokens / prompt_ms, "predicted_n", completion->tokens,
                     "predicted_ms", ms, "predicted_per_second", 1e3 * completion->tokens / ms);
}

/* The prompt's count includes cached tokens, and loading never takes no time at all. */
static json_t *ollama_totals(const struct completion *completion)
{
    return json_pack(
        "{ss sI sI si sI si sI}", "done_reason", completion->finish_reason, "total_duration",
        (json_int_t)(completion->last_token_at - completion->arrived_at), "load_duration",
        (json_int_t)completion->load_ns + 20000, "prompt_eval_count", completion->prompt_tokens,
        "prompt_eval_duration", (json_int_t)(completion->first_token_at - completion->started_at),
        "eval_count", completion->tokens, "eval_duration",
        (json_int_t)(completion->last_token_at - completion->first_token_at));
}

static const char *model_name(const struct completion *completion)
{
    if (settings.dialect == LLAMA || !completion->adapters)
        return settings.model;
    return settings.adapter_names[__builtin_ctzll(completion->adapters)];
}

static json_t *envelope(const struct completion *completion, json_t *choices)
{
    return json_pack("{so ss si ss so}", "id", json_sprintf("cmpl-%d", completion->number),
                     "object", "text_completion", "created", 0, "model", model_name(completion),
                     "choices", choices);
}

static json_t *make_chunk(const struct completion *completion, json_t *text, bool is_last)
{
    if (completion->is_native) {
        json_t *line = json_pack("{ss so sb}", "model", model_name(completion), "response", text,
                                 "done", is_last);
        if (is_last)
            json_object_update_new(line, ollama_totals(completion));
        return line;
    }
    json_t *chunk = envelope(completion, json_pack("[{so si sn ss?}]", "text", text, "index", 0,
                                                   "logprobs", "finish_reason",
                                                   is_last ? completion->finish_reason : NULL));
    if (settings.dialect == LLAMA) {
        if (is_last || completion->wants_counts)
            with(chunk, "timings", llama_timings(completion));
        return is_last ? with_usage(chunk, completion) : chunk;
    }
    if (completion->wants_counts || !completion->is_streamed)
        return with_usage(chunk, completion);
    if (settings.dialect == OLLAMA && completion->wants_usage)
        return with(chunk, "usage", usage(0, 0));
    return settings.dialect == SGLANG ? with(chunk, "usage", json_null()) : chunk;
}

void stream_tokens(struct completion *completion, bool is_held_back)
{
    json_t *text = is_held_back ? json_string("") : take_text(completion);
    stream_json(completion, make_chunk(completion, text, false));
}

void stream_finish(struct completion *completion)
{
    if (!completion->is_streamed) {
        send_json(completion->connection, 200, make_chunk(completion, take_text(completion), true));
        return;
    }
    /* Their last chunk has no text. */
    if (settings.dialect == LLAMA || settings.dialect == OLLAMA)
        stream_tokens(completion, false);
    stream_json(completion, make_chunk(completion, take_text(completion), true));
    if (!completion->is_native) {
        if (completion->wants_usage && settings.dialect != LLAMA)
            stream_json(completion, with_usage(envelope(completion, json_array()), completion));
        stream_event(completion, "[DONE]");
    }
    stream_end(completion);
}
