#include "workloads/operands/fenced.h"

#include <string.h>

#include "base/sizes.h"

enum { CANARY = 0xa5 };

static size_t spare_bytes(const struct fenced *fenced)
{
    return size_round_up(fenced->bytes, CACHE_LINE) - fenced->bytes;
}

static size_t mapped_bytes(const struct fenced *fenced)
{
    return size_round_up(size_add(fenced->bytes, CACHE_LINE), ARENA_PAGE);
}

void fenced_lay_out(struct fenced *fenced, struct arena *arena, size_t bytes)
{
    *fenced = (struct fenced){.bytes = bytes};
    arena->elsewhere = size_add(arena->elsewhere, mapped_bytes(fenced));
}

bool fenced_map(struct fenced *fenced, bool is_shared, struct error *error)
{
    if (fenced->bytes == 0)
        return true;
    arena_take(&fenced->arena, 1, mapped_bytes(fenced));
    if (!(is_shared ? arena_map_shared : arena_map)(&fenced->arena, error))
        return false;
    fenced->start = fenced->arena.base + mapped_bytes(fenced) - spare_bytes(fenced) - fenced->bytes;
    fenced_set_canaries(fenced);
    return true;
}

void fenced_set_canaries(const struct fenced *fenced)
{
    unsigned char *const start = fenced->start;
    memset(start - CACHE_LINE, CANARY, CACHE_LINE);
    memset(start + fenced->bytes, CANARY, spare_bytes(fenced));
}

static bool are_canaries(const unsigned char *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (bytes[i] != CANARY)
            return false;
    return true;
}

bool fenced_end_is_intact(const struct fenced *fenced)
{
    return are_canaries((unsigned char *)fenced->start + fenced->bytes, spare_bytes(fenced));
}

bool fenced_start_is_intact(const struct fenced *fenced)
{
    return are_canaries((unsigned char *)fenced->start - CACHE_LINE, CACHE_LINE);
}

bool fenced_locate(const struct fenced *fenced, const void *address, ptrdiff_t *offset)
{
    *offset = (ptrdiff_t)((uintptr_t)address - (uintptr_t)fenced->start);
    return (uintptr_t)address - (uintptr_t)fenced->arena.mapping < fenced->arena.mapping_bytes;
}
