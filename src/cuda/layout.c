#include "cuda/layout.h"

#include <stdint.h>

#include "base/sizes.h"
#include "cuda/bf16.h"
#include "cuda/kernels.h"

struct matrix matrix_dense(const float *values, size_t count, size_t rows, size_t columns)
{
    return (struct matrix){values, count, rows, columns, columns, 1};
}

struct matrix matrix_transposed(struct matrix matrix)
{
    return (struct matrix){matrix.values, matrix.count,       matrix.columns,
                           matrix.rows,   matrix.column_step, matrix.row_step};
}

struct layout layout_rows(enum cuda_type type, const struct matrix *matrix, size_t pitch_bytes)
{
    const size_t multiple = pitch_bytes / cuda_type_bytes(type);
    return (struct layout){type, matrix->rows, size_round_up(matrix->columns, multiple), 0, 0};
}

struct layout layout_fragments(enum cuda_type type, const struct matrix *matrix, size_t depth,
                               size_t height, size_t tiles)
{
    struct layout layout = layout_rows(type, matrix, depth * FRAGMENT_INPUT_BYTES);
    layout.rows = size_round_up(matrix->rows, tiles * TILE_OUTPUTS);
    layout.depth = depth;
    layout.height = height;
    return layout;
}

size_t layout_bytes(const struct layout *layout)
{
    return layout->rows * layout->columns * cuda_type_bytes(layout->type);
}

/* An element's byte offset is the sum of one part for its row and one for its column. */
static size_t row_offset(const struct layout *layout, size_t row)
{
    const size_t row_bytes = layout->columns * cuda_type_bytes(layout->type);
    if (!layout->depth)
        return row * row_bytes;
    const size_t pair = row / 2, panel_pairs = layout->height * TILE_OUTPUTS / 2;
    const size_t tile = pair / panel_pairs * layout->height + pair % layout->height;
    const size_t first_lane = pair % panel_pairs / layout->height * 4;
    return tile * TILE_OUTPUTS * row_bytes + first_lane * VECTOR_BYTES + row % 2 * sizeof(uint32_t);
}

static size_t column_offset(const struct layout *layout, size_t column)
{
    const size_t byte = column * cuda_type_bytes(layout->type);
    if (!layout->depth)
        return byte;
    const size_t word = byte / sizeof(uint32_t), pair = word / 2, group_pairs = 4 * layout->depth;
    const size_t fragment = pair / group_pairs * layout->depth + pair % layout->depth;
    const size_t lane = pair % group_pairs / layout->depth;
    return (fragment * WARP_LANES + lane) * VECTOR_BYTES + word % 2 * 2 * sizeof(uint32_t) +
           byte % sizeof(uint32_t);
}

/*
 * Working in strips of columns keeps a transposed view's cache lines hot, and reuses the offsets.
 */
enum { STRIP_COLUMNS = 64 };

static void write_strip(const struct layout *layout, const struct matrix *matrix,
                        const float *values, size_t first, char *memory)
{
    size_t offsets[STRIP_COLUMNS];
    const size_t columns = size_min(STRIP_COLUMNS, matrix->columns - first);
    for (size_t i = 0; i < columns; i++)
        offsets[i] = column_offset(layout, first + i);
    for (size_t row = 0; row < matrix->rows; row++) {
        char *start = memory + row_offset(layout, row);
        for (size_t i = 0; i < columns; i++) {
            const float value = values[row * matrix->row_step + (first + i) * matrix->column_step];
            void *element = start + offsets[i];
            if (layout->type == CUDA_F32)
                *(float *)element = value;
            else
                *(uint16_t *)element = bf16_round(value);
        }
    }
}

void layout_write(const struct layout *layout, const struct matrix *matrix, void *memory)
{
    for (size_t i = 0; i < matrix->count; i++)
        for (size_t first = 0; first < matrix->columns; first += STRIP_COLUMNS)
            write_strip(layout, matrix, matrix->values + i * matrix->rows * matrix->columns, first,
                        (char *)memory + i * layout_bytes(layout));
}

void layout_read(const struct layout *layout, const void *memory, size_t columns, float *values)
{
    for (size_t row = 0; row < layout->rows; row++)
        for (size_t column = 0; column < columns; column++) {
            const size_t index = row * layout->columns + column;
            *values++ = layout->type == CUDA_F32 ? ((const float *)memory)[index]
                                                 : bf16_widen(((const uint16_t *)memory)[index]);
        }
}
