#include "features/sweep/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/sizes.h"

#define HEAD_BYTES offsetof(struct case_result, variants)

/* Falls back to a file in memory if no temporary folder can be used. */
static int open_temporary(void)
{
    const char *const folders[] = {getenv("TMPDIR"), "/var/tmp", "/tmp"};
    int descriptor = -1;
    for (size_t i = 0; i < COUNT_OF(folders) && descriptor < 0; i++)
        if (folders[i])
            descriptor = open(folders[i], O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    return descriptor >= 0 ? descriptor : memfd_create("spool", MFD_CLOEXEC);
}

/* Each case has a fixed slot. Unused periods and variants are holes, which take no disk space. */
static off_t offset_of_case(size_t index)
{
    return (off_t)(index * sizeof(struct case_result));
}

static bool put_part(const struct spool *spool, const struct case_result *result, const void *start,
                     const void *end)
{
    const ptrdiff_t bytes = (const char *)end - (const char *)start;
    errno = ENOSPC; /* a short write sets none */
    return pwrite(spool->descriptor, start, (size_t)bytes,
                  offset_of_case(result->index) + ((const char *)start - (const char *)result)) ==
           bytes;
}

/* The start of the result is written last, so that spool_get() never accepts a partial one. */
bool spool_put(struct spool *spool, const struct case_result *result, struct error *error)
{
    const struct timeline *const timeline = &result->timeline;
    if (!spool->is_open)
        spool->descriptor = open_temporary();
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
           pread(spool->descriptor, result, sizeof *result, offset_of_case(index)) >=
               (ssize_t)HEAD_BYTES &&
           result->workload && result->variant_count > 0;
}

void spool_close(struct spool *spool)
{
    if (spool->is_open)
        close(spool->descriptor);
    *spool = (struct spool){0};
}
