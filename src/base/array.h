/* Arrays on the heap that grow by one item at a time. */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include <stdlib.h>

/*
 * Returns the array, which may have moved, with room for one more item after `count`. On NULL,
 * memory ran out and the array is unchanged. Start with NULL. No capacity is stored: the array
 * doubles whenever `count` is a power of two.
 */
static inline void *array_make_room(void *items, size_t count, size_t item_bytes)
{
    return (count & (count - 1)) == 0 ? reallocarray(items, 2 * count + 1, item_bytes) : items;
}

#endif
