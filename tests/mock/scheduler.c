#include "mock/scheduler.h"

#include <err.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "base/random.h"
#include "base/sizes.h"
#include "mock/dialect.h"

struct job {
    struct completion completion;
    enum fault fault;
    int fault_after; /* tokens */
    struct random jitter;
    bool is_running, has_struck;
    int64_t due; /* follows from the one before, so that a late token does not delay the rest */
    TAILQ_ENTRY(job) link;
};

FILE *token_log;

/* In order of arrival, so the running ones come first. */
static TAILQ_HEAD(, job) jobs = TAILQ_HEAD_INITIALIZER(jobs);

/* Hashes of the starts of earlier prompts, with their adapters. */
static uint64_t prompt_cache[1 << 16];

static void log_tokens(const struct completion *completion, int64_t time)
{
    if (token_log)
        fprintf(token_log, "%d %d %" PRId64 "\n", completion->number, completion->tokens, time);
}

static void free_job(struct job *job)
{
    free(job->completion.prompt);
    free(job);
}

void scheduler_add(const struct request *request, enum fault fault)
{
    static int requests;
    struct job *job = calloc(1, sizeof *job);
    if (!job)
        err(1, "cannot hold a request");
    struct completion *completion = &job->completion;
    completion->arrived_at = clock_now(&system_clock);
    completion->connection = request->connection;
    completion->is_native = strncmp(request->path, "/api/", 5) == 0;
    memcpy(completion->authorization, request->authorization, sizeof completion->authorization);
    job->fault = fault;
    if (is_completion(request)) {
        if (!completion_read(completion, request)) {
            free_job(job);
            return;
        }
        completion->number = ++requests;
        log_tokens(completion, completion->arrived_at);
        job->jitter.state = (uint64_t)settings.seed << 32 | (uint64_t)requests;
        /* A short answer does not escape its fault. */
        job->fault_after = settings.fault_after < completion->token_limit
                               ? settings.fault_after
                               : completion->token_limit - 1;
        if (fault == FAULT_ENDLESS_TOKENS) {
            completion->token_limit = INT_MAX;
            job->fault = NO_FAULT;
        }
        if (completion->is_streamed && (settings.dialect == VLLM || settings.dialect == GENERIC))
            stream_begin(completion);
    }
    TAILQ_INSERT_TAIL(&jobs, job, link);
}

static void remove_job(struct job *job)
{
    TAILQ_REMOVE(&jobs, job, link);
    free_job(job);
}

void scheduler_forget(const struct connection *closed)
{
    for (struct job *job = TAILQ_FIRST(&jobs), *next; job; job = next) {
        next = TAILQ_NEXT(job, link);
        if (job->completion.connection == closed)
            remove_job(job);
    }
}

static int64_t duration(struct job *job, double ms, double overhead_pct)
{
    double overhead = overhead_pct / 100 * __builtin_popcountll(job->completion.adapters);
    double jitter = settings.jitter_pct / 100 * (2 * random_unit(&job->jitter) - 1);
    return (int64_t)(1e6 * ms * (1 + overhead) * (1 + jitter));
}

/* Returns the tokens that were cached. The last one never is. */
static int cache_prompt(const struct completion *completion)
{
    int cached = 0;
    for (int i = 0; i < completion->prompt_tokens - 1; i++) {
        uint64_t key = completion->prompt[i] ^ completion->adapters;
        uint64_t *entry = &prompt_cache[key % COUNT_OF(prompt_cache)];
        if (*entry == key && cached == i && completion->may_use_cache)
            cached++;
        *entry = key;
    }
    return cached;
}

static bool reloads_models(void)
{
    return settings.dialect == OLLAMA && !settings.keep_loaded;
}

/* Returns when Ollama has the model ready. */
static int64_t load_model(uint64_t adapters, int64_t now)
{
    static int64_t ready_at[1 + MOST_ADAPTERS]; /* the base comes first; 0 if it is not loaded */
    int64_t *ready = &ready_at[__builtin_ffsll((long long)adapters)];
    if (!*ready) {
        if (reloads_models()) {
            memset(ready_at, 0, sizeof ready_at);
            memset(prompt_cache, 0, sizeof prompt_cache);
        }
        *ready = now + (int64_t)(1e6 * settings.load_ms);
    }
    return *ready > now ? *ready : now;
}

