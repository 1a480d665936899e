#include "base/arena.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "base/sizes.h"
#include "base/units.h"

#define SMALL_PAGE (4 * KIB)

void *arena_take(struct arena *arena, size_t count, size_t element_bytes)
{
    const size_t offset = arena->used;
    arena->used = size_add(offset, size_round_up(size_multiply(count, element_bytes), CACHE_LINE));
    return arena->base ? arena->base + offset : NULL;
}

bool arena_map(struct arena *arena, struct error *error)
{
    const size_t bytes = size_round_up(arena->used, ARENA_PAGE), used = arena->used;
    const size_t mapping_bytes = size_add(bytes, 2 * ARENA_PAGE);
    unsigned char *const mapping =
        mmap(NULL, mapping_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping != MAP_FAILED)
        *arena = (struct arena){.base = mapping + ARENA_PAGE - (uintptr_t)mapping % ARENA_PAGE,
                                .bytes = bytes,
                                .mapping = mapping,
                                .mapping_bytes = mapping_bytes};
    if (mapping == MAP_FAILED || mprotect(arena->base, bytes, PROT_READ | PROT_WRITE) != 0) {
        error_format(error, "cannot allocate %s (%s): choose a smaller shape or batch",
                     units_bytes((double)bytes).text, strerror(errno));
        arena_unmap(arena);
        return false;
    }
    madvise(arena->base, bytes, MADV_HUGEPAGE);
    for (size_t offset = 0; offset < used; offset += SMALL_PAGE)
        ((volatile unsigned char *)arena->base)[offset] = 0;
    return true;
}

void arena_protect(struct arena *arena, bool is_read_only)
{
    arena->is_read_only = is_read_only;
    mprotect(arena->base, arena->bytes, is_read_only ? PROT_READ : PROT_READ | PROT_WRITE);
}

void arena_unmap(struct arena *arena)
{
    if (arena->mapping)
        munmap(arena->mapping, arena->mapping_bytes);
    *arena = (struct arena){0};
}
