/* Arrays on the heap that grow by one item at a time. */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include <stdlib.h>

/*
 * The array, perhaps moved, with room for an item after its `count`. NULL if memory runs out, and
 * the array is then as it was. It starts as NULL, and needs no capacity: it doubles at each power
 * of two.
 */
static inline void *array_make_room(void *items, size_t count, size_t item_bytes)
{
    return (count & (count - 1)) == 0 ? reallocarray(items, 2 * count + 1, item_bytes) : items;
}

#endif