static void start(struct job *job)
{
    struct completion *completion = &job->completion;
    int64_t now = clock_now(&system_clock);
    bool needs_loading = settings.dialect == OLLAMA && completion->prompt_tokens > 0;
    completion->started_at = needs_loading ? load_model(completion->adapters, now) : now;
    completion->load_ns = completion->started_at - now;
    completion->cached_tokens = cache_prompt(completion);
    int64_t prompt_ns =
        duration(job, settings.prompt_ms * (completion->prompt_tokens - completion->cached_tokens),
                 settings.prompt_overhead_pct);
    job->due = completion->started_at + prompt_ns;
    job->is_running = true;
    if (settings.prompts_block)
        for (struct job *other = TAILQ_FIRST(&jobs); other != job; other = TAILQ_NEXT(other, link))
            if (other->due != INT64_MAX)
                other->due += prompt_ns;
}

static void start_waiting_jobs(void)
{
    bool is_unbatched = settings.unbatched || reloads_models();
    struct job *first = TAILQ_FIRST(&jobs), *job = first;
    for (int slot = 0; job && slot < settings.slots; slot++, job = TAILQ_NEXT(job, link)) {
        if (is_unbatched && job->completion.adapters != first->completion.adapters)
            return;
        if (!job->is_running)
            start(job);
    }
}

/* Returns whether the job goes on. */
static bool strike(struct job *job)
{
    static char filler[1 << 16];
    struct completion *completion = &job->completion;
    if (job->fault == FAULT_STALL) {
        job->due = INT64_MAX;
        return true;
    }
    stream_begin(completion);
    switch (job->fault) {
    case FAULT_CUT:
        http_close(completion->connection);
        return false;
    case FAULT_STREAM_ERROR:
        stream_error(completion, "The model failed in mid-stream");
        return false;
    case FAULT_BAD_CHUNK:
        stream_event(completion, "{\"choices\": [oops");
        http_end(completion->connection);
        return false;
    case FAULT_UNFINISHED:
        http_end(completion->connection);
        return false;
    case FAULT_ENDLESS_LINE:
        memset(filler, 'x', sizeof filler - 1);
        http_chunk(completion->connection, job->has_struck ? "" : "data: \"", filler, "");
        job->has_struck = true;
        return true;
    default:
        http_chunk(completion->connection, ": keep-alive", "", "\n\n");
        return true;
    }
}

/* Returns whether the job goes on. */
static bool step(struct job *job)
{
    struct completion *completion = &job->completion;
    job->due += duration(job, settings.token_ms, settings.token_overhead_pct);
    if (http_is_congested(completion->connection))
        return true;
    if (job->fault && completion->tokens >= job->fault_after)
        return strike(job);

    completion->last_token_at = clock_now(&system_clock);
    if (++completion->tokens == 1)
        completion->first_token_at = completion->last_token_at;
    if (completion->tokens == completion->token_limit) {
        log_tokens(completion, completion->last_token_at);
        if (token_log)
            fflush(token_log);
        stream_finish(completion);
        return false;
    }
    bool is_held_back = completion->tokens % settings.chunk_tokens != 0;
    if (completion->is_streamed && (!is_held_back || settings.empty_chunks)) {
        log_tokens(completion, completion->last_token_at);
        stream_tokens(completion, is_held_back);
    }
    return true;
}

int64_t scheduler_work(void)
{
    int64_t now = clock_now(&system_clock), due = INT64_MAX;
    for (struct job *job = TAILQ_FIRST(&jobs), *next; job && job->is_running; job = next) {
        next = TAILQ_NEXT(job, link);
        if (job->due <= now && !step(job))
            remove_job(job);
    }
    start_waiting_jobs();
    for (struct job *job = TAILQ_FIRST(&jobs); job && job->is_running; job = TAILQ_NEXT(job, link))
        due = job->due < due ? job->due : due;
    return due;
}
