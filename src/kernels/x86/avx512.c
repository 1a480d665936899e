#include "kernels/x86/avx512.h"

#define FAMILY_NAME "avx512"
#include "kernels/templates/floats.h"

/* But for swept_rows, measured on Emerald Rapids, whose 2 MiB of L2 keep up with a tile. */
const struct family avx512_family =
    FAMILY_WITH(.expand_floats = 65536, .outer_floats = 16384, .short_tile_depth = SHALLOW_DEPTH,
                .alternating_rows = SIZE_MAX, .swept_rows = 12,
                .cached = {TILE_MAX_PANELS, DOT_MAX_RANKS, 4096, false},
                .from_memory = {TILE_MAX_PANELS, DOT_MAX_RANKS, 4096, false});

/* It reads memory fastest in one or two streams that are prefetched far ahead. */
const struct family zen_5_family =
    FAMILY_WITH(.expand_floats = 65536, .outer_floats = 16384, .short_tile_depth = 4,
                .alternating_rows = 16, .swept_rows = 12,
                .cached = {TILE_MAX_PANELS, DOT_MAX_RANKS, 4096, false},
                .from_memory = {2, 1, 7168, false});
