#include "engine/crash_site.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/sizes.h"
#include "base/text.h"
#include "workloads/providers/plugin/kernel.h"

enum { MOST_FRAMES = 16 };

static struct crash_site *watched;

/* The frames start with the handler's and the C library's, as do those of memcpy() or abort(). */
static void append_code_address(char *text, size_t size)
{
    void *frames[MOST_FRAMES];
    const int count = backtrace(frames, MOST_FRAMES);
    bool is_past_handler = false;
    for (int i = 0; i < count; i++) {
        Dl_info info;
        const bool is_system = !dladdr(frames[i], &info) || strstr(info.dli_fname, "libc.so") ||
                               strstr(info.dli_fname, "linux-vdso");
        is_past_handler |= is_system;
        if (is_system || !is_past_handler)
            continue;
        /* The screen loads its copy of a plugin through a descriptor, which has no useful name. */
        const char *const file =
            text_starts_with(info.dli_fname, "/proc/") ? "plugin" : basename(info.dli_fname);
        text_append(text, size, " at %.60s+0x%" PRIxPTR, file,
                    (uintptr_t)frames[i] - (uintptr_t)info.dli_fbase);
        if (info.dli_sname)
            text_append(text, size, " (%.60s)", info.dli_sname);
        return;
    }
}

/*
 * Not all of these calls are safe in a handler, but the process is dying anyway: at worst it faults
 * again, or the watchdog ends it. If several threads fault, only the first is reported.
 */
static void note_crash(int number, siginfo_t *info, void *context)
{
    (void)context;
    static atomic_flag is_noted = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_noted))
        pause();
    char *const text = watched->text, cause[128];
    const size_t size = sizeof watched->text;
    if (plugin_running_function())
        text_format(watched->plugin_function, sizeof watched->plugin_function, " in %s()",
                    plugin_running_function());
    append_code_address(text, size);
    if ((number == SIGSEGV || number == SIGBUS) && info->si_code != SI_KERNEL) {
        if (!plugin_operands_explain_fault(info->si_addr, cause, sizeof cause))
            text_format(cause, sizeof cause, "it used the address 0x%" PRIxPTR,
                        (uintptr_t)info->si_addr);
        text_append(text, size, ": %s", cause);
    }
    signal(number, SIG_DFL);
    raise(number);
}

void crash_site_watch(struct crash_site *site)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    static char stack[128 * KIB]; /* the handler's own, since the fault may be a full stack */
    watched = site;
    /* Its first call loads a library, which a handler should not have to do. */
    backtrace(&(void *){0}, 1);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_sigaction = note_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigemptyset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigaddset(&action.sa_mask, faults[i]);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigaction(faults[i], &action, NULL);
    pthread_sigmask(SIG_UNBLOCK, &action.sa_mask, NULL);
}
