#include "workloads/providers/python/row.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "base/sizes.h"
#include "machine/usage.h"
#include "workloads/providers/python/helper.h"

struct descriptors {
    size_t count;
    int list[MOST_PYTHON_OPERANDS + 1];
};

static bool send_request(int socket, char *text, const struct descriptors *descriptors)
{
    union {
        char bytes[CMSG_SPACE(sizeof descriptors->list)];
        struct cmsghdr header;
    } control = {""};
    const size_t bytes = descriptors->count * sizeof(int);
    const struct msghdr message = {.msg_iov = &(struct iovec){text, strlen(text)},
                                   .msg_iovlen = 1,
                                   .msg_control = &control,
                                   .msg_controllen = bytes > 0 ? CMSG_SPACE(bytes) : 0};
    control.header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(bytes), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(control.bytes + CMSG_LEN(0), descriptors->list, bytes);
    return sendmsg(socket, &message, MSG_NOSIGNAL) > 0;
}

/* The two processes take turns on one CPU, so the two waits of a request are no idle time. */
static void count_usage(const json_t *reply)
{
    const json_t *const used = json_object_get(reply, "usage");
    usage_add_delegated((struct usage){
        json_integer_value(json_array_get(used, 0)), json_integer_value(json_array_get(used, 1)),
        .voluntary_switches = json_integer_value(json_array_get(used, 2)) - 2});
}

/* Takes over the request. If the helper dies, this waits until the worker ends the case. */
static json_t *ask(const struct setup *setup, json_t *request,
                   const struct descriptors *descriptors, struct error *error)
{
    const struct python_helper *const helper = setup->platform->python;
    char *const text = json_dumps(request, JSON_COMPACT), answer[16 * KIB];
    const ssize_t count = text && send_request(helper->socket, text, descriptors)
                              ? recv(helper->socket, answer, sizeof answer, 0)
                              : -1;
    json_t *const reply = count > 0 ? json_loadb(answer, (size_t)count, 0, NULL) : NULL;
    const char *const refusal = json_string_value(json_object_get(reply, "error"));
    free(text);
    json_decref(request);
    if (reply && !refusal) {
        count_usage(reply);
        return reply;
    }
    if (refusal)
        error_format(error, "%s", refusal);
    else if (!request)
        error_format(error, "Python takes only a path in UTF-8: rename the file");
    else
        error_format(error, "Python's helper gave no answer (%s): run it again",
                     count < 0 ? strerror(errno) : "it is not JSON");
    json_decref(reply);
    return NULL;
}

static json_t *layout_of(const struct python_operand *operand)
{
    return json_pack(
        "{s:I, s:I, s:I, s:I, s:I, s:b, s:b}", "offset",
        (json_int_t)((const unsigned char *)operand->first - operand->buffer->arena.base), "copies",
        (json_int_t)size_max(operand->copies, 1), "stride", (json_int_t)operand->stride, "rows",
        (json_int_t)operand->rows, "columns", (json_int_t)operand->columns, "is_bf16",
        operand->is_bf16, "is_writable", !operand->is_read_only);
}

json_t *python_row_open(const struct setup *setup, const struct variant *variant,
                        struct python_opening opening, struct error *error)
{
    const struct python_helper *const helper = setup->platform->python;
    if (helper->pid == 0) {
        json_decref(opening.settings);
        *error = helper->error;
        return NULL;
    }
    /* A reply must not preempt the helper, which would then finish within another row's call. */
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});

    struct descriptors descriptors = {0};
    json_t *const operands = json_object();
    for (size_t i = 0; i < opening.operand_count; i++) {
        const struct python_operand *const operand = &opening.operands[i];
        if (!operand->first)
            continue;
        json_object_set_new(operands, operand->name, layout_of(operand));
        descriptors.list[descriptors.count++] = operand->buffer->arena.file;
    }
    if (opening.file > 0)
        descriptors.list[descriptors.count++] = opening.file;
    return ask(setup,
               json_pack("{s:i, s:s, s:s, s:o, s:o}", "row", (int)(variant - setup->variants),
                         "module", opening.module, "source", opening.source, "operands", operands,
                         "settings", opening.settings),
               &descriptors, error);
}

bool python_row_run(const struct setup *setup, const struct variant *variant,
                    struct python_turn turn, double *sample_ns, struct error *error)
{
    const struct burst *const burst = &turn.burst;
    json_t *const request =
        json_pack("{s:i, s:b}", "row", (int)(variant - setup->variants), "keeps", turn.keeps);
    const struct {
        const char *key;
        size_t value;
    } counts[] = {{"untimed", burst->untimed_calls},
                  {"samples", burst->samples},
                  {"calls", burst->calls_per_sample},
                  {"copy", turn.copies->turn},
                  {"step", turn.copies->step},
                  {"copies", turn.copies->count},
                  {"window", turn.window},
                  {"windows", size_max(turn.windows, 1)}};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        json_object_set_new(request, counts[i].key, json_integer((json_int_t)counts[i].value));
    json_t *const reply = ask(setup, request, &(struct descriptors){0}, error);
    if (!reply)
        return false;
    for (size_t i = 0; i < burst->samples; i++)
        sample_ns[i] = json_number_value(json_array_get(json_object_get(reply, "ns"), i)) /
                       (double)burst->calls_per_sample;
    for (size_t i = 0; i < burst_calls(burst); i++)
        ring_next(turn.copies);
    json_decref(reply);
    return true;
}
