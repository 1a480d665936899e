/* A connection to an inference server: questions that wait for their answer, and its faults. */
#ifndef FEATURES_LOAD_SERVER_SERVER_H
#define FEATURES_LOAD_SERVER_SERVER_H

#include <jansson.h>

#include "decoder/progress_hook.h"
#include "features/load/server/facts.h"
#include "io/http.h"
#include "machine/suspension.h"

/* Zeroed means none. An empty message means that the load was cancelled. */
struct fault {
    enum fault_kind {
        FAULT_NONE,
        FAULT_PASSING, /* the next request may work */
        FAULT_STALL,
        FAULT_GONE, /* nothing listens */
        FAULT_LASTING,
    } kind;
    long status; /* HTTP's, or 0 */
    struct error error;
};

#define FAULT(fault, its_kind, ...) ((fault)->kind = (its_kind), FAIL(&(fault)->error, __VA_ARGS__))

/* The names are as the server has them: show them only through server_text(). */
struct served_adapter {
    char name[SERVED_NAME_SIZE];
    json_int_t id; /* this and the scale are llama-server's */
    double scale;
};

struct server {
    const struct server_spec *spec;
    struct http_client *client;
    struct progress_hook hook;
    struct suspensions *suspensions;

    /* From server_discover(). */
    struct server_facts facts;
    char model[SERVED_NAME_SIZE];
    struct served_adapter *adapters; /* on the heap; facts.adapter_count of them */
    struct path model_path,
        adapter_path; /* on the server's machine, or empty; of the first adapter */
    bool refuses_stream_options;
};

/* Safe to show. */
struct error server_text(const struct server *server, const char *text);

/* The reply, for json_decref(); or NULL. A question with a body is a POST. It takes the body. */
json_t *server_ask(const struct server *server, const char *path, json_t *body,
                   struct fault *fault);

/* For a transfer that has ended. True if its status is 200 and it came whole. */
bool server_check_transfer(const struct server *server, const char *path,
                           const struct http_transfer *transfer, struct fault *fault);

/* The words of an error in any of the servers' forms, or NULL if the reply is no error. */
const char *server_error_in(const json_t *reply);

/* "" or 0 for a member that is absent or of another type. */
const char *server_string(const json_t *object, const char *key);
size_t server_count(const json_t *object, const char *key);

#endif
