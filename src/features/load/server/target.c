#include "features/load/server/target.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sizes.h"
#include "base/text.h"
#include "features/load/server/discover.h"
#include "features/load/server/expected.h"
#include "features/load/server/prompts.h"
#include "features/load/server/session.h"

#define WAIT_FOR_SERVER_NS (500 * NS_PER_MS)

enum { SPARE_DESCRIPTORS = 64 };

static bool prepare(struct load_result *result, const struct load_host *host, struct error *error)
{
    (void)host;
    const size_t connections = traffic_most_in_flight(&result->spec.traffic);
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) != 0 ||
           connections + SPARE_DESCRIPTORS <= limit.rlim_cur ||
           FAIL(error,
                "%zu connections are more than this process may open: lower --concurrency, or "
                "raise `ulimit -n` to %zu",
                connections, connections + SPARE_DESCRIPTORS);
}

/* Meeting the server */

static size_t adapters_needed(const struct server_session *session)
{
    const struct load_spec *const spec = &session->result->spec;
    size_t most = 0;
    for (size_t i = 0; i < spec->side_count && !session->server.facts.is_against_itself; i++)
        most = size_max(most, spec->adapters[i]);
    return most;
}

static bool check_fit(const struct server_session *session, struct fault *fault)
{
    const struct server_facts *const facts = &session->server.facts;
    const struct load_spec *const spec = &session->result->spec;
    const size_t tokens = traffic_context(&spec->traffic) + 2; /* with the first and the last */
    if (adapters_needed(session) > facts->adapter_count)
        return FAULT(
            fault, FAULT_LASTING,
            "--adapters asks for %zu, and %s has %zu to use: lower it, or give the server more",
            adapters_needed(session), facts->runtime, facts->adapter_count);
    return facts->context == 0 || tokens <= facts->context ||
           FAULT(fault, FAULT_LASTING,
                 "a request may take %zu tokens, and the server's context holds %zu: lower %s",
                 tokens, facts->context,
                 load_has_convoy(spec) ? "--long-prompt or --long-output"
                                       : "--prompt-tokens or --output-tokens");
}

static void name_adapters(struct server_session *session)
{
    struct server *const server = &session->server;
    char names[1024] = "";
    for (size_t i = 0; i < adapters_needed(session); i++)
        text_append(names, sizeof names, "%s%s", i > 0 ? ", " : "", server->adapters[i].name);
    http_copy_text(server->client, server->facts.adapters, sizeof server->facts.adapters, names);
}

static void report(void *state, struct load_result *result)
{
    const struct server_session *const session = state;
    result->server = session->server.facts;
    for (size_t i = 0; i < result->spec.side_count; i++) {
        struct load_row *const row = &result->rows[i];
        row->untimed_failures = session->untimed_failures[i];
        row->said_decode_per_s =
            NS_PER_S / histogram_percentile(&session->totals[i].decode_ns, 500);
        row->said_prompt_per_s =
            NS_PER_S / histogram_percentile(&session->totals[i].prompt_ns, 500);
    }
}

static bool meet(struct server_session *session, struct fault *fault)
{
    session->attempts = session->failures = session->stalls = 0;
    memset(session->untimed_failures, 0, sizeof session->untimed_failures);
    if (!server_discover(&session->server, fault) || !check_fit(session, fault))
        return false;
    name_adapters(session);
    session->result->phase = LOAD_CHECKING;
    report(session, session->result);
    const bool is_ready = untimed_check_adapters(session, adapters_needed(session), fault);
    report(session, session->result);
    return is_ready;
}

/* A watch waits for the user to start the server, or to start it properly. */
static bool await_server(struct server_session *session, struct error *error)
{
    struct load_result *const result = session->result;
    for (struct fault fault; !meet(session, &fault);) {
        if (!result->spec.server.watches || !*fault.error.message) {
            *error = fault.error;
            return false;
        }
        result->phase = LOAD_WAITING;
        result->waits_for = fault.error;
        if (!session_pause(session, WAIT_FOR_SERVER_NS))
            return false;
    }
    return true;
}

static void close_session(void *state)
{
    struct server_session *const session = state;
    for (size_t i = 0; session->streams && i < session->stream_count; i++)
        completion_end(&session->streams[i].completion);
    http_close(session->server.client);
    free(session->server.adapters);
    free(session->streams);
    free(session->totals);
    free(session);
}

