#include "formats/spool.h"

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

/* The file has holes where a case has fewer variants than it might. */
static off_t place_of(size_t index)
{
    return (off_t)(index * sizeof(struct case_result));
}

/* The head goes last, so that it vouches for the variants. */
bool spool_put(struct spool *spool, const struct case_result *result, struct error *error)
{
    if (!spool->is_open)
        spool->descriptor = open_nameless();
    spool->is_open = spool->descriptor >= 0;
    const size_t bytes = result->variant_count * sizeof *result->variants;
    const off_t place = place_of(result->index);
    if (spool->is_open)
        errno = ENOSPC; /* a short write sets none */
    return (spool->is_open &&
            pwrite(spool->descriptor, result->variants, bytes, place + (off_t)HEAD_BYTES) ==
                (ssize_t)bytes &&
            pwrite(spool->descriptor, result, HEAD_BYTES, place) == (ssize_t)HEAD_BYTES) ||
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
