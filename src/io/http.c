#include "io/http.h"

#include <curl/curl.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sizes.h"
#include "base/text.h"
#include "config.h"

/* A server that never stops sending must not keep http_wait() from returning. */
#define LONGEST_READ_NS (2 * NS_PER_MS)

enum { MOST_EVENTS = 256, LONGEST_KEY = 8192, SHORTEST_SECRET = 4 };

_Static_assert(sizeof((struct http_transfer *)0)->reason >= CURL_ERROR_SIZE, "libcurl fills it");

struct http_client {
    struct url url;
    const char *key;
    struct curl_slist *headers;
    CURLM *multi;
    int epoll;
    int64_t timer_ns; /* when libcurl next has work of its own; INT64_MAX for never */
    int64_t woke_ns;
};

static int watch_socket(CURL *handle, curl_socket_t socket, int wanted, void *context, void *own)
{
    (void)handle, (void)own;
    const struct http_client *const client = context;
    struct epoll_event event = {(wanted & CURL_POLL_IN ? EPOLLIN : 0u) |
                                    (wanted & CURL_POLL_OUT ? EPOLLOUT : 0u),
                                {.fd = socket}};
    if (wanted == CURL_POLL_REMOVE)
        epoll_ctl(client->epoll, EPOLL_CTL_DEL, socket, NULL);
    else if (epoll_ctl(client->epoll, EPOLL_CTL_MOD, socket, &event) != 0)
        epoll_ctl(client->epoll, EPOLL_CTL_ADD, socket, &event);
    return 0;
}

static int set_timer(CURLM *multi, long ms, void *context)
{
    (void)multi;
    struct http_client *const client = context;
    client->timer_ns = ms < 0 ? INT64_MAX : clock_now(&system_clock) + ms * NS_PER_MS;
    return 0;
}

static bool add_header(struct http_client *client, const char *name, const char *value)
{
    char line[LONGEST_KEY + 32];
    text_format(line, sizeof line, "%s%s", name, value);
    struct curl_slist *const headers = curl_slist_append(client->headers, line);
    client->headers = headers ? headers : client->headers;
    return headers;
}

static bool is_token(const char *key)
{
    const char *end = key;
    while (*end > ' ' && *end <= '~')
        end++;
    return !*end && end - key <= LONGEST_KEY;
}

struct http_client *http_open(const struct url *url, const char *key, struct error *error)
{
    if (key && !is_token(key)) {
        error_format(error, "the API key has a space, a line break or a character that is not "
                            "ASCII, or is too long: give the key alone");
        return NULL;
    }
    struct http_client *const client = error_calloc(sizeof *client, error);
    if (!client)
        return NULL;
    *client = (struct http_client){*url, key, .epoll = epoll_create1(EPOLL_CLOEXEC),
                                   .timer_ns = INT64_MAX};
    client->multi = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK ? curl_multi_init() : NULL;
    /* An empty Expect spares a long body a round trip. */
    if (client->epoll < 0 || !client->multi ||
        !add_header(client, "Content-Type: ", "application/json") ||
        !add_header(client, "Expect:", "") ||
        (key && !add_header(client, "Authorization: Bearer ", key))) {
        error_format(error, "cannot set up libcurl (%s): raise `ulimit -n`, or free some memory",
                     strerror(errno));
        http_close(client);
        return NULL;
    }
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETDATA, client);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERDATA, client);
    return client;
}

void http_close(struct http_client *client)
{
    if (!client)
        return;
    if (client->multi)
        curl_multi_cleanup(client->multi);
    curl_slist_free_all(client->headers);
    if (client->epoll >= 0)
        close(client->epoll);
    free(client);
}

static bool make_room(struct http_transfer *transfer, size_t bytes)
{
    if (transfer->taken > 0)
        memmove(transfer->body, transfer->body + transfer->taken,
                transfer->length - transfer->taken);
    transfer->length -= transfer->taken;
    transfer->taken = 0;
    if (transfer->length + bytes < transfer->room)
        return true;
    const size_t room = 2 * (transfer->length + bytes) + 1;
    char *const body = realloc(transfer->body, room);
    if (body) {
        transfer->body = body;
        transfer->room = room;
    }
    return body;
}

// NOLINTNEXTLINE(readability-non-const-parameter): libcurl's type
static size_t store(char *data, size_t one, size_t bytes, void *context)
{
    (void)one;
    struct http_transfer *const transfer = context;
    if (bytes > transfer->bytes_left || !make_room(transfer, bytes)) {
        transfer->state = HTTP_TOO_LONG;
        return 0;
    }
    if (transfer->status == 0)
        curl_easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &transfer->status);
    memcpy(transfer->body + transfer->length, data, bytes);
    transfer->length += bytes;
    transfer->body[transfer->length] = '\0';
    transfer->bytes_left -= bytes;
    transfer->read_ns = transfer->client->woke_ns;
    return bytes;
}

