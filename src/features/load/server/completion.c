#include "features/load/server/completion.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/sizes.h"
#include "base/text.h"

/* After the last line, HTTP gets this long to end, so that the connection can be used again. */
#define CLOSING_NS (20 * NS_PER_MS)

/* No model decodes this fast after taking long over its prompt. */
#define BUFFERED_GAP_NS (100 * NS_PER_US)

enum { SPARE_TOKENS = 16, SPARE_BYTES = 256 << 10, BYTES_PER_TOKEN = 4096 };

static const char *path_of(const struct server *server)
{
    /* Ollama's /v1/completions applies a chat template, and does not say how long loading took. */
    return server->facts.kind == SERVER_OLLAMA ? "/api/generate" : "/v1/completions";
}

/* Requests */

/* Ollama breaks off a reply that repeats one token, as greedy decoding of random words does. */
static json_t *ollama_body(const char *model, const struct completion_request *request)
{
    return json_pack("{ss ss sb sb s{sI sf si s[]}}", "model", model, "prompt", request->prompt,
                     "raw", true, "truncate", false, "options", "num_predict",
                     (json_int_t)request->output_tokens, "temperature",
                     request->is_greedy ? 0.0 : 1.0, "seed", 1, "stop");
}

/* A request that lists no adapter gets them all, so the base model lists one with a scale of 0. */
static json_t *llama_fields(const struct served_adapter *adapter)
{
    return json_pack("{sb sb sb s[{sI sf}]}", "ignore_eos", true, "cache_prompt", false,
                     "timings_per_token", true, "lora", "id", adapter ? adapter->id : 0, "scale",
                     adapter ? adapter->scale : 0.0);
}

static json_t *body_of(const struct server *server, const struct completion_request *request)
{
    const enum server_kind kind = server->facts.kind;
    const struct served_adapter *const adapter = request->adapter;
    /* SGLang serves the base model for an adapter's bare name. */
    const bool is_prefixed = adapter && kind == SERVER_SGLANG && !strchr(adapter->name, ':');
    char model[2 * SERVED_NAME_SIZE];
    text_format(model, sizeof model, "%s%s%s", is_prefixed ? server->model : "",
                is_prefixed ? ":" : "",
                adapter && kind != SERVER_LLAMA ? adapter->name : server->model);
    if (kind == SERVER_OLLAMA)
        return ollama_body(model, request);

    json_t *const body =
        json_pack("{ss ss sI si sb}", "model", model, "prompt", request->prompt, "max_tokens",
                  (json_int_t)request->output_tokens, "temperature", 0, "stream", true);
    if (kind == SERVER_LLAMA)
        json_object_update_new(body, llama_fields(adapter));
    else if (kind != SERVER_OTHER)
        json_object_update_new(body,
                               json_pack("{sb s{sb sb}}", "ignore_eos", true, "stream_options",
                                         "include_usage", true, "continuous_usage_stats", true));
    else if (!server->refuses_stream_options)
        json_object_update_new(body, json_pack("{s{sb}}", "stream_options", "include_usage", true));
    return body;
}

bool completion_begin(const struct server *server, struct completion_request request,
                      struct completion *completion, struct fault *fault)
{
    json_t *const body = body_of(server, &request);
    char *const json = json_dumps(body, JSON_COMPACT);
    json_decref(body);
    *fault = (struct fault){.kind = FAULT_LASTING};
    *completion = (struct completion){.request = request, .has_exact_chunks = true};
    completion->request.prompt = NULL;
    completion->sent_ns = completion->moved_ns = clock_now(&system_clock);
    completion->chunks = error_calloc(
        (request.output_tokens + SPARE_TOKENS) * sizeof *completion->chunks, &fault->error);
    /* llama-server closes the connection after a stream, whatever its headers say. */
    const struct http_request http = {path_of(server), json,
                                      SPARE_BYTES + BYTES_PER_TOKEN * request.output_tokens +
                                          16 * request.prompt_tokens,
                                      server->facts.kind == SERVER_LLAMA};
    const bool has_begun =
        (json || FAIL(&fault->error, "the name of a model or an adapter is not UTF-8: check "
                                     "--served-model and --served-adapters")) &&
        completion->chunks &&
        http_begin(server->client, http, &completion->transfer, &fault->error);
    free(json);
    return has_begun;
}

void completion_end(struct completion *completion)
{
    http_end(&completion->transfer);
    free(completion->chunks);
    *completion = (struct completion){.chunks = NULL};
}

