/* An inference server with known latencies and faults, for the tests. See --help. */
#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "mock/dialect.h"
#include "mock/scheduler.h"

static FILE *request_log;

static FILE *open_log(const char *path)
{
    FILE *log = path ? fopen(path, "a") : NULL;
    if (path && !log)
        err(1, "cannot open %s", path);
    return log;
}

static void log_on_one_line(const char *text, char end)
{
    for (; *text; text++)
        if (*text != '\r')
            fputc(*text == '\n' ? '\t' : *text, request_log);
    fputc(end, request_log);
}

static bool is_allowed(const struct request *request)
{
    const char *path = request->path;
    if (!settings.key || (settings.dialect == VLLM && strncmp(path, "/v1/", 4) != 0))
        return true;
    if (settings.dialect == LLAMA && (!strcmp(path, "/v1/models") || !strcmp(path, "/health")))
        return true;
    return strncmp(request->authorization, "Bearer ", 7) == 0 &&
           strcmp(request->authorization + 7, settings.key) == 0;
}

static enum fault next_fault(const struct request *request)
{
    static int count;
    if (settings.fault_path ? strcmp(request->path, settings.fault_path) != 0
                            : !is_completion(request))
        return NO_FAULT;
    count++;
    if (count < settings.fault_from || (settings.fault_until && count > settings.fault_until))
        return NO_FAULT;
    return (count - settings.fault_from) % settings.fault_every == 0 ? settings.fault : NO_FAULT;
}

static void redirect(const struct request *request)
{
    char header[1024];
    snprintf(header, sizeof header, "Location: %s\r\n", settings.redirect_to);
    http_answer(request->connection, 307, header, "");
}

static void send_huge_list(struct connection *connection)
{
    static char name[1 << 10];
    memset(name, 'm', sizeof name - 1);
    http_begin(connection, "Content-Type: application/json\r\n");
    http_chunk(connection, "{\"object\":\"list\",\"data\":[", "", "");
    for (int i = 0; i < 1 << 16; i++)
        http_chunk(connection, i ? ",{\"id\":\"" : "{\"id\":\"", name, "\"}");
    http_chunk(connection, "]}", "", "");
    http_end(connection);
}

static void answer(const struct request *request)
{
    if (request_log) {
        log_on_one_line(request->head, '\t');
        log_on_one_line(request->body, '\n');
        fflush(request_log);
    }
    if (!is_allowed(request)) {
        reply_error(request, 401, settings.dialect == LLAMA ? "Invalid API Key" : "Unauthorized");
        return;
    }
    enum fault fault = next_fault(request);
    if (fault == FAULT_STATUS)
        reply_error(request, settings.fault_status,
                    settings.fault_status == 503 ? "Loading model" : "The request failed");
    else if (fault == FAULT_REDIRECT)
        redirect(request);
    else if (fault == FAULT_NOT_JSON)
        http_answer(request->connection, 200, "Content-Type: text/html\r\n",
                    "<html>\n<body>Welcome</body>\n</html>\n");
    else if (fault == FAULT_HUGE)
        send_huge_list(request->connection);
    else if (fault || is_completion(request))
        scheduler_add(request, fault);
    else
        catalogue_answer(request);
}

int main(int argc, char **argv)
{
    static const char *const headers[] = {
        [LLAMA] = "Server: llama.cpp\r\nKeep-Alive: timeout=5, max=100\r\n",
        [VLLM] = "server: uvicorn\r\n",
        [SGLANG] = "server: uvicorn\r\n",
        [OLLAMA] = "",
        [GENERIC] = "",
    };
    (void)argc;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    settings_read(argv);
    request_log = open_log(settings.request_log);
    token_log = open_log(settings.token_log);
    http_serve(settings.port, &(struct http_service){headers[settings.dialect], answer,
                                                     scheduler_forget, scheduler_work});
}