bool http_begin(struct http_client *client, struct http_request request,
                struct http_transfer *transfer, struct error *error)
{
    CURL *const handle = curl_easy_init();
    *transfer = (struct http_transfer){
        .client = client, .handle = handle, .bytes_left = request.most_bytes};
    char address[4096];
    text_format(address, sizeof address, "%s%s", client->url.base, request.path);
    const bool has_login = *client->url.login && !client->key;
    if (handle && !curl_easy_setopt(handle, CURLOPT_URL, address) &&
        !curl_easy_setopt(handle, CURLOPT_PROXY, "") &&
        !curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L) &&
        !curl_easy_setopt(handle, CURLOPT_USERAGENT, "loraprof/" PACKAGE_VERSION) &&
        !curl_easy_setopt(handle, CURLOPT_HTTPHEADER, client->headers) &&
        !curl_easy_setopt(handle, CURLOPT_USERPWD, has_login ? client->url.login : NULL) &&
        !curl_easy_setopt(handle, CURLOPT_FORBID_REUSE, (long)request.closes) &&
        !curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, store) &&
        !curl_easy_setopt(handle, CURLOPT_WRITEDATA, transfer) &&
        !curl_easy_setopt(handle, CURLOPT_PRIVATE, transfer) &&
        !curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, transfer->reason) &&
        (!request.json || !curl_easy_setopt(handle, CURLOPT_COPYPOSTFIELDS, request.json)) &&
        !curl_multi_add_handle(client->multi, handle))
        return true;
    error_out_of_memory(error);
    return false;
}

void http_end(struct http_transfer *transfer)
{
    if (transfer->handle) {
        curl_multi_remove_handle(transfer->client->multi, transfer->handle);
        curl_easy_cleanup(transfer->handle);
    }
    free(transfer->body);
    *transfer = (struct http_transfer){.body = NULL};
}

static void note_end(CURL *handle, CURLcode code)
{
    char *address;
    long sent_bytes = 0;
    curl_easy_getinfo(handle, CURLINFO_PRIVATE, &address);
    struct http_transfer *const transfer = (void *)address;
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &transfer->status);
    curl_easy_getinfo(handle, CURLINFO_REQUEST_SIZE, &sent_bytes);
    if (!*transfer->reason)
        text_copy(transfer->reason, sizeof transfer->reason, curl_easy_strerror(code));
    if (transfer->state != HTTP_RUNNING)
        return;
    if (code == CURLE_OK)
        transfer->state = HTTP_COMPLETE;
    else
        transfer->state =
            sent_bytes == 0 || code == CURLE_COULDNT_CONNECT ? HTTP_UNREACHABLE : HTTP_CUT;
}

/* Returns how many sockets were ready. Their bytes all count as having come when epoll said so. */
static int serve_sockets(struct http_client *client)
{
    struct epoll_event events[MOST_EVENTS];
    const int count = epoll_wait(client->epoll, events, MOST_EVENTS, 0);
    int running;
    client->woke_ns = clock_now(&system_clock);
    for (int i = 0; i < count; i++)
        curl_multi_socket_action(client->multi, events[i].data.fd,
                                 (events[i].events & EPOLLIN ? CURL_CSELECT_IN : 0) |
                                     (events[i].events & EPOLLOUT ? CURL_CSELECT_OUT : 0),
                                 &running);
    if (client->timer_ns <= client->woke_ns) {
        client->timer_ns = INT64_MAX;
        curl_multi_socket_action(client->multi, CURL_SOCKET_TIMEOUT, 0, &running);
    }
    return count;
}

void http_wait(struct http_client *client, int64_t timeout_ns)
{
    const int64_t timer_ns = client->timer_ns - clock_now(&system_clock);
    const int64_t wait_ns = timer_ns < timeout_ns ? timer_ns : timeout_ns;
    if (wait_ns > 0)
        ppoll(&(struct pollfd){client->epoll, POLLIN, 0}, 1,
              &(struct timespec){wait_ns / NS_PER_S, wait_ns % NS_PER_S}, NULL);
    const int64_t deadline_ns = clock_now(&system_clock) + LONGEST_READ_NS;
    while (serve_sockets(client) > 0 && client->woke_ns < deadline_ns)
        continue;
    int left;
    for (const CURLMsg *message; (message = curl_multi_info_read(client->multi, &left));)
        if (message->msg == CURLMSG_DONE)
            note_end(message->easy_handle, message->data.result);
}

const char *http_next_line(struct http_transfer *transfer)
{
    const size_t left = transfer->length - transfer->taken;
    if (left == 0)
        return NULL;
    char *const line = transfer->body + transfer->taken;
    char *const newline = memchr(line, '\n', left);
    if (!newline && transfer->state != HTTP_COMPLETE)
        return NULL;
    char *const end = newline ? newline : line + left;
    transfer->taken += (size_t)(end - line) + (newline != NULL);
    *(end > line && end[-1] == '\r' ? end - 1 : end) = '\0';
    return line;
}

/* The length of the secret that the text starts with, or 0. */
static size_t secret_at(const struct http_client *client, const char *text)
{
    static const char *const schemes[] = {"Bearer ", "Basic "};
    const char *const login = client->url.login, *const colon = strchr(login, ':');
    const char *const secrets[] = {client->key ? client->key : "", colon ? colon + 1 : ""};
    for (size_t i = 0; i < COUNT_OF(secrets); i++)
        if (strlen(secrets[i]) >= SHORTEST_SECRET && text_starts_with(text, secrets[i]))
            return strlen(secrets[i]);
    for (size_t i = 0; i < COUNT_OF(schemes) && (client->key || colon); i++)
        if (text_starts_with(text, schemes[i]))
            return strlen(schemes[i]) + strcspn(text + strlen(schemes[i]), " \t\r\n");
    return 0;
}

void http_copy_text(const struct http_client *client, char *copy, size_t size, const char *text)
{
    *copy = '\0';
    while (*text) {
        /* A whole character at a time, so that a cut leaves valid UTF-8. */
        const size_t secret = secret_at(client, text);
        int length = 1;
        while (length < 4 && (text[length] & 0xc0) == 0x80)
            length++;
        if (strlen(copy) + 4 >= size)
            break;
        text_append(copy, size, "%.*s", secret ? 3 : length, secret ? "***" : text);
        text += secret ? secret : (size_t)length;
    }
    text_sanitize(copy);
}
