#include "mock/http.h"

#include <err.h>
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sizes.h"

/* A NUL follows the bytes. */
struct buffer {
    char *bytes;
    size_t length, capacity;
};

struct connection {
    int socket;
    struct buffer input, output;
    size_t sent;
    bool is_blocked, is_closing;
};

static int poller;
static const struct http_service *service;

static int must(int result, const char *action)
{
    if (result < 0)
        err(1, "cannot %s", action);
    return result;
}

static void append_bytes(struct buffer *buffer, const char *bytes, size_t length)
{
    if (buffer->length + length >= buffer->capacity) {
        buffer->capacity = 2 * (buffer->length + length) + 1;
        buffer->bytes = realloc(buffer->bytes, buffer->capacity);
    }
    if (!buffer->bytes)
        err(1, "cannot grow a buffer");
    memcpy(buffer->bytes + buffer->length, bytes, length);
    buffer->length += length;
    buffer->bytes[buffer->length] = '\0';
}

static void append(struct connection *connection, const char *text)
{
    append_bytes(&connection->output, text, strlen(text));
}

static void watch(int operation, int descriptor, uint32_t events, void *owner)
{
    struct epoll_event event = {.events = events, .data.ptr = owner};
    must(epoll_ctl(poller, operation, descriptor, &event), "watch a socket");
}

/* A connection that is broken or shut down reads as ended, and receive() frees it. */
static void flush(struct connection *connection)
{
    struct buffer *output = &connection->output;
    if (output->length > 0) {
        ssize_t sent = send(connection->socket, output->bytes + connection->sent,
                            output->length - connection->sent, MSG_NOSIGNAL);
        connection->sent += sent > 0 ? (size_t)sent : 0;
    }
    bool is_blocked = connection->sent < output->length;
    if (is_blocked != connection->is_blocked)
        watch(EPOLL_CTL_MOD, connection->socket, EPOLLIN | (is_blocked ? EPOLLOUT : 0), connection);
    connection->is_blocked = is_blocked;
    if (is_blocked)
        return;
    connection->sent = output->length = 0;
    if (connection->is_closing)
        shutdown(connection->socket, SHUT_RDWR);
}

static void append_head(struct connection *connection, int status, const char *headers)
{
    char line[32];
    snprintf(line, sizeof line, "HTTP/1.1 %d %s\r\n", status, status == 200 ? "OK" : "Not OK");
    append(connection, line);
    append(connection, service->headers);
    append(connection, headers);
}

void http_answer(struct connection *connection, int status, const char *headers, const char *body)
{
    char length[48];
    snprintf(length, sizeof length, "Content-Length: %zu\r\n\r\n", strlen(body));
    append_head(connection, status, headers);
    append(connection, length);
    append(connection, body);
    flush(connection);
}

void http_begin(struct connection *connection, const char *headers)
{
    append_head(connection, 200, headers);
    append(connection, "Transfer-Encoding: chunked\r\n\r\n");
    flush(connection);
}

void http_chunk(struct connection *connection, const char *prefix, const char *text,
                const char *suffix)
{
    char length[24];
    snprintf(length, sizeof length, "%zx\r\n", strlen(prefix) + strlen(text) + strlen(suffix));
    const char *parts[] = {length, prefix, text, suffix, "\r\n"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        append(connection, parts[i]);
    flush(connection);
}

void http_end(struct connection *connection)
{
    http_chunk(connection, "", "", "");
}

void http_close(struct connection *connection)
{
    connection->is_closing = true;
    flush(connection);
}

bool http_is_congested(const struct connection *connection)
{
    return connection->output.length > 1 << 20;
}

/* `start` is a line break, a name and a colon. Gives "" for a header that is missing. */
static const char *find_header(const char *head, const char *head_end, const char *start)
{
    const char *line = strcasestr(head, start);
    return line && line < head_end ? line + strlen(start) : "";
}

/* Clients wait for an answer before they ask again, so the input holds one request at most. */
static void answer_if_whole(struct connection *connection)
{
    char *head = connection->input.bytes, *head_end = strstr(head, "\r\n\r\n");
    if (!head_end)
        return;
    struct request request = {.connection = connection, .head = head, .body = head_end + 4};
    size_t length = strtoul(find_header(head, head_end, "\nContent-Length:"), NULL, 10);
    if (connection->input.length - (size_t)(request.body - head) < length)
        return;
    *head_end = '\0';
    sscanf(head, "%7s %255[^? ]", request.method, request.path);
    sscanf(find_header(head, head_end, "\nAuthorization:"), " %511[^\r]", request.authorization);
    service->answer(&request);
    connection->input.length = 0;
}

static void receive(struct connection *connection)
{
    char bytes[1 << 16];
    ssize_t length = recv(connection->socket, bytes, sizeof bytes, 0);
    if (length > 0) {
        append_bytes(&connection->input, bytes, (size_t)length);
        answer_if_whole(connection);
    } else if (length == 0 || errno != EAGAIN) {
        service->forget(connection);
        close(connection->socket);
        free(connection->input.bytes);
        free(connection->output.bytes);
        free(connection);
    }
}

static void accept_client(int listener)
{
    struct connection *connection = calloc(1, sizeof *connection);
    if (!connection)
        err(1, "cannot hold a connection");
    connection->socket = must(accept4(listener, NULL, NULL, SOCK_NONBLOCK), "accept a client");
    setsockopt(connection->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    watch(EPOLL_CTL_ADD, connection->socket, EPOLLIN, connection);
} // NOLINT(clang-analyzer-unix.Malloc): the poller holds the connection

static int listen_on(int port)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = must(socket(AF_INET, SOCK_STREAM, 0), "make a socket");
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    must(bind(listener, (struct sockaddr *)&address, size), "take the port");
    must(listen(listener, SOMAXCONN), "listen");
    must(getsockname(listener, (struct sockaddr *)&address, &size), "read the port");
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
    return listener;
}

void http_serve(int port, const struct http_service *chosen)
{
    service = chosen;
    poller = must(epoll_create1(0), "make a poller");
    /* Unlike a timeout, a timerfd has no slack. Setting it also clears it. */
    int timer = must(timerfd_create(CLOCK_MONOTONIC, 0), "make a timer");
    int listener = listen_on(port);
    watch(EPOLL_CTL_ADD, timer, EPOLLIN, &timer);
    watch(EPOLL_CTL_ADD, listener, EPOLLIN, &listener);
    for (;;) {
        int64_t due = service->work();
        struct itimerspec alarm = {.it_value = {due / NS_PER_S, due % NS_PER_S}};
        must(timerfd_settime(timer, TFD_TIMER_ABSTIME, &alarm, NULL), "set the timer");

        struct epoll_event events[64];
        int count = epoll_wait(poller, events, COUNT_OF(events), -1);
        for (int i = 0; i < count; i++) {
            void *owner = events[i].data.ptr;
            if (owner == &listener)
                accept_client(listener);
            else if (events[i].events == EPOLLOUT)
                flush(owner);
            else if (owner != &timer)
                receive(owner);
        }
    }
}
