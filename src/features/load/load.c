#include "features/load/load.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/thread.h"
#include "features/load/footprint.h"

struct load {
    struct service_link link;
    atomic_bool cancelled;
    pthread_t thread;
    int descriptor;
    struct load_result own; /* the load's thread alone touches it */

    pthread_mutex_t lock;
    bool has_news;
    struct load_result news;
};

static void post_news(void *context, const struct load_result *result)
{
    struct load *const load = context;
    pthread_mutex_lock(&load->lock);
    load->news = *result;
    load->has_news = true;
    pthread_mutex_unlock(&load->lock);
    eventfd_write(load->descriptor, 1);
}

static void *work(void *argument)
{
    struct load *const load = argument;
    service_run(&load->link, &load->own);
    return NULL;
}

static void discard(struct load *load)
{
    if (load->descriptor >= 0)
        close(load->descriptor);
    pthread_mutex_destroy(&load->lock);
    free(load);
}

struct load *load_start(const struct load_spec *spec, struct load_host host, struct error *error)
{
    if (spec->threads > host.topology->cpu_count) {
        error_format(error, "%zu threads are more than the CPUs that this process may use",
                     spec->threads);
        return NULL;
    }
    struct load *const load = footprint_check(spec, footprint_room(host.sysroot, spec), error)
                                  ? error_calloc(sizeof *load, error)
                                  : NULL;
    if (!load)
        return NULL;
    load->link = (struct service_link){host, &load->cancelled, post_news, load};
    load_result_init(&load->own, spec);
    pthread_mutex_init(&load->lock, NULL);
    topology_avoid_cpus(host.topology, spec->threads);
    load->descriptor = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    if (load->descriptor < 0)
        error_format(error, "cannot set up the load (%s): raise `ulimit -n`", strerror(errno));
    else if (thread_start(&load->thread, "load", work, load, error))
        return load;
    discard(load);
    return NULL;
}

int load_descriptor(const struct load *load)
{
    return load->descriptor;
}

bool load_read(struct load *load, struct load_result *result)
{
    eventfd_t count;
    eventfd_read(load->descriptor, &count);
    pthread_mutex_lock(&load->lock);
    const bool has_news = load->has_news;
    if (has_news)
        *result = load->news;
    load->has_news = false;
    pthread_mutex_unlock(&load->lock);
    return has_news;
}

void load_cancel(struct load *load)
{
    atomic_store(&load->cancelled, true);
}

void load_close(struct load *load)
{
    if (!load)
        return;
    load_cancel(load);
    pthread_join(load->thread, NULL);
    discard(load);
}