static void *open_session(struct load_result *result, const struct load_host *host,
                          struct progress_hook hook, struct error *error)
{
    const struct load_spec *const spec = &result->spec;
    const char *const key = getenv(API_KEY_VARIABLE);
    struct server_session *const session = error_calloc(sizeof *session, error);
    if (!session)
        return NULL;
    session->server = (struct server){&spec->server,
                                      http_open(&spec->server.url, key && *key ? key : NULL, error),
                                      hook, .suspensions = host->suspensions};
    session->result = result;
    session->host = host;
    session->random.state = (uint64_t)clock_now(&system_clock) ^ (uint64_t)getpid() << 40;
    session->stream_count = traffic_most_in_flight(&spec->traffic);
    session->streams = error_calloc(session->stream_count * sizeof *session->streams, error);
    session->totals = error_calloc(spec->side_count * sizeof *session->totals, error);
    if (session->server.client && session->streams && session->totals &&
        await_server(session, error)) {
        result->expected = expected_shares(spec, &session->server);
        return session;
    }
    close_session(session);
    return NULL;
}

/* Serving */

static bool has_restarted(const struct server_session *session)
{
    struct server now = {session->server.spec, session->server.client, session->server.hook,
                         .suspensions = session->server.suspensions};
    const bool is_same = server_discover(&now, &(struct fault){.kind = FAULT_NONE}) &&
                         now.facts.identity == session->server.facts.identity;
    free(now.adapters);
    return !is_same && !progress_hook_is_cancelled(now.hook);
}

/* What a restart breaks is no failure. Returns false, to end the load. */
static bool end_for_restart(struct server_session *session, struct error *error)
{
    session->result->has_restarted = true;
    *error = (struct error){""};
    return false;
}

static bool is_restart(const struct server_session *session, const struct fault *fault)
{
    return session->server.spec->watches && (fault->kind == FAULT_GONE || has_restarted(session));
}

static const struct served_adapter *adapter_of(const struct server_session *session, size_t side,
                                               const struct request *request)
{
    return session->result->spec.adapters[side] > 0 && !session->server.facts.is_against_itself
               ? &session->server.adapters[request->adapter]
               : NULL;
}

/* At a rate, the server may be idle for long enough to restart unseen. */
static bool begin_turn(void *state, size_t side, const struct request *first, struct error *error)
{
    struct server_session *const session = state;
    const struct served_adapter *const adapter = adapter_of(session, side, first);
    const size_t failures = session->untimed_failures[side];
    struct fault fault = {.kind = FAULT_NONE};
    if (session->server.spec->watches && session->result->spec.traffic.rate > 0 &&
        has_restarted(session))
        return end_for_restart(session, error);
    const bool is_warm = (adapter == session->last_adapter && session->is_warm) ||
                         untimed_warm_up(session, side, adapter, &fault);
    session_was_suspended(session);
    if (is_warm && failures == session->untimed_failures[side])
        return true;
    if (is_restart(session, &fault)) {
        session->untimed_failures[side] = failures;
        return end_for_restart(session, error);
    }
    if (!is_warm)
        *error = fault.error;
    return is_warm;
}

static void submit(void *state, size_t side, const struct request *request)
{
    struct server_session *const session = state;
    struct stream *stream = session->streams;
    while (stream->is_used)
        stream++;
    char *const prompt = prompts_make(request->prompt_tokens, &session->random);
    struct fault fault = {FAULT_LASTING, 0, {"no memory for a prompt: lower --prompt-tokens"}};
    session->last_adapter = adapter_of(session, side, request);
    session->attempts++;
    stream->is_used = true;
    stream->request = request->id;
    if (!prompt || !completion_begin(&session->server,
                                     (struct completion_request){session->last_adapter, prompt,
                                                                 request->prompt_tokens,
                                                                 request->output_tokens, false},
                                     &stream->completion, &fault))
        session->submit_fault = fault;
    free(prompt);
}

static void end_stream(struct stream *stream, enum event_kind kind, const struct target_poll *poll)
{
    poll->emit(poll->listener,
               (struct target_event){kind, stream->request, .time_ns = poll->end_ns});
    completion_end(&stream->completion);
    stream->is_used = false;
}

/* Returns how many there were. */
static size_t end_streams(struct server_session *session, enum event_kind kind,
                          const struct target_poll *poll)
{
    size_t count = 0;
    for (struct stream *stream = session->streams;
         stream < session->streams + session->stream_count; stream++) {
        count += stream->is_used;
        if (stream->is_used)
            end_stream(stream, kind, poll);
    }
    return count;
}

