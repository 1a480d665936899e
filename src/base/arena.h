#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stddef.h>

#include "base/error.h"

/*
 * One mapping that holds all the buffers of a case. A zeroed arena only counts, so the code that
 * lays buffers out also tells their size beforehand: lay out, arena_map(), lay out again.
 */
struct arena {
    unsigned char *base;
    size_t used;
    void *mapping;
    size_t mapping_bytes;
};

/* Zeroed memory on a cache line, or NULL while the arena only counts. */
void *arena_take(struct arena *arena, size_t count, size_t element_bytes);

/* Maps what was counted, on huge pages where the system allows, and touches every page. */
bool arena_map(struct arena *arena, struct error *error);
void arena_unmap(struct arena *arena);

#endif
