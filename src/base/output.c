#include "base/output.h"

#include <errno.h>
#include <unistd.h>

bool output_write(int descriptor, const void *bytes, size_t count)
{
    for (size_t done = 0; done < count;) {
        const ssize_t written = write(descriptor, (const char *)bytes + done, count - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written < 0 ? 0 : (size_t)written;
    }
    return true;
}

const char *output_fix(int cause, const char *otherwise)
{
    if (cause == ENOSPC || cause == EDQUOT)
        return "free some space, or choose another disk";
    return cause == EFBIG ? "raise `ulimit -f`, or choose another disk" : otherwise;
}
