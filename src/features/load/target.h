/*
 * What `load` drives: a target takes requests and gives timestamped tokens. It serves one or more
 * sides, which are the runs that a load compares, as with adapters and without. It is polled for
 * one side at a time, and always from the load's thread.
 */
#ifndef FEATURES_LOAD_TARGET_H
#define FEATURES_LOAD_TARGET_H

#include "decoder/progress_hook.h"
#include "features/load/traffic.h"
#include "machine/suspension.h"
#include "machine/topology.h"

struct load_result;

/* The machine that loads run on. What it points to must outlive them. */
struct load_host {
    const struct topology *topology; /* read before any thread was moved */
    struct suspensions *suspensions;
    const char *sysroot; /* "" for the real machine */
    const char *sensor;  /* or NULL */
};

/*
 * A request ends with EVENT_DONE, perhaps short of its output_tokens; with EVENT_FAILED; or with
 * EVENT_DROPPED, if its times were spoilt at this end. Every token that is reported is timed, so a
 * target whose requests can fail holds a request's tokens back until it has succeeded.
 */
struct target_event {
    enum event_kind { EVENT_PREFILL, EVENT_TOKEN, EVENT_DONE, EVENT_FAILED, EVENT_DROPPED } kind;
    uint32_t request; /* its id */
    int64_t time_ns;  /* on the real clock; for EVENT_PREFILL, when the work began */
    size_t tokens;    /* that EVENT_PREFILL read, or that came together in EVENT_TOKEN */
};

struct target_poll {
    size_t side;
    int64_t start_ns;   /* the real clock as the poll begins */
    int64_t timeout_ns; /* the longest to wait while there is nothing to do; positive */
    void (*emit)(void *listener, struct target_event event);
    void *listener;

    /* Set by the target. */
    int64_t end_ns;     /* the real clock when its work or its wait ended */
    bool was_suspended; /* as by Ctrl-Z: the time does not count, and no token of it is reported */
};

/* `state` is what open() returned. A function that fails with an empty error was cancelled. */
struct load_target {
    /*
     * True if requests in flight stand still between polls, so that the sides can alternate token
     * by token. Otherwise a side's turn is a batch of whole requests.
     */
    bool can_pause;

    /* On the caller's thread, and quick. Refuses result->spec, or fills in what follows from it. */
    bool (*prepare)(struct load_result *result, const struct load_host *host, struct error *error);

    /* Gets ready to serve, or returns NULL. It may keep `result`, `host` and `hook`. */
    void *(*open)(struct load_result *result, const struct load_host *host,
                  struct progress_hook hook, struct error *error);

    /* Optional. Untimed work before a side's turn, which will start with this request. */
    bool (*begin_turn)(void *state, size_t side, const struct request *first, struct error *error);

    /* Never waits. At most traffic_most_in_flight() requests of a side are unfinished at once. */
    void (*submit)(void *state, size_t side, const struct request *request);

    /* Works or waits, and emits what happened. False ends the load. */
    bool (*poll)(void *state, struct target_poll *poll, struct error *error);

    /* Optional. Adds what only the target knows, such as KV usage. */
    void (*report)(void *state, struct load_result *result);

    /* Optional. More work for the result, once a load has run to its end. */
    void (*finish)(void *state);

    /* After the last report. It may still add to the result that open() was given. */
    void (*close)(void *state);
};

#endif
