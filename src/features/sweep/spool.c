#include "features/sweep/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/sizes.h"

#define HEAD_BYTES offsetof(struct case_result, variants)

/* Where no folder takes it, it lies in memory after all. */
static int open_nameless(void)
{
    const char *const folders[] = {getenv("TMPDIR"), "/var/tmp", "/tmp"};
    int descriptor = -1;
    for (size_t i = 0; i < COUNT_OF(folders) && descriptor < 0; i++)
        if (folders[i])
            descriptor = open(folders[i], O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    return descriptor >= 0 ? descriptor : memfd_create("spool", MFD_CLOEXEC);
}

/* The file has holes where a case has fewer periods or variants than it might. */
static off_t place_of(size_t index)
{
    return (off_t)(index * sizeof(struct case_result));
}

static bool put_part(const struct spool *spool, const struct case_result *result, const void *start,
                     const void *end)
{
    const ptrdiff_t bytes = (const char *)end - (const char *)start;
    errno = ENOSPC; /* a short write sets none */
    return pwrite(spool->descriptor, start, (size_t)bytes,
                  place_of(result->index) + ((const char *)start - (const char *)result)) == bytes;
}

/* The start goes last, so that it vouches for the rest. */
bool spool_put(struct spool *spool, const struct case_result *result, struct error *error)
{
    const struct timeline *const timeline = &result->timeline;
    if (!spool->is_open)
        spool->descriptor = open_nameless();
    spool->is_open = spool->descriptor >= 0;
    return (spool->is_open &&
            put_part(spool, result, timeline + 1, result->variants + result->variant_count) &&
            put_part(spool, result, result, timeline->periods + timeline->count)) ||
           FAIL(error, "cannot write a temporary file (%s): free some space, or set TMPDIR",
                strerror(errno));
}

bool spool_get(const struct spool *spool, size_t index, struct case_result *result)
{
    return spool->is_open &&
           pread(spool->descriptor, result, sizeof *result, place_of(index)) >=
               (ssize_t)HEAD_BYTES &&
           result->workload && result->variant_count > 0;
}

void spool_close(struct spool *spool)
{
    if (spool->is_open)
        close(spool->descriptor);
    *spool = (struct spool){0};
}
