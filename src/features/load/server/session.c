#include "features/load/server/session.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/sizes.h"
#include "base/units.h"
#include "features/load/server/prompts.h"

#define POLL_NS (20 * NS_PER_MS)
#define RETRY_NS (250 * NS_PER_MS)

enum {
    PROMPT_TOKENS_PER_TIMEOUT = 1024,
    MOST_STALLS = 2,
    FEW_FAILURES = 8,
    WARM_UP_TRIES = 3,
    SENTENCE_TRIES = 2,
    WARM_UP_TOKENS = 4,
    COMPARED_TOKENS = 16,
    MOST_COMPARED_ADAPTERS = 4,
};

bool session_was_suspended(struct server_session *session)
{
    const uint64_t before = session->suspensions;
    session->suspensions = suspensions_count(session->host->suspensions);
    return session->suspensions != before;
}

bool session_check_progress(const struct server_session *session, int64_t moved_ns,
                            size_t waiting_prompt_tokens, struct fault *fault)
{
    const double limit_ns = (double)session->server.spec->timeout_ns *
                            (1 + (double)waiting_prompt_tokens / PROMPT_TOKENS_PER_TIMEOUT);
    return (double)(clock_now(&system_clock) - moved_ns) < limit_ns ||
           FAULT(fault, FAULT_STALL,
                 "the server sent no token for %s: see its log, or raise --timeout if it is just "
                 "slow",
                 units_duration(limit_ns).text);
}

bool session_survives(struct server_session *session, struct fault *fault)
{
    struct error *const first = &session->server.facts.first_failure;
    if (!*first->message)
        *first = fault->error;
    session->failures++;
    if (fault->kind == FAULT_STALL)
        return session->result->phase == LOAD_SERVING && session->stalls < MOST_STALLS;
    if (fault->kind != FAULT_PASSING)
        return false;
    return session->failures < FEW_FAILURES || 2 * session->failures <= session->attempts ||
           FAIL(&fault->error, "%zu of %zu requests failed; %s", session->failures,
                session->attempts, fault->error.message);
}

bool session_pause(const struct server_session *session, int64_t ns)
{
    for (; ns > 0; ns -= POLL_NS) {
        if (!progress_hook_call(session->server.hook, session->result->fraction))
            return false;
        clock_sleep(POLL_NS);
    }
    return true;
}

/* Untimed requests */

static bool await_end(struct server_session *session, struct completion *completion,
                      struct fault *fault)
{
    while (!completion_read(&session->server, completion, fault)) {
        if (!progress_hook_call(session->server.hook, session->result->fraction))
            return FAULT(fault, FAULT_LASTING, "%s", "");
        if (session_was_suspended(session))
            completion->moved_ns = clock_now(&system_clock);
        if (!session_check_progress(session, completion->moved_ns,
                                    completion->tokens == 0 ? completion->request.prompt_tokens : 0,
                                    fault)) {
            session->stalls++;
            return false;
        }
        http_wait(session->server.client, POLL_NS);
    }
    return fault->kind == FAULT_NONE;
}

/* The first request shows what the server lacks of its kind's API. True if the next may work. */
static bool use_plainer_api(struct server *server, const struct fault *fault)
{
    if (server->facts.kind == SERVER_OLLAMA && fault->status == 404) {
        server->facts.kind = SERVER_OTHER;
        return true;
    }
    const bool was_refused = server->refuses_stream_options;
    server->refuses_stream_options |=
        server->facts.kind == SERVER_OTHER && (fault->status == 400 || fault->status == 422);
    return server->refuses_stream_options && !was_refused;
}

