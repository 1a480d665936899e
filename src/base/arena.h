#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stddef.h>

#include "base/error.h"
#include "base/random.h"

/* A huge page. An arena is mapped in whole ones. */
#define ARENA_PAGE ((size_t)2 << 20)

/*
 * One mapping that holds all the buffers of a case. A zeroed arena only counts, so the code that
 * lays buffers out also tells their size beforehand: lay out, arena_map(), lay out again.
 */
struct arena {
    unsigned char *base;
    size_t used;
    size_t
        elsewhere; /* bytes that the case maps apart from it, counted so that it is known to fit */
    size_t bytes;  /* that are mapped from `base` on */
    void *mapping; /* with the pages on either side */
    size_t mapping_bytes;
};

/* Zeroed memory on a cache line, or NULL while the arena only counts. */
void *arena_take(struct arena *arena, size_t count, size_t element_bytes);

/*
 * Maps what was counted, on huge pages where the system allows, and touches every page. The pages
 * on either side of it cannot be touched.
 */
bool arena_map(struct arena *arena, struct error *error);
void arena_unmap(struct arena *arena);

/*
 * Moves the contents to other physical pages, in a random order. Addresses stay as they are. No
 * other thread may use the arena meanwhile. It does nothing before Linux 5.7, or over 16 GiB.
 */
void arena_shuffle_pages(struct arena *arena, struct random *random);

void arena_protect(const struct arena *arena, bool is_read_only);

#endif
