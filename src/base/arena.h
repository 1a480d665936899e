/* The memory of one case: a bump allocator over a single mapping. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stddef.h>

#include "base/error.h"
#include "base/random.h"

/* The size of a huge page. An arena's size is rounded up to a multiple of it. */
#define ARENA_PAGE ((size_t)2 << 20)

/*
 * A zeroed arena only counts bytes, so the code that allocates a case's buffers also tells their
 * total size. Run that code, call arena_map(), and run it again.
 */
struct arena {
    unsigned char *base;
    size_t used;
    size_t elsewhere; /* bytes that the case maps outside the arena, for the memory check */
    size_t bytes;     /* usable, from `base` on */
    void *mapping;    /* includes the guard pages */
    size_t mapping_bytes;
    int file; /* of a shared arena, or 0 */
};

/* Zeroed memory, aligned to a cache line. NULL while the arena only counts. */
void *arena_take(struct arena *arena, size_t count, size_t element_bytes);

/*
 * Maps as many bytes as were counted, on huge pages where the system allows, with a guard page on
 * each side. It touches every page, so that no timed call takes a page fault.
 */
bool arena_map(struct arena *arena, struct error *error);

/* The same, in a file that another process can map. Its huge pages need Linux 6.1. */
bool arena_map_shared(struct arena *arena, struct error *error);
void arena_unmap(struct arena *arena);

/*
 * Moves the contents to other physical pages, in a random order. Addresses stay as they are. No
 * other thread may use the arena meanwhile. It does nothing before Linux 5.7, or over 16 GiB.
 */
void arena_shuffle_pages(struct arena *arena, struct random *random);

void arena_protect(const struct arena *arena, bool is_read_only);

#endif
