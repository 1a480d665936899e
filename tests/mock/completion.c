/* Reads a request for text as each server does. Each step returns why it refuses, or NULL. */
#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "base/sizes.h"
#include "mock/dialect.h"

static const char unknown_model[] = "The model does not exist.";

bool is_completion(const struct request *request)
{
    return strcmp(request->method, "POST") == 0 &&
           (strcmp(request->path, "/v1/completions") == 0 ||
            (settings.dialect == OLLAMA && strcmp(request->path, "/api/generate") == 0));
}

static bool is_set(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static bool is_cleared(const json_t *object, const char *key)
{
    return json_is_false(json_object_get(object, key));
}

static const char *check_fields(const json_t *body)
{
    static const char *const known[] = {
        "model",       "prompt", "best_of",        "echo",   "frequency_penalty",
        "logit_bias",  "n",      "max_tokens",     "seed",   "presence_penalty",
        "logprobs",    "stop",   "stream_options", "stream", "suffix",
        "temperature", "top_p",  "user",
    };
    if (!json_is_object(body))
        return "The body is not a JSON object.";
    size_t unknown = json_object_size(body);
    for (size_t i = 0; i < COUNT_OF(known); i++)
        unknown -= json_object_get(body, known[i]) != NULL;
    const json_t *options = json_object_get(body, "stream_options");
    unknown += json_object_size(options) - (json_object_get(options, "include_usage") != NULL);
    return settings.dialect == GENERIC && unknown ? "Unrecognized request argument supplied" : NULL;
}

/* No list, or an empty one, means all of them. An unknown id is no error. */
static uint64_t llama_adapters(const json_t *list)
{
    uint64_t adapters = 0;
    for (int adapter = 0; adapter < settings.adapter_count; adapter++) {
        bool is_on = json_array_size(list) == 0;
        for (size_t i = 0; i < json_array_size(list); i++) {
            const json_t *entry = json_array_get(list, i), *id = json_object_get(entry, "id");
            if (id && json_integer_value(id) == adapter)
                is_on = json_number_value(json_object_get(entry, "scale")) != 0;
        }
        adapters |= (uint64_t)is_on << adapter;
    }
    return adapters;
}

static const char *read_adapters(struct completion *completion, const json_t *body)
{
    if (settings.dialect == LLAMA) {
        completion->adapters = llama_adapters(json_object_get(body, "lora"));
        return NULL;
    }
    const char *name = json_string_value(json_object_get(body, "model"));
    int model = name ? catalogue_find(name) : NO_MODEL;
    if (model == NO_MODEL)
        return settings.dialect == SGLANG ? "Got LoRA adapter that has never been loaded"
                                          : unknown_model;
    completion->adapters = model < 0 ? 0 : UINT64_C(1) << model;
    return NULL;
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    return random_next(&(struct random){hash ^ value});
}

static const char *read_prompt(struct completion *completion, const json_t *prompt)
{
    if (json_is_array(prompt) && (settings.text_only || settings.dialect == OLLAMA))
        return "cannot unmarshal array into prompt of type string";
    size_t most = json_array_size(prompt) + json_string_length(prompt) + 1;
    completion->prompt = calloc(most, sizeof *completion->prompt);
    if (!completion->prompt)
        err(1, "cannot hold a prompt");

    uint64_t hash = 0;
    for (size_t i = 0; i < json_array_size(prompt); i++) {
        const json_t *id = json_array_get(prompt, i);
        if (!json_is_integer(id) || (uint64_t)json_integer_value(id) >= 32000)
            return "Prompt contains invalid tokens";
        hash = mix(hash, (uint64_t)json_integer_value(id));
        completion->prompt[completion->prompt_tokens++] = hash;
    }
    for (const char *text = json_string_value(prompt); text && *text; text++) {
        hash = mix(hash, (unsigned char)*text);
        if (!strchr(" \n", text[0]) && strchr(" \n", text[1]))
            completion->prompt[completion->prompt_tokens++] = hash;
    }
    return completion->prompt_tokens ? NULL : "Prompt cannot be empty";
}

static void stop_at(struct completion *completion, int tokens, const char *reason)
{
    if (tokens > 0 && tokens < completion->token_limit) {
        completion->token_limit = tokens;
        completion->finish_reason = reason;
    }
}

static const char *read_length(struct completion *completion, const json_t *body)
{
    const json_t *limit = completion->is_native
                              ? json_object_get(json_object_get(body, "options"), "num_predict")
                              : json_object_get(body, "max_tokens");
    completion->token_limit = INT_MAX;
    stop_at(completion, json_integer_value(limit) > 0 ? (int)json_integer_value(limit) : 16,
            "length");

    int room = settings.context - completion->prompt_tokens;
    if (settings.dialect == OLLAMA) {
        if (room < 0 && is_cleared(body, "truncate"))
            return "the input length exceeds the context length";
        if (room < 0)
            completion->prompt_tokens = settings.context;
    } else if (room < (settings.dialect == LLAMA ? 1 : completion->token_limit)) {
        return settings.dialect == LLAMA
                   ? "request exceeds the available context size, try increasing it"
                   : "The request exceeds this model's maximum context length.";
    } else {
        stop_at(completion, room, "length");
    }
    if (settings.dialect == OLLAMA || !is_set(body, "ignore_eos"))
        stop_at(completion, settings.eos_after, "stop");
    stop_at(completion, settings.stop_after, "stop");
    return NULL;
}

static void read_wishes(struct completion *completion, const json_t *body)
{
    const json_t *options = settings.no_usage ? NULL : json_object_get(body, "stream_options");
    completion->is_streamed =
        completion->is_native ? !is_cleared(body, "stream") : is_set(body, "stream");
    completion->may_use_cache = settings.dialect != LLAMA || !is_cleared(body, "cache_prompt");
    completion->wants_usage = is_set(options, "include_usage");
    if (settings.dialect == LLAMA)
        completion->wants_counts = is_set(body, "timings_per_token");
    else if (settings.dialect != OLLAMA && completion->wants_usage)
        completion->wants_counts = is_set(options, "continuous_usage_stats");
}

bool completion_read(struct completion *completion, const struct request *request)
{
    json_t *body = json_loads(request->body, 0, NULL);
    const char *refusal = check_fields(body);
    if (!refusal)
        refusal = read_adapters(completion, body);
    if (!refusal)
        refusal = read_prompt(completion, json_object_get(body, "prompt"));
    if (!refusal)
        refusal = read_length(completion, body);
    read_wishes(completion, body);
    json_decref(body);
    if (refusal)
        reply_error(request, refusal == unknown_model ? 404 : 400, refusal);
    return !refusal;
}
