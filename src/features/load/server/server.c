#include "features/load/server/server.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/sizes.h"
#include "base/units.h"

#define POLL_NS (20 * NS_PER_MS)

enum { LONGEST_QUOTE = 160, MOST_REPLY_BYTES = 4 << 20 };

struct error server_text(const struct server *server, const char *text)
{
    struct error copy;
    http_copy_text(server->client, copy.message, LONGEST_QUOTE, text);
    return copy;
}

const char *server_string(const json_t *object, const char *key)
{
    const char *const text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

size_t server_count(const json_t *object, const char *key)
{
    const double count = json_number_value(json_object_get(object, key));
    return count >= 1 && count < 0x1p53 ? (size_t)count : 0;
}

const char *server_error_in(const json_t *reply)
{
    const json_t *const error = json_object_get(reply, "error");
    if (json_is_object(error))
        return server_string(error, "message");
    if (json_is_string(error))
        return json_string_value(error);
    if (json_object_get(reply, "choices"))
        return NULL;
    const json_t *const detail = json_object_get(reply, "detail");
    return json_string_value(detail ? detail : json_object_get(reply, "message"));
}

static bool describe_status(const struct server *server, const char *path,
                            const struct http_transfer *transfer, struct fault *fault)
{
    static const struct {
        long first, last;
        enum fault_kind kind;
        const char *cause, *fix;
    } statuses[] = {
        {300, 399, FAULT_LASTING, "redirects",
         "loraprof follows no redirect, so give the final address as --url"},
        {401, 401, FAULT_LASTING, "wants another key for",
         "set " API_KEY_VARIABLE " to the server's key"},
        {403, 403, FAULT_LASTING, "forbids", "set " API_KEY_VARIABLE " to a key that may use it"},
        {404, 405, FAULT_LASTING, "does not know",
         "check --url, and any names in --served-model and --served-adapters"},
        {429, 429, FAULT_PASSING, "is too busy for", "lower --concurrency or --rate, or wait"},
        {400, 499, FAULT_LASTING, "refuses",
         "check the names, and that --prompt-tokens and --output-tokens fit its context"},
        {503, 503, FAULT_PASSING, "is not ready for",
         "wait until it has loaded its model, or lower --concurrency"},
        {0, 999, FAULT_PASSING, "failed at", "its log should say why"},
    };
    size_t i = 0;
    while (i + 1 < COUNT_OF(statuses) &&
           (transfer->status < statuses[i].first || transfer->status > statuses[i].last))
        i++;
    json_t *const reply = transfer->body ? json_loads(transfer->body, 0, NULL) : NULL;
    const char *const words = server_error_in(reply);
    const struct error quote = server_text(server, words ? words : "");
    json_decref(reply);
    fault->status = transfer->status;
    return FAULT(fault, statuses[i].kind, "the server %s %.40s (HTTP %ld%s%s): %s",
                 statuses[i].cause, path, transfer->status, *quote.message ? ", " : "",
                 quote.message, statuses[i].fix);
}

bool server_check_transfer(const struct server *server, const char *path,
                           const struct http_transfer *transfer, struct fault *fault)
{
    const struct error reason = server_text(server, transfer->reason);
    if (transfer->state == HTTP_UNREACHABLE)
        return FAULT(fault, FAULT_GONE, "cannot reach %s (%s): start the server, or correct --url",
                     server->spec->url.base, reason.message);
    if (transfer->status != 0 && transfer->status != 200)
        return describe_status(server, path, transfer, fault);
    if (transfer->state == HTTP_TOO_LONG)
        return FAULT(fault, FAULT_LASTING,
                     "the server's reply to %.40s is far too long, or never ends: check that --url "
                     "is an inference server",
                     path);
    return transfer->state == HTTP_COMPLETE ||
           FAULT(fault, FAULT_PASSING, "the connection was cut during %.40s (%s): %s", path,
                 reason.message,
                 transfer->status == 0 ? "check --url for http or https, and see the server's log"
                                       : "the server's log should say why");
}

/* Time in which this process was stopped is not the server's. */
static bool await_end(const struct server *server, const char *path,
                      const struct http_transfer *transfer, struct fault *fault)
{
    const int64_t timeout_ns = server->spec->timeout_ns;
    int64_t since_ns = clock_now(&system_clock);
    for (uint64_t stops = suspensions_count(server->suspensions);
         transfer->state == HTTP_RUNNING;) {
        if (!progress_hook_call(server->hook, 0))
            return FAULT(fault, FAULT_LASTING, "%s", "");
        http_wait(server->client, POLL_NS);
        const int64_t now_ns = clock_now(&system_clock);
        const uint64_t stops_before = stops;
        stops = suspensions_count(server->suspensions);
        since_ns = stops == stops_before ? since_ns : now_ns;
        if (transfer->state == HTTP_RUNNING && now_ns - since_ns > timeout_ns)
            return FAULT(fault, FAULT_STALL,
                         "%s did not answer %.40s within %s: check --url, or raise --timeout",
                         server->spec->url.base, path, units_duration((double)timeout_ns).text);
    }
    return server_check_transfer(server, path, transfer, fault);
}

json_t *server_ask(const struct server *server, const char *path, json_t *body, struct fault *fault)
{
    char *const json = body ? json_dumps(body, JSON_COMPACT) : NULL;
    json_decref(body);
    struct http_transfer transfer;
    json_t *reply = NULL;
    *fault = (struct fault){.kind = FAULT_LASTING};
    if (http_begin(server->client,
                   (struct http_request){path, json, .most_bytes = MOST_REPLY_BYTES}, &transfer,
                   &fault->error) &&
        await_end(server, path, &transfer, fault)) {
        reply = json_loads(transfer.body ? transfer.body : "", JSON_DECODE_INT_AS_REAL, NULL);
        *fault =
            (struct fault){.kind = reply ? FAULT_NONE : FAULT_LASTING, .status = transfer.status};
        if (!reply)
            error_format(&fault->error,
                         "the server's reply to %.40s is not JSON: give --url the address of its "
                         "API, not of a web page",
                         path);
    }
    http_end(&transfer);
    free(json);
    return reply;
}
