#include "base/arena.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/sizes.h"
#include "base/units.h"

#define SMALL_PAGE (4 * KIB)

/* Each moved page becomes a separate mapping, and Linux allows a process only 65,530. */
enum { MAX_MOVED_PAGES = 8192 };

/* Linux's values, for a C library that is older than these flags. */
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif
#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif

void *arena_take(struct arena *arena, size_t count, size_t element_bytes)
{
    const size_t offset = arena->used;
    arena->used = size_add(offset, size_round_up(size_multiply(count, element_bytes), CACHE_LINE));
    return arena->base ? arena->base + offset : NULL;
}

static void touch(const struct arena *arena, size_t bytes, size_t step)
{
    for (size_t offset = 0; offset < bytes; offset += step)
        ((volatile unsigned char *)arena->base)[offset] = 0;
}

/* Most systems give shared memory small pages, until it is asked to join them. */
static bool back_with_file(struct arena *arena)
{
    arena->file = memfd_create("operands", MFD_CLOEXEC);
    if (arena->file < 0 || ftruncate(arena->file, (off_t)arena->bytes) != 0 ||
        mmap(arena->base, arena->bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, arena->file,
             0) == MAP_FAILED)
        return false;
    touch(arena, arena->bytes, ARENA_PAGE);
    madvise(arena->base, arena->bytes, MADV_COLLAPSE);
    return true;
}

static bool map(struct arena *arena, bool is_shared, struct error *error)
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
    if (mapping == MAP_FAILED || mprotect(arena->base, bytes, PROT_READ | PROT_WRITE) != 0 ||
        (is_shared && !back_with_file(arena))) {
        error_format(error, "cannot allocate %s (%s): choose a smaller shape or batch",
                     units_bytes((double)bytes).text, strerror(errno));
        arena_unmap(arena);
        return false;
    }
    madvise(arena->base, bytes, MADV_HUGEPAGE);
    touch(arena, used, SMALL_PAGE);
    return true;
}

bool arena_map(struct arena *arena, struct error *error)
{
    return map(arena, false, error);
}

bool arena_map_shared(struct arena *arena, struct error *error)
{
    return map(arena, true, error);
}

void arena_protect(const struct arena *arena, bool is_read_only)
{
    mprotect(arena->base, arena->bytes, is_read_only ? PROT_READ : PROT_READ | PROT_WRITE);
}

/*
 * Copies a page to the spare and maps the spare's memory in its place. The kernel then reuses the
 * page's old memory for the spare, so memory passes from page to page.
 */
static bool move_page(unsigned char *page, const struct arena *spare)
{
    memcpy(spare->base, page, ARENA_PAGE);
    return mremap(spare->base, ARENA_PAGE, ARENA_PAGE,
                  MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP, page) != MAP_FAILED;
}

void arena_shuffle_pages(struct arena *arena, struct random *random)
{
    struct arena spare = {.used = ARENA_PAGE};
    const size_t count = arena->bytes / ARENA_PAGE;
    if (count == 0 || count > MAX_MOVED_PAGES || !arena_map(&spare, &(struct error){""}))
        return;
    size_t step = 1 + random_below(random, count), page = random_below(random, count);
    while (size_common_divisor(count, step) != 1)
        step++;
    for (size_t i = 0; i < count && move_page(arena->base + page * ARENA_PAGE, &spare); i++)
        page = (page + step) % count;
    arena_unmap(&spare);
}

void arena_unmap(struct arena *arena)
{
    if (arena->mapping)
        munmap(arena->mapping, arena->mapping_bytes);
    if (arena->file > 0)
        close(arena->file);
    *arena = (struct arena){0};
}
