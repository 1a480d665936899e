/* The state of a load on a server, its rules for failures, and the requests that are not timed. */
#ifndef FEATURES_LOAD_SERVER_SESSION_H
#define FEATURES_LOAD_SERVER_SESSION_H

#include "base/random.h"
#include "features/load/load_result.h"
#include "features/load/server/completion.h"
#include "features/load/target.h"

struct server_session {
    struct server server;
    struct load_result *result;
    const struct load_host *host;
    struct random random; /* of the prompts; never the same twice, since caches outlive a run */
    uint64_t suspensions;

    size_t attempts, failures, stalls;
    size_t untimed_failures[MAX_SIDES];
    const struct served_adapter *last_adapter; /* of the last request; NULL for the base model */
    bool is_warm;                              /* the last untimed request succeeded */

    size_t stream_count;
    struct stream {
        bool is_used;
        uint32_t request;
        struct completion completion;
    } * streams;
    int64_t moved_ns; /* when a stream last ended */
    struct fault submit_fault;

    struct side_totals {
        struct histogram decode_ns, prompt_ns; /* for a token, by the server's own timings */
    } * totals;
};

/* True once the process has been stopped, as by Ctrl-Z, since the last call. */
bool session_was_suspended(struct server_session *session);

/* Fails if no token has come since `moved_ns` for too long. Reading prompts earns more time. */
bool session_check_progress(const struct server_session *session, int64_t moved_ns,
                            size_t waiting_prompt_tokens, struct fault *fault);

/* Counts a failed request, and says whether the load can go on. */
bool session_survives(struct server_session *session, struct fault *fault);

/* Waits, and gives up early if the load is cancelled. */
bool session_pause(const struct server_session *session, int64_t ns);

/* Untimed requests, one at a time. */

/* Has the server load what the adapter needs, which is NULL for the base model. */
bool untimed_warm_up(struct server_session *session, size_t side,
                     const struct served_adapter *adapter, struct fault *fault);

/* Warms up the first `count` adapters, and sees whether they change the text. */
bool untimed_check_adapters(struct server_session *session, size_t count, struct fault *fault);

#endif