/* Gives a hash of the reply's text. A fault that is still FAULT_PASSING need not end the load. */
static bool complete(struct server_session *session, size_t side, struct completion_request request,
                     uint32_t *text_hash, struct fault *fault)
{
    struct server *const server = &session->server;
    session->last_adapter = request.adapter;
    for (int64_t try = 1;; try++) {
        struct completion completion;
        session->attempts++;
        const bool is_done = completion_begin(server, request, &completion, fault) &&
                             await_end(session, &completion, fault);
        *text_hash = completion.text_hash;
        completion_end(&completion);
        session->is_warm = is_done;
        if (is_done || !*fault->error.message)
            return is_done;
        if (session->attempts == 1 && use_plainer_api(server, fault)) {
            session->attempts = 0;
            continue;
        }
        session->untimed_failures[side]++;
        if (!session_survives(session, fault)) {
            fault->kind = fault->kind == FAULT_PASSING ? FAULT_LASTING : fault->kind;
            return false;
        }
        if (try >= (request.is_greedy ? SENTENCE_TRIES : WARM_UP_TRIES))
            return false;
        if (!session_pause(session, try * RETRY_NS))
            return FAULT(fault, FAULT_LASTING, "%s", "");
    }
}

/* Ollama starts a new process for each model, whose buffers only a whole prompt touches. */
bool untimed_warm_up(struct server_session *session, size_t side,
                     const struct served_adapter *adapter, struct fault *fault)
{
    const size_t whole = session->result->spec.traffic.requests.prompt_tokens;
    const size_t words =
        session->server.facts.kind == SERVER_OLLAMA ? whole : size_min(whole, WARM_UP_TOKENS);
    char *const prompt = prompts_make(words, &session->random);
    uint32_t ignored;
    const bool is_done =
        prompt
            ? complete(session, side, (struct completion_request){adapter, prompt, words, 2, false},
                       &ignored, fault)
            : FAULT(fault, FAULT_LASTING, "no memory for a prompt: lower --prompt-tokens");
    free(prompt);
    return is_done;
}

static bool continue_sentence(struct server_session *session, const struct served_adapter *adapter,
                              size_t sentence, uint32_t *text_hash, struct fault *fault)
{
    const struct completion_request request = {adapter, prompt_sentences[sentence], COMPARED_TOKENS,
                                               COMPARED_TOKENS, true};
    return complete(session, adapter ? 0 : session->result->spec.side_count - 1, request, text_hash,
                    fault);
}

/* A difference counts only if the base model gives the same text twice. */
static bool compare_sentence(struct server_session *session, const struct served_adapter *adapter,
                             size_t sentence, enum text_check *outcome, struct fault *fault)
{
    uint32_t base, adapted, base_again;
    if (!continue_sentence(session, NULL, sentence, &base, fault) ||
        !continue_sentence(session, adapter, sentence, &adapted, fault) ||
        (base != adapted && !continue_sentence(session, NULL, sentence, &base_again, fault)))
        return false;
    *outcome = base == adapted ? TEXT_SAME : base == base_again ? TEXT_DIFFERS : TEXT_UNSTEADY;
    return true;
}

/* llama-server fails every time on text that it cannot parse, so such a sentence is passed over. */
static bool compare_texts(struct server_session *session, const struct served_adapter *adapter,
                          enum text_check *outcome, struct fault *fault)
{
    *outcome = TEXT_UNCHECKED;
    for (size_t i = 0;
         i < PROMPT_SENTENCES && (*outcome == TEXT_UNCHECKED || *outcome == TEXT_SAME); i++)
        if (!compare_sentence(session, adapter, i, outcome, fault) && fault->kind != FAULT_PASSING)
            return false;
    return *outcome != TEXT_UNCHECKED || untimed_warm_up(session, 0, adapter, fault);
}

bool untimed_check_adapters(struct server_session *session, size_t count, struct fault *fault)
{
    struct server *const server = &session->server;
    for (size_t i = 0; i < count; i++) {
        const bool is_compared =
            i < MOST_COMPARED_ADAPTERS && (i == 0 || server->facts.text_check == TEXT_DIFFERS);
        if (is_compared)
            http_copy_text(server->client, server->facts.checked_adapter,
                           sizeof server->facts.checked_adapter, server->adapters[i].name);
        if (is_compared
                ? !compare_texts(session, &server->adapters[i], &server->facts.text_check, fault)
                : !untimed_warm_up(session, 0, &server->adapters[i], fault))
            return false;
    }
    return true;
}