/* Replies */

/* Tokens that arrive together form one chunk, however many lines they take. */
static bool add_tokens(struct completion *completion, size_t count, size_t bytes,
                       struct fault *fault)
{
    const int64_t time_ns = completion->transfer.read_ns;
    if (count == 0)
        return true;
    completion->tokens += count;
    if (completion->tokens > completion->request.output_tokens + SPARE_TOKENS)
        return FAULT(fault, FAULT_LASTING,
                     "the server's reply goes on past the %zu tokens that were asked for, and may "
                     "never end: it must honour max_tokens",
                     completion->request.output_tokens);
    if (completion->chunk_count == 0 ||
        completion->chunks[completion->chunk_count - 1].time_ns != time_ns)
        completion->chunks[completion->chunk_count++].time_ns = time_ns;
    completion->chunks[completion->chunk_count - 1].tokens += count;
    completion->chunks[completion->chunk_count - 1].bytes += bytes;
    completion->moved_ns = time_ns;
    return true;
}

/* `so_far` is the server's running count of tokens, or 0 if this line has none. */
static bool add_text(struct completion *completion, const char *text, size_t so_far,
                     struct fault *fault)
{
    for (const char *byte = text; *byte; byte++)
        completion->text_hash = 31 * completion->text_hash + (unsigned char)*byte;
    completion->has_exact_chunks &= so_far > 0 || !*text;
    if (completion->has_exact_chunks)
        return add_tokens(completion, so_far - size_min(so_far, completion->tokens), strlen(text),
                          fault);
    return add_tokens(completion, *text != '\0', strlen(text), fault);
}

