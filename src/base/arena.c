#include "base/arena.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "base/sizes.h"
#include "base/units.h"

#define SMALL_PAGE (4 * KIB)
#define HUGE_PAGE (2 * MIB)

void *arena_take(struct arena *arena, size_t count, size_t element_bytes)
{
    const size_t offset = arena->used;
    arena->used = size_add(offset, size_round_up(size_multiply(count, element_bytes), CACHE_LINE));
    return arena->base ? arena->base + offset : NULL;
}

bool arena_map(struct arena *arena, struct error *error)
{
    const size_t bytes = size_round_up(arena->used, HUGE_PAGE);
    const size_t mapping_bytes = size_add(bytes, HUGE_PAGE);
    unsigned char *const mapping =
        mmap(NULL, mapping_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return FAIL(error, "cannot allocate %s (%s): choose a smaller shape or batch",
                    units_bytes((double)bytes).text, strerror(errno));

    unsigned char *const base = mapping + -(uintptr_t)mapping % HUGE_PAGE;
    madvise(base, bytes, MADV_HUGEPAGE);
    for (size_t offset = 0; offset < arena->used; offset += SMALL_PAGE)
        ((volatile unsigned char *)base)[offset] = 0;
    *arena = (struct arena){.base = base, .mapping = mapping, .mapping_bytes = mapping_bytes};
    return true;
}

void arena_unmap(struct arena *arena)
{
    if (arena->mapping)
        munmap(arena->mapping, arena->mapping_bytes);
    *arena = (struct arena){0};
}
