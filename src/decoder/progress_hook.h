/* How a long piece of work says what share of it is done, and learns whether to go on. */
#ifndef DECODER_PROGRESS_HOOK_H
#define DECODER_PROGRESS_HOOK_H

#include <stdbool.h>

struct progress_hook {
    bool (*report)(void *context, double fraction);
    void *context;
};

static inline bool progress_hook_call(struct progress_hook hook, double fraction)
{
    return hook.report(hook.context, fraction);
}

#endif
