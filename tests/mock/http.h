/* HTTP/1.1 on loopback, in one thread. Any failure of the system ends the program. */
#ifndef MOCK_HTTP_H
#define MOCK_HTTP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct connection;

/* Its text lasts until the handler returns. */
struct request {
    struct connection *connection;
    const char *head; /* the request line and the headers */
    const char *body;
    char method[8], path[256], authorization[512]; /* the path has no query */
};

struct http_service {
    const char *headers; /* for every answer, each with its CRLF */
    void (*answer)(const struct request *request);
    void (*forget)(const struct connection *closed);
    /* Does what is due. Returns when to be called again on CLOCK_MONOTONIC, or INT64_MAX. */
    int64_t (*work)(void);
};

/* Prints the port once it listens. */
_Noreturn void http_serve(int port, const struct http_service *chosen);

/* A whole answer. `headers` are its own, each with its CRLF. */
void http_answer(struct connection *connection, int status, const char *headers, const char *body);

/* An answer in chunks. Each is sent at once. */
void http_begin(struct connection *connection, const char *headers);
void http_chunk(struct connection *connection, const char *prefix, const char *text,
                const char *suffix);
void http_end(struct connection *connection);

/* Closes it once all is sent. */
void http_close(struct connection *connection);

/* Whether the client has left so much unread that a sender should pause. */
bool http_is_congested(const struct connection *connection);

#endif