/* The prompt's time leaves out loading, and any further tokens that came with the first. */
static void emit_tokens(const struct stream *stream, const struct target_poll *poll)
{
    const struct completion *const completion = &stream->completion;
    const struct chunk *const first = completion->chunks, *const last =
                                                              first + completion->chunk_count - 1;
    const double gap_ns =
        (double)(last->time_ns - first->time_ns) / (double)(completion->tokens - first->tokens);
    const double other_ns = fmax(completion->said_load_ns, 0) +
                            (first->tokens > 1 ? (double)(first->tokens - 1) * gap_ns : 0);
    if (other_ns < (double)(first->time_ns - completion->sent_ns))
        poll->emit(poll->listener, (struct target_event){EVENT_PREFILL, stream->request,
                                                         completion->sent_ns + (int64_t)other_ns,
                                                         completion->said_prompt_tokens > 0
                                                             ? completion->said_prompt_tokens
                                                             : completion->request.prompt_tokens});
    for (const struct chunk *chunk = first; chunk <= last; chunk++)
        poll->emit(poll->listener, (struct target_event){EVENT_TOKEN, stream->request,
                                                         chunk->time_ns, chunk->tokens});
}

/* Both servers that give their own timings start the decoding's at the first token. */
static void take_success(struct server_session *session, struct stream *stream,
                         const struct target_poll *poll)
{
    const struct completion *const completion = &stream->completion;
    struct side_totals *const totals = &session->totals[poll->side];
    session->server.facts.whole_replies += completion->chunk_count == 1 && completion->tokens > 1;
    session->server.facts.guesses_counts |= completion->has_guessed_chunks ||
                                            completion->said_tokens == 0 ||
                                            completion->said_prompt_tokens == 0;
    session->server.facts.short_replies += completion->tokens < completion->request.output_tokens;
    if (completion->said_decode_ns > 0 && completion->said_tokens > 1)
        histogram_add(&totals->decode_ns,
                      completion->said_decode_ns / (double)(completion->said_tokens - 1));
    if (completion->said_prompt_ns > 0 && completion->said_prompt_tokens > 0)
        histogram_add(&totals->prompt_ns,
                      completion->said_prompt_ns / (double)completion->said_prompt_tokens);
    if (completion->chunk_count > 0)
        emit_tokens(stream, poll);
    end_stream(stream, EVENT_DONE, poll);
}

/* `stream` is NULL for a stall, which fails them all. */
static bool take_failure(struct server_session *session, struct stream *stream, struct fault *fault,
                         const struct target_poll *poll, struct error *error)
{
    if (is_restart(session, fault))
        return end_for_restart(session, error);
    if (stream)
        end_stream(stream, EVENT_FAILED, poll);
    else
        session->failures += end_streams(session, EVENT_FAILED, poll) - 1;
    /* The others went unread while the server was asked whether it had restarted. */
    if (session->server.spec->watches)
        end_streams(session, EVENT_DROPPED, poll);
    const bool goes_on = session_survives(session, fault);
    if (!goes_on)
        *error = fault->error;
    return goes_on;
}

/* One stream may wait while the server works on others, so it stalls only if none moves. */
static bool read_streams(struct server_session *session, const struct target_poll *poll,
                         struct error *error)
{
    struct fault fault;
    int64_t moved_ns = 0;
    size_t waiting_prompt_tokens = 0;
    bool has_ended_one = false;
    for (struct stream *stream = session->streams;
         stream < session->streams + session->stream_count; stream++) {
        struct completion *const completion = &stream->completion;
        if (!stream->is_used)
            continue;
        if (!completion_read(&session->server, completion, &fault)) {
            moved_ns = completion->moved_ns > moved_ns ? completion->moved_ns : moved_ns;
            waiting_prompt_tokens +=
                completion->tokens == 0 ? completion->request.prompt_tokens : 0;
            continue;
        }
        has_ended_one = true;
        if (fault.kind == FAULT_NONE)
            take_success(session, stream, poll);
        else if (!take_failure(session, stream, &fault, poll, error))
            return false;
    }
    session->moved_ns = has_ended_one ? poll->end_ns : session->moved_ns;
    if (moved_ns == 0 ||
        session_check_progress(session, moved_ns > session->moved_ns ? moved_ns : session->moved_ns,
                               waiting_prompt_tokens, &fault))
        return true;
    session->stalls++;
    return take_failure(session, NULL, &fault, poll, error);
}

static bool poll_streams(void *state, struct target_poll *poll, struct error *error)
{
    struct server_session *const session = state;
    if (session->submit_fault.kind != FAULT_NONE) {
        *error = session->submit_fault.error;
        return false;
    }
    http_wait(session->server.client, poll->timeout_ns);
    poll->end_ns = clock_now(&system_clock);
    poll->was_suspended = session_was_suspended(session);
    if (poll->was_suspended)
        end_streams(session, EVENT_DROPPED, poll);
    return read_streams(session, poll, error);
}

static void finish(void *state)
{
    const struct server_session *const session = state;
    expected_run_decoder(session->result, &session->server, session->host);
}

const struct load_target server_target = {
    .prepare = prepare,
    .open = open_session,
    .begin_turn = begin_turn,
    .submit = submit,
    .poll = poll_streams,
    .report = report,
    .finish = finish,
    .close = close_session,
};
