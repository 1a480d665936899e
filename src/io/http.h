/*
 * HTTP requests to one server, many at once, on the calling thread. It follows no redirect and uses
 * no proxy, so it contacts only that server.
 */
#ifndef IO_HTTP_H
#define IO_HTTP_H

#include <stdint.h>

#include "io/url.h"

struct http_client;

/* `key` is a bearer token, or NULL. It takes the place of the URL's login. */
struct http_client *http_open(const struct url *url, const char *key, struct error *error);

/* End its transfers first. NULL is fine. */
void http_close(struct http_client *client);

struct http_request {
    const char *path;
    const char *json;  /* to POST; or NULL, to GET */
    size_t most_bytes; /* of the reply */
    bool closes;       /* its connection is not used again */
};

enum http_state {
    HTTP_RUNNING,
    HTTP_COMPLETE,
    HTTP_UNREACHABLE, /* no connection was made */
    HTTP_CUT,
    HTTP_TOO_LONG,
};

struct http_transfer {
    enum http_state state;
    long status;      /* 0 until the body begins, or the transfer ends */
    char reason[256]; /* libcurl's words for HTTP_UNREACHABLE and HTTP_CUT */
    int64_t read_ns;  /* when the newest bytes came */
    char *body;       /* terminated, and without the lines that were taken; or NULL */

    /* Private. */
    struct http_client *client;
    void *handle;
    size_t length, taken, room, bytes_left;
};

/* Never waits. The transfer must stay in place until http_end(), which is due even on failure. */
bool http_begin(struct http_client *client, struct http_request request,
                struct http_transfer *transfer, struct error *error);

/* Leaves it zeroed. A zeroed one is fine. */
void http_end(struct http_transfer *transfer);

/*
 * Waits for any transfer to move on, and then reads until none has more. It only stores the bytes
 * and their time, so that parsing one stream cannot make another's tokens seem late.
 */
void http_wait(struct http_client *client, int64_t timeout_ns);

/* The next whole line, without its end, or NULL. It lasts until the next http_wait(). */
const char *http_next_line(struct http_transfer *transfer);

/* Copies a server's words so that they are safe to show: no key, password or control character. */
void http_copy_text(const struct http_client *client, char *copy, size_t size, const char *text);

#endif
