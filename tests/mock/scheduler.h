/* Queues the requests for text, and sends each token when it is due. */
#ifndef MOCK_SCHEDULER_H
#define MOCK_SCHEDULER_H

#include <stdio.h>

#include "mock/http.h"
#include "mock/settings.h"

/* NULL for none. */
extern FILE *token_log;

/* `fault` is none, or one that strikes in a stream. With one, it may be a request for anything. */
void scheduler_add(const struct request *request, enum fault fault);

/* As in `struct http_service`. */
void scheduler_forget(const struct connection *closed);
int64_t scheduler_work(void);

#endif