static double number_in(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static void take_finish_reason(struct completion *completion, const char *reason)
{
    completion->has_finish_reason |= *reason != '\0';
    completion->has_reached_limit |= strcmp(reason, "length") == 0;
}

static bool take_openai_chunk(struct completion *completion, const json_t *chunk,
                              struct fault *fault)
{
    const json_t *const choice = json_array_get(json_object_get(chunk, "choices"), 0);
    const json_t *const usage = json_object_get(chunk, "usage"), *const timings = json_object_get(
                                                                     chunk, "timings");
    const size_t so_far =
        size_max(server_count(usage, "completion_tokens"), server_count(timings, "predicted_n"));
    const size_t prompt = server_count(usage, "prompt_tokens");
    completion->said_tokens = size_max(completion->said_tokens, so_far);
    if (prompt > 0)
        completion->said_prompt_tokens =
            prompt -
            size_min(prompt - 1, server_count(json_object_get(usage, "prompt_tokens_details"),
                                              "cached_tokens"));
    if (timings) {
        completion->said_prompt_ns = number_in(timings, "prompt_ms") * NS_PER_MS;
        completion->said_decode_ns = number_in(timings, "predicted_ms") * NS_PER_MS;
    }
    take_finish_reason(completion, server_string(choice, "finish_reason"));
    return !choice || add_text(completion, server_string(choice, "text"), so_far, fault);
}

static bool take_ollama_line(struct completion *completion, const json_t *line, struct fault *fault)
{
    if (!add_text(completion, server_string(line, "response"), 0, fault))
        return false;
    if (!json_is_true(json_object_get(line, "done")))
        return true;
    completion->done_ns = completion->transfer.read_ns;
    completion->said_tokens = server_count(line, "eval_count");
    completion->said_prompt_tokens = server_count(line, "prompt_eval_count");
    completion->said_prompt_ns = number_in(line, "prompt_eval_duration");
    completion->said_decode_ns = number_in(line, "eval_duration");
    completion->said_load_ns = number_in(line, "load_duration");
    take_finish_reason(completion, server_string(line, "done_reason"));
    /* The token that ends a reply is counted, and has no text. */
    const bool ends_on_token =
        !completion->has_reached_limit && completion->said_tokens > completion->tokens;
    completion->has_exact_chunks = false;
    return add_tokens(completion, ends_on_token, 0, fault);
}

/* The JSON in a line of an event stream; NULL for a line that carries none. */
static const char *event_data(const char *line)
{
    static const char *const others[] = {":", "event:", "id:", "retry:"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (text_starts_with(line, others[i]))
            return NULL;
    line += text_starts_with(line, "data:") ? strlen("data:") : 0;
    line += strspn(line, " ");
    return *line ? line : NULL;
}

static bool take_line(const struct server *server, struct completion *completion, const char *line,
                      struct fault *fault)
{
    const char *const data = event_data(line);
    if (!data || completion->done_ns > 0)
        return true;
    if (strcmp(data, "[DONE]") == 0) {
        completion->done_ns = completion->transfer.read_ns;
        return true;
    }
    json_t *const chunk = json_loads(data, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
    const char *const words = server_error_in(chunk);
    bool is_taken;
    if (!json_is_object(chunk))
        is_taken = FAULT(fault, completion->tokens > 0 ? FAULT_PASSING : FAULT_LASTING,
                         "the server's reply to %s is not a stream of JSON: check that --url is "
                         "its API, and that it can stream",
                         path_of(server));
    else if (words)
        is_taken = FAULT(fault, FAULT_PASSING,
                         "the server failed in mid-reply (%s): its log should say why",
                         server_text(server, words).message);
    else
        is_taken = (server->facts.kind == SERVER_OLLAMA ? take_ollama_line : take_openai_chunk)(
            completion, chunk, fault);
    json_decref(chunk);
    return is_taken;
}

/* The tokens that a chunk's text suggests, beyond one for each of its lines. */
static double surplus_of(const struct chunk *chunk, double token_bytes)
{
    return fmax((double)chunk->bytes / token_bytes - (double)chunk->tokens, 0);
}

/* Where only the total is known, the tokens that no line showed go to the chunks with most text. */
static void share_out_tokens(struct completion *completion)
{
    if (completion->said_tokens == 0 && completion->has_reached_limit)
        completion->said_tokens = completion->request.output_tokens;
    struct chunk *const chunks = completion->chunks;
    const size_t total =
        size_min(completion->said_tokens, completion->request.output_tokens + SPARE_TOKENS);
    const size_t unseen = total - size_min(total, completion->tokens);
    double token_bytes = 0, surplus = 0, so_far = 0;
    for (size_t i = 0; i < completion->chunk_count; i++)
        token_bytes += (double)chunks[i].bytes / (double)total;
    if (completion->has_exact_chunks || unseen == 0 || !(token_bytes > 0))
        return;
    for (size_t i = 0; i < completion->chunk_count; i++)
        surplus += surplus_of(&chunks[i], token_bytes);
    for (size_t i = 0, given = 0; i < completion->chunk_count; i++) {
        so_far += surplus_of(&chunks[i], token_bytes);
        const size_t due = (size_t)lround((double)unseen * so_far / surplus);
        chunks[i].tokens += due - given;
        given = due;
    }
    completion->tokens = total;
    completion->has_guessed_chunks = 10 * unseen > total;
}

/* A proxy that holds a reply back sends it all at once, which says nothing of the decoding. */
static void join_if_buffered(struct completion *completion)
{
    if (completion->chunk_count < 2)
        return;
    struct chunk *const first = completion->chunks;
    const int64_t last_ns = first[completion->chunk_count - 1].time_ns,
                  span_ns = last_ns - first->time_ns;
    const bool is_buffered =
        completion->said_decode_ns > 0
            ? 2 * (double)span_ns * (double)(completion->tokens - 1) <
                  completion->said_decode_ns * (double)(completion->tokens - first->tokens)
            : span_ns < BUFFERED_GAP_NS * (int64_t)completion->tokens &&
                  4 * span_ns < first->time_ns - completion->sent_ns;
    if (is_buffered) {
        *first = (struct chunk){last_ns, completion->tokens, 0};
        completion->chunk_count = 1;
    }
}

bool completion_read(const struct server *server, struct completion *completion,
                     struct fault *fault)
{
    struct http_transfer *const transfer = &completion->transfer;
    fault->kind = FAULT_NONE;
    fault->status = 0;
    for (const char *line; transfer->status == 200 && (line = http_next_line(transfer));)
        if (!take_line(server, completion, line, fault))
            return true;
    if (transfer->state == HTTP_RUNNING &&
        (completion->done_ns == 0 || clock_now(&system_clock) - completion->done_ns < CLOSING_NS))
        return false;
    if (completion->done_ns == 0 &&
        !server_check_transfer(server, path_of(server), transfer, fault))
        return true;
    if (completion->done_ns == 0 && !completion->has_finish_reason) {
        (void)FAULT(fault, FAULT_PASSING,
                    "the server's reply ended before its last chunk, after %zu tokens: its log "
                    "should say why",
                    completion->tokens);
        return true;
    }
    share_out_tokens(completion);
    join_if_buffered(completion);
    return true;
}
